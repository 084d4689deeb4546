"""Tallies of the archive, by OpenSearch's aggregations."""

import datetime
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from rts.archive import entries
from rts.archive.entries import Stored
from rts.archive.matching import Query
from rts.archive.ranking import MAX_ROWS, rank
from rts.archive.scope import Scope
from rts.archive.store import Archive
from rts.reports.records import Side
from rts.reports.source import LABELS, MOST_TERMS, Daily

_IS_DAY = {"term": {"dated": "day"}}


class ArchiveSource:
    def __init__(self, archive: Archive) -> None:
        self.archive = archive

    def brands(self, scope: Scope) -> list[str]:
        return [row.name for row in rank(self.archive, "target", scope, limit=MAX_ROWS).rows]

    def daily(self, scope: Scope) -> Daily:
        # A date with no time is stored as its midnight in UTC, and must stay on that day in every zone.
        by_dating = (
            {"all": {"filter": {"match_all": {}}, "aggs": _by_day("UTC")}}
            if scope.timezone == "UTC"
            else {
                "days": {"filter": _IS_DAY, "aggs": _by_day("UTC")},
                "moments": {"filter": {"bool": {"must_not": _IS_DAY}}, "aggs": _by_day(scope.timezone)},
            }
        )
        daily: Daily = defaultdict(Counter)
        for kind, found in self.by_kind(scope.filters(), scope, by_dating).items():
            for dating in by_dating:
                for bucket in found[dating]["by_day"]["buckets"]:
                    daily[datetime.date.fromisoformat(bucket["key_as_string"])][kind] += bucket["doc_count"]
        for counts in daily.values():
            counts["analysed"] = counts["documents"] - counts.pop("unanalysed", 0)
        return daily

    def by_kind(self, filters: list[Query], toward: Scope, aggregations: dict[str, Any]) -> dict[str, Any]:
        """The aggregations over each kind of document, with labels `toward` targets."""
        kinds: dict[str, Query] = {
            "documents": {"match_all": {}},
            # Cheaper to count than the analysed ones, which all of a watched brand's posts are.
            "unanalysed": {"term": {"analysed": False}},
            "undated": {"term": {"dated": "none"}},
            **{label: toward.verdict(label) for label in LABELS},
        }
        replies = self.archive.search(*(_tally([*filters, kind], aggregations) for kind in kinds.values()))
        return {kind: reply["aggregations"] for kind, reply in zip(kinds, replies, strict=True)}

    def terms(self, scope: Scope) -> dict[str, int]:
        buckets = self._buckets(scope, {"terms": {"field": "aspects", "size": MOST_TERMS}})
        return {bucket["key"]: bucket["doc_count"] for bucket in buckets}

    def count(self, scope: Scope, groups: Sequence[Sequence[str]]) -> list[int]:
        if not groups:
            return []
        buckets = self._buckets(scope, {"filters": {"filters": list(map(_any_of, groups))}})
        return [bucket["doc_count"] for bucket in buckets]

    def strongest(
        self, scope: Scope, side: Side, groups: Sequence[Sequence[str]], limit: int
    ) -> list[list[Stored]]:
        if not groups:
            return []
        search = {
            "size": limit,
            "sort": [{"score": "asc" if side == "negative" else "desc"}, {"key": "asc"}],
            "_source": ["scored", *entries.RESULT_FIELDS],
            "track_total_hits": False,
        }
        replies = self.archive.search(
            *(
                search | {"query": {"bool": {"filter": [*scope.filters(), _any_of(group)]}}}
                for group in groups
            )
        )
        return [list(map(entries.stored_of, reply["hits"]["hits"])) for reply in replies]

    def _buckets(self, scope: Scope, aggregation: dict[str, Any]) -> list[dict[str, Any]]:
        (reply,) = self.archive.search(_tally(scope.filters(), {"found": aggregation}))
        buckets: list[dict[str, Any]] = reply["aggregations"]["found"]["buckets"]
        return buckets


def _tally(filters: list[Query], aggregations: dict[str, Any]) -> dict[str, Any]:
    return {"size": 0, "query": {"bool": {"filter": filters}}, "aggs": aggregations}


def _by_day(timezone: str) -> dict[str, Any]:
    histogram = {"field": "published", "calendar_interval": "day", "time_zone": timezone}
    return {"by_day": {"date_histogram": histogram | {"min_doc_count": 1, "format": "strict_date"}}}


def _any_of(terms: Sequence[str]) -> Query:
    return {"terms": {"aspects": terms}}
