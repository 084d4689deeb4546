"""Labels over time by target, site, domain or channel, in steps that may be as short as a minute."""

import datetime
import time
from typing import Any, Literal

import msgspec

from rts.archive.ranking import rank
from rts.archive.scope import Scope
from rts.archive.store import Archive
from rts.errors import InputError
from rts.reports.in_archive import ArchiveSource
from rts.reports.source import LABELS

By = Literal["target", "site", "domain", "channel"]

MAX_SERIES = 50
MAX_STEPS = 60

_HOUR, _DAY = 3_600, 86_400
_STEPS = (60, 300, 1_800, _HOUR, 3 * _HOUR, 12 * _HOUR, *(days * _DAY for days in (1, 2, 7, 14, 30, 91, 365)))
_LEAST_STEPS = 12


class Series(msgspec.Struct, frozen=True, kw_only=True):
    """For each label, a count a step. A target is counted by the label toward it, not by its document's."""

    name: str
    documents: int
    positive: list[int]
    negative: list[int]
    mixed: list[int]
    neutral: list[int]


class Trends(msgspec.Struct, frozen=True, kw_only=True):
    """`times` are the starts of the steps. `series` holds the names with the most documents.

    `undated` counts the documents that have no usable date, and so are charted when they were scored.
    """

    by: By
    step_seconds: int
    times: list[datetime.datetime]
    overall: Series
    series: list[Series]
    undated: int


def over_time(archive: Archive, by: By, scope: Scope, limit: int = 8) -> Trends:
    if not 1 <= limit <= MAX_SERIES:
        raise InputError(f"the limit must be from 1 to {MAX_SERIES}, not {limit}")
    step, starts = _steps(archive, scope)
    histogram = {"field": "published", "fixed_interval": f"{step}s", "min_doc_count": 1}

    def counts(narrower: Scope) -> dict[str, list[int]]:
        filters = [*scope.filters(), *narrower.filters()]
        kinds = ArchiveSource(archive).by_kind(filters, narrower, {"steps": {"date_histogram": histogram}})
        return {kind: _by_step(found["steps"]["buckets"], starts) for kind, found in kinds.items()}

    overall, names = counts(Scope()), [row.name for row in rank(archive, by, scope, limit=limit).rows]
    return Trends(
        by=by,
        step_seconds=step,
        times=[datetime.datetime.fromtimestamp(start, datetime.UTC) for start in starts],
        undated=sum(overall["undated"]),
        overall=_series("all", overall),
        series=[_series(name, counts(msgspec.convert({by: name}, Scope))) for name in names],
    )


def _steps(archive: Archive, scope: Scope) -> tuple[int, range]:
    """The shortest step that covers the scope in about MAX_STEPS, and each step's start in Unix time."""
    extent = {"extent": {"stats": {"field": "published"}}}
    (reply,) = archive.search({"size": 0, "query": {"bool": {"filter": scope.filters()}}, "aggs": extent})
    stats, now = reply["aggregations"]["extent"], time.time() * 1000
    first, last = stats["min"] or now, stats["max"] or now
    if scope.days:
        first, last = scope.recent * 1000, max(last, now)
    step = next((step for step in _STEPS if (last - first) / 1000 <= step * MAX_STEPS), _STEPS[-1])
    first, last = (int(moment / 1000 // step) for moment in (first, last))
    return step, range(min(first, last + 1 - _LEAST_STEPS) * step, (last + 1) * step, step)


def _by_step(buckets: list[dict[str, Any]], starts: range) -> list[int]:
    counts = {bucket["key"] // 1000: bucket["doc_count"] for bucket in buckets}
    return [counts.get(start, 0) for start in starts]


def _series(name: str, counts: dict[str, list[int]]) -> Series:
    return Series(name=name, documents=sum(counts["documents"]), **{label: counts[label] for label in LABELS})
