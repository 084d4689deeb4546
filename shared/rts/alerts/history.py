"""What the archive held of a rule's brands before the rule was added."""

from collections.abc import Iterator
from typing import Any

from rts.alerts.detector import LONGEST_BASELINE_DAYS
from rts.alerts.rules import StoredRule
from rts.archive import entries
from rts.archive.entries import Stored
from rts.archive.scope import Scope
from rts.archive.store import READ_AT_ONCE, Archive

# How many of the newest documents are read: for each target, and for a rule on every brand.
FOR_A_TARGET, FOR_EVERY_BRAND = 5_000, 20_000


def before(archive: Archive, rule: StoredRule) -> Iterator[Stored]:
    archive.check_ready()
    archive.refresh()
    earlier = {"range": {"scored": {"lte": round(rule.created * 1000)}}}
    has_targets = {"nested": {"path": "targets", "query": {"match_all": {}}}}
    for target in rule.filter.targets or [None]:
        scope = Scope(target=target, days=LONGEST_BASELINE_DAYS)
        search: dict[str, Any] = {
            "query": {"bool": {"filter": [*scope.filters(), earlier, has_targets]}},
            "_source": ["scored", *entries.RESULT_FIELDS],
            "sort": [{"published": "desc"}, {"key": "asc"}],
            "size": READ_AT_ONCE,
        }
        for _ in range((FOR_A_TARGET if target else FOR_EVERY_BRAND) // READ_AT_ONCE):
            hits = archive.search(search)[0]["hits"]["hits"]
            yield from map(entries.stored_of, hits)
            if len(hits) < READ_AT_ONCE:
                break
            search["search_after"] = hits[-1]["sort"]
