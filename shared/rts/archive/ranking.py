"""Sites, channels, languages, domains or targets, ranked by their documents' labels."""

import math
from collections.abc import Callable, Iterator
from typing import Any, Literal

import msgspec

from rts.archive.scope import Scope
from rts.archive.store import Archive
from rts.errors import InputError

By = Literal["site", "channel", "language", "domain", "target"]
Sort = Literal["documents", "negative", "negative_share", "positive_share", "name"]

MAX_ROWS = 1_000

_LABELS = ("positive", "negative", "mixed", "neutral")
_NAMES_AT_ONCE = 5_000
_Z = 1.96


class Row(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    documents: int
    positive: int
    negative: int
    mixed: int
    neutral: int


class Ranking(msgspec.Struct, frozen=True):
    """`total` counts the names on all pages."""

    total: int
    rows: list[Row]


def _least_share(count: int, total: int) -> float:
    """The lower end of Wilson's 95 % interval, by which 80 of 100 is more than 1 of 1."""
    spread = _Z * math.sqrt(count * (total - count) / total + _Z**2 / 4)
    return round((count + _Z**2 / 2 - spread) / (total + _Z**2), 9)


_RANKS: dict[Sort, Callable[[Row], float]] = {
    "documents": lambda row: row.documents,
    "negative": lambda row: row.negative,
    "negative_share": lambda row: _least_share(row.negative, row.documents),
    "positive_share": lambda row: _least_share(row.positive, row.documents),
    "name": lambda _: 0,
}


def rank(
    archive: Archive,
    by: By,
    scope: Scope,
    sort: Sort = "documents",
    *,
    contains: str = "",
    offset: int = 0,
    limit: int = 20,
) -> Ranking:
    """Labels are toward the scope's target, if it has one. A target's row has the labels toward itself."""
    if not 1 <= limit <= MAX_ROWS or offset < 0:
        raise InputError(f"the limit must be from 1 to {MAX_ROWS:,}, and the offset 0 or more")
    rows = [row for row in _rows(archive, by, scope) if contains.casefold() in row.name.casefold()]
    rows.sort(key=lambda row: (-_RANKS[sort](row), row.name.casefold()))
    return Ranking(len(rows), rows[offset : offset + limit])


def _rows(archive: Archive, by: By, scope: Scope) -> Iterator[Row]:
    """Every name. A composite aggregation pages through them all, where `terms` gives only the commonest."""
    field = "targets.key" if by == "target" else by
    labels = {
        label: {"term": {"targets.label": label}} if by == "target" else scope.verdict(label)
        for label in _LABELS
    }
    inner: dict[str, Any] = {"labels": {"filters": {"filters": labels}}}
    composite: dict[str, Any] = {"size": _NAMES_AT_ONCE, "sources": [{"name": {"terms": {"field": field}}}]}
    aggs: dict[str, Any] = {"names": {"composite": composite, "aggs": inner}}
    if by == "target":
        inner["spelling"] = {"terms": {"field": "targets.name", "size": 1}}
        aggs = {"targets": {"nested": {"path": "targets"}, "aggs": aggs}}
    while True:
        (reply,) = archive.search({"size": 0, "query": {"bool": {"filter": scope.filters()}}, "aggs": aggs})
        found = reply["aggregations"].get("targets", reply["aggregations"])["names"]
        for bucket in found["buckets"]:
            name = bucket["spelling"]["buckets"][0]["key"] if by == "target" else bucket["key"]["name"]
            counts = {label: each["doc_count"] for label, each in bucket["labels"]["buckets"].items()}
            yield Row(name=name, documents=bucket["doc_count"], **counts)
        if len(found["buckets"]) < _NAMES_AT_ONCE:
            return
        composite["after"] = found["after_key"]
