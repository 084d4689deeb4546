"""The documents in a scope, a page at a time, each with the passage that put it there."""

import base64
import datetime
from typing import Any, Literal

import msgspec

from rts.archive import entries, matching, passages
from rts.archive.dates import day_in
from rts.archive.scope import Scope
from rts.archive.store import Archive
from rts.errors import InputError
from rts.records import Result, Span, Target

Sort = Literal["newest", "oldest", "negative", "positive"]

MAX_POSTS = 200
SHORT_CHARACTERS = 280


class Verdict(msgspec.Struct, frozen=True):
    name: str
    label: str


class Source(msgspec.Struct, frozen=True, kw_only=True):
    """Where and when. An `undated` document has the date of its scoring."""

    key: str
    site: str | None
    channel: str
    date: datetime.date
    undated: bool


class Post(Source, frozen=True, kw_only=True):
    """`label`, `score` and `corrected` are toward the scope's target, if it has one.

    `marks` are code-point spans in `passage`, and `span` is the passage's place in the document's text.
    """

    id: str | int
    title: str | None
    url: str | None
    language: str | None
    label: str
    score: float | None
    corrected: bool
    targets: list[Verdict]
    passage: str
    marks: list[Span]
    span: Span


class Posts(msgspec.Struct, frozen=True):
    """`total` counts the whole scope. Pass `next` as `after` for the following page; the last has none."""

    total: int
    next: str | None
    posts: list[Post]


class WholePost(Source, frozen=True, kw_only=True):
    result: Result


def list_posts(
    archive: Archive, scope: Scope, sort: Sort = "newest", limit: int = 20, after: str | None = None
) -> Posts:
    if not 1 <= limit <= MAX_POSTS:
        raise InputError(f"the limit must be from 1 to {MAX_POSTS}, not {limit}")
    search = {
        "query": {"bool": {"filter": scope.filters()}},
        "sort": _order(scope, sort),
        "size": limit + 1,
        "track_total_hits": True,
    }
    if after:
        search["search_after"] = _read_cursor(after, sort)
    if scope.words:
        words = {"highlight_query": matching.anywhere(matching.checked(scope.words))}
        search["highlight"] = passages.HIGHLIGHT | words
    found = archive.search(search)[0]["hits"]
    hits = found["hits"][:limit]
    following = _cursor(sort, hits[-1]["sort"]) if len(found["hits"]) > limit else None
    return Posts(found["total"]["value"], following, [_post(hit, scope) for hit in hits])


def whole_post(archive: Archive, key: str, timezone: str = "UTC") -> WholePost | None:
    zone = Scope(timezone=timezone).zone
    hits = archive.search({"query": {"ids": {"values": [entries.keyword(key)]}}})[0]["hits"]["hits"]
    if not hits or "refused" in (source := hits[0]["_source"]):
        return None
    return WholePost(result=entries.result_of(source), **source_of(source, zone))


def _order(scope: Scope, sort: Sort) -> list[dict[str, Any]]:
    """It ends with the key, so that no two entries tie and a page can start after any."""
    direction = "asc" if sort in ("oldest", "negative") else "desc"
    if sort in ("newest", "oldest"):
        return [{"published": direction}, {"scored": direction}, {"key": "asc"}]
    by_score: dict[str, Any] = {"score": {"order": direction, "missing": 0}}
    if scope.target_keys:
        nested = {"path": "targets", "filter": scope.targets_with(scope.label)}
        by_score = {"targets.score": by_score["score"] | {"nested": nested}}
    return [by_score, {"published": "desc"}, {"key": "asc"}]


def _cursor(sort: Sort, values: list[Any]) -> str:
    return base64.urlsafe_b64encode(msgspec.json.encode([sort, *values])).decode()


def _read_cursor(cursor: str, sort: Sort) -> list[Any]:
    try:
        made_for, *values = msgspec.json.decode(
            base64.urlsafe_b64decode(cursor), type=tuple[str, int | float, int, str]
        )
    except ValueError:
        made_for = None
    if made_for != sort:
        raise InputError("`after` must be the `next` of an earlier page in the same order")
    return values


def source_of(source: dict[str, Any], zone: datetime.tzinfo) -> dict[str, Any]:
    """The fields of a Source, from those of an entry."""
    date = day_in(zone, source["published"] / 1000, source["dated"])
    place = {name: source[name] for name in ("key", "site", "channel")}
    return place | {"date": date, "undated": source["dated"] == "none"}


def _post(hit: dict[str, Any], scope: Scope) -> Post:
    source = hit["_source"]
    result = entries.result_of(source)
    targets = entries.counted_targets(result)
    wanted = [targets[key] for key in scope.target_keys if key in targets]
    target = next((each for each in wanted if scope.label in (None, each.label)), None)
    passage = _reason(result, target, _aspect_spans(result, scope) or passages.marked_in(hit)[1])
    return Post(
        **source_of(source, scope.zone),
        **{name: source[name] for name in ("id", "title", "url", "language")},
        label=(target or result).label,
        score=(target or result).score,
        corrected=(target or result).corrected,
        targets=[Verdict(each.name, each.label) for each in targets.values()],
        passage=passage.text,
        marks=list(passage.marks),
        span=passage.span,
    )


def _aspect_spans(result: Result, scope: Scope) -> list[Span]:
    wanted = set(scope.aspect_terms)
    found = result.aspects if wanted and result.aspects else []
    return sorted(aspect.span for aspect in found if wanted & entries.terms_of(aspect))


def _reason(result: Result, target: Target | None, asked: list[Span]) -> passages.Passage:
    """All of a short text. Of any other, what was asked for, or else the target, or what weighed most."""
    if len(result.text) <= SHORT_CHARACTERS:
        return passages.whole(result.text, asked or (target.spans if target else []))
    if asked:
        return passages.around(result.text, asked)
    sign = -1 if ((target or result).score or 0) < 0 else 1
    agreeing = sorted(result.passages, key=lambda passage: -sign * passage.score)
    if target and target.spans:
        for start, end in (passage.span for passage in agreeing if sign * passage.score > 0):
            if inside := [span for span in target.spans if start <= span[0] < end]:
                return passages.around(result.text, inside)
        return passages.around(result.text, target.spans)
    start = agreeing[0].span[0] if agreeing else 0
    return passages.around(result.text, [(start, start)])
