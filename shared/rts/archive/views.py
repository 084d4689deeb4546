"""The strongest views for and against a subject.

A glowing review may still damn the battery. So the archive only proposes documents that mention the subject,
and the sentence that does is then judged, with the query's words as its target.
"""

from typing import TYPE_CHECKING, Any

import msgspec

from rts.archive import matching, passages
from rts.archive.matching import Query
from rts.archive.passages import Passage
from rts.archive.posts import Source, source_of
from rts.archive.scope import Scope
from rts.archive.store import Archive
from rts.errors import InputError
from rts.names import SEPARATOR
from rts.records import Document, Label, Span

if TYPE_CHECKING:
    from rts.classifier import Classifier

MAX_VIEWS = 50
CANDIDATES = 50

_ORDERS = ({"score": "desc"}, {"score": "asc"}, {"_score": "desc"})
_COPIED = ("id", "title", "url", "language")

Hit = dict[str, Any]


class View(Source, frozen=True, kw_only=True):
    """`score` is the passage's view of the subject. `exact` says that it has the query as a phrase.

    `marks` are code-point spans in `passage`, and `span` is the passage's place in the document's text.
    """

    score: float
    passage: str
    marks: list[Span]
    span: Span
    exact: bool
    id: str | int
    title: str | None
    url: str | None
    language: str | None
    document_label: Label


class Views(msgspec.Struct, frozen=True, kw_only=True):
    """`matches` counts documents. `together` is false if they hold the query's words only far apart."""

    query: str
    matches: int
    together: bool
    positive: list[View]
    negative: list[View]


def opposing(archive: Archive, classifier: "Classifier", query: str, scope: Scope, limit: int = 5) -> Views:
    """Up to `limit` views a side: those with the exact phrase first, and among them the strongest.

    The query is plain words: nothing in it is an operator.
    """
    query = matching.checked(query)
    if not 1 <= limit <= MAX_VIEWS:
        raise InputError(f"the limit must be from 1 to {MAX_VIEWS}, not {limit}")
    filters, phrase, loose = scope.filters(), matching.phrase(query), matching.near(query)
    together = bool(matches := archive.count([loose, *filters]))
    if not together:
        loose = matching.anywhere(query)
        matches = archive.count([loose, *filters])

    sides: dict[str, list[View]] = {"positive": [], "negative": []}
    others = [*filters, {"bool": {"must_not": phrase}}]
    for exact, match, its_filters in ((True, phrase, filters), (False, loose, others)):
        if matches and min(map(len, sides.values())) < limit:
            for label, view in _judged(classifier, _candidates(archive, match, its_filters), scope, exact):
                sides.get(label, []).append(view)
    return Views(
        query=query,
        matches=matches,
        together=together,
        positive=sides["positive"][:limit],
        negative=sides["negative"][:limit],
    )


def _candidates(archive: Archive, match: Query, filters: list[Query]) -> list[Hit]:
    """The most positive, the most negative and the most relevant documents, each text once."""
    query = {"bool": {"must": match, "filter": filters}}
    search = {"query": query, "size": CANDIDATES, "collapse": {"field": "digest"}, "stored_fields": []}
    replies = archive.search(*(search | {"sort": order} for order in _ORDERS))
    keys = {hit["fields"]["digest"][0]: hit["_id"] for reply in replies for hit in reply["hits"]["hits"]}
    if not keys:
        return []
    chosen = {
        "query": {"ids": {"values": list(keys.values())}},
        "size": len(keys),
        "highlight": passages.HIGHLIGHT | {"highlight_query": match},
        "_source": [*_COPIED, "key", "site", "channel", "published", "dated", "label"],
    }
    hits: list[Hit] = archive.search(chosen)[0]["hits"]["hits"]
    return hits


def _judged(classifier: "Classifier", hits: list[Hit], scope: Scope, exact: bool) -> list[tuple[str, View]]:
    """Each sentence's label and view, strongest first."""
    found: dict[str, tuple[Passage, Hit]] = {}
    for hit in sorted(hits, key=lambda hit: hit["_id"]):
        if (passage := passages.around(*passages.marked_in(hit), one_sentence=True)).marks:
            found.setdefault(passage.text, (passage, hit))
    documents = [Document(text=text, targets=(_subject(passage),)) for text, (passage, _) in found.items()]
    views = []
    for (passage, hit), result in zip(found.values(), classifier.score_many(documents), strict=True):
        verdict = next((target for target in result.targets if target.spans), result)
        if verdict.score is not None:
            views.append((verdict.label, _view(hit, passage, verdict.score, scope, exact)))
    return sorted(views, key=lambda pair: -abs(pair[1].score))


def _subject(passage: Passage) -> str:
    """A target whose aliases are the query's words as this passage spells them."""
    return SEPARATOR.join(dict.fromkeys(passage.text[start:end] for start, end in passage.marks))


def _view(hit: Hit, passage: Passage, score: float, scope: Scope, exact: bool) -> View:
    source = hit["_source"]
    return View(
        score=score,
        passage=passage.text,
        marks=list(passage.marks),
        span=passage.span,
        exact=exact,
        document_label=source["label"],
        **source_of(source, scope.zone),
        **{name: source[name] for name in _COPIED},
    )
