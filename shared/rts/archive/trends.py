"""Sentiment over time: how many documents had each label, by target, site, domain or channel."""

import datetime
import time
from typing import Any, Literal

import msgspec

from rts.archive.scope import Scope
from rts.archive.store import Archive
from rts.errors import InputError

By = Literal["target", "site", "domain", "channel"]

MAX_SERIES = 50
MAX_STEPS = 60
LABELS = ("positive", "negative", "mixed", "neutral")

_HOUR, _DAY = 3_600, 86_400
_STEPS = (60, 300, 1_800, _HOUR, 3 * _HOUR, 12 * _HOUR, *(days * _DAY for days in (1, 2, 7, 14, 30, 91, 365)))
_LEAST_STEPS = 12
_UNDATED = {"filter": {"term": {"dated": "none"}}}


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
    interval = {"field": "published", "fixed_interval": f"{step}s", "min_doc_count": 1}
    histogram = {"steps": {"date_histogram": interval}}
    labels = {"labels": {"terms": {"field": "label"}, "aggs": histogram}}
    names: dict[str, Any] = {"terms": {"field": by, "size": limit}, "aggs": labels}
    if by == "target":
        outward = {"document": {"reverse_nested": {}, "aggs": histogram}}
        inner = {
            "labels": {"terms": {"field": "targets.label"}, "aggs": outward},
            "spelling": {"terms": {"field": "targets.name", "size": 1}},
        }
        keys = {"terms": {"field": "targets.key", "size": limit}, "aggs": inner}
        names = {"nested": {"path": "targets"}, "aggs": {"keys": keys}}
    query = {"bool": {"filter": scope.filters()}}
    aggs = labels | {"names": names, "undated": _UNDATED}
    found = archive.search({"size": 0, "query": query, "aggs": aggs})[0]["aggregations"]
    return Trends(
        by=by,
        step_seconds=step,
        times=[datetime.datetime.fromtimestamp(start, datetime.UTC) for start in starts],
        undated=found["undated"]["doc_count"],
        overall=_series("all", found, starts),
        series=[
            _series(group["spelling"]["buckets"][0]["key"] if by == "target" else group["key"], group, starts)
            for group in found["names"].get("keys", found["names"])["buckets"]
        ],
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


def _series(name: str, group: dict[str, Any], starts: range) -> Series:
    counts = {
        (label["key"], step["key"] // 1000): step["doc_count"]
        for label in group["labels"]["buckets"]
        for step in label.get("document", label)["steps"]["buckets"]
    }
    rows = {label: [counts.get((label, start), 0) for start in starts] for label in LABELS}
    return Series(name=name, documents=sum(map(sum, rows.values())), **rows)
