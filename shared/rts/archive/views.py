"""The strongest views for and against a subject.

A glowing review may still damn the battery. So the archive only proposes passages that mention the subject,
and each is then judged on what it says about those words.
"""

import datetime
from typing import TYPE_CHECKING, Any

import msgspec

from rts.archive import passages
from rts.archive.entries import MARK, UNMARK
from rts.archive.scope import Scope
from rts.archive.store import Archive
from rts.errors import InputError
from rts.records import Document, Label, Span

if TYPE_CHECKING:
    from rts.classifier import Classifier

MAX_QUERY_CHARACTERS = 200
MAX_VIEWS = 50
CANDIDATES = 50

_SLOP = 4  # lets "battery life" find "life of the battery"
_ORDERS = ({"score": "desc"}, {"score": "asc"}, {"_score": "desc"})
_HIGHLIGHT = {
    "fields": {"text": {"number_of_fragments": 0}},
    "pre_tags": [MARK],
    "post_tags": [UNMARK],
}


class View(msgspec.Struct, frozen=True, kw_only=True):
    """`score` is the passage's view of the subject. `marks` are code-point spans of it in `passage`."""

    score: float
    passage: str
    marks: list[Span]
    id: str | int
    key: str
    title: str | None
    url: str | None
    site: str | None
    date: datetime.date
    document_label: Label


class Views(msgspec.Struct, frozen=True, kw_only=True):
    """`matches` counts documents. `together` is false if they hold the query's words only far apart."""

    query: str
    matches: int
    together: bool
    positive: list[View]
    negative: list[View]


def opposing(archive: Archive, classifier: "Classifier", query: str, scope: Scope, limit: int = 5) -> Views:
    """Up to `limit` views a side, strongest first. The query is plain words: nothing in it is an operator."""
    if not query.strip() or len(query) > MAX_QUERY_CHARACTERS:
        raise InputError(f"the query must be 1 to {MAX_QUERY_CHARACTERS} characters, such as 'battery life'")
    if not 1 <= limit <= MAX_VIEWS:
        raise InputError(f"the limit must be from 1 to {MAX_VIEWS}, not {limit}")
    query = query.encode(errors="replace").decode()
    matches, hits = _candidates(archive, {"match_phrase": {"text": {"query": query, "slop": _SLOP}}}, scope)
    together = matches > 0
    if not together:
        matches, hits = _candidates(archive, {"match": {"text": {"query": query, "operator": "and"}}}, scope)

    found = {
        passage: hit
        for hit in hits
        if "highlight" in hit and (passage := passages.best(*hit["highlight"]["text"]))
    }
    # The encoder judges the subject in every profile. `fast` saves it a second reading for the whole passage.
    documents = [Document(text=passage.text, targets=(passage.subject,), profile="fast") for passage in found]
    sides: dict[str, list[View]] = {"positive": [], "negative": []}
    for ((text, marks), hit), result in zip(found.items(), classifier.score_many(documents), strict=True):
        verdict = next((target for target in result.targets if target.spans), result)
        if verdict.label in sides and verdict.score is not None:
            sides[verdict.label].append(_view(hit, text, marks, verdict.score))
    strongest = {side: sorted(views, key=lambda v: (-abs(v.score), v.key)) for side, views in sides.items()}
    return Views(
        query=query,
        matches=matches,
        together=together,
        positive=strongest["positive"][:limit],
        negative=strongest["negative"][:limit],
    )


def _candidates(archive: Archive, match: dict[str, Any], scope: Scope) -> tuple[int, list[dict[str, Any]]]:
    """The most positive, the most negative and the most relevant documents, each text once."""
    query = {"bool": {"must": match, "filter": scope.filters()}}
    search = {"query": query, "size": CANDIDATES, "collapse": {"field": "digest"}, "stored_fields": []}
    replies = archive.search(*(search | {"sort": order} for order in _ORDERS))
    keys = {hit["fields"]["digest"][0]: hit["_id"] for reply in replies for hit in reply["hits"]["hits"]}
    if not keys:
        return 0, []
    chosen = {
        "query": {"bool": {"must": match, "filter": {"ids": {"values": list(keys.values())}}}},
        "size": len(keys),
        "highlight": _HIGHLIGHT,
        "_source": ["id", "title", "url", "site", "published", "label"],
    }
    return replies[0]["hits"]["total"]["value"], archive.search(chosen)[0]["hits"]["hits"]


def _view(hit: dict[str, Any], passage: str, marks: tuple[Span, ...], score: float) -> View:
    source = hit["_source"]
    return View(
        score=score,
        passage=passage,
        marks=list(marks),
        key=hit["_id"],
        date=datetime.datetime.fromtimestamp(source["published"] / 1000, datetime.UTC).date(),
        document_label=source["label"],
        **{name: source[name] for name in ("id", "title", "url", "site")},
    )
