"""Quotations for a theme: whole sentences that plainly make its point."""

import datetime
import math
from collections.abc import Iterable, Iterator, Sequence

from rts.archive import entries
from rts.archive.dates import day_of
from rts.archive.entries import Stored
from rts.archive.passages import Passage, around
from rts.records import Aspect, Result, Span
from rts.reports.records import Quoted
from rts.text.sentences import sentence_around

_BEST_LENGTHS = (35, 140)  # In characters. A shorter sentence seldom gives a reason.
_NEARBY = 40  # Characters. Words that are further from an aspect probably judge something else.


def choose(
    documents: Iterable[Stored], terms: Sequence[str], limit: int, used: set[str], zone: datetime.tzinfo
) -> list[tuple[str, Quoted]]:
    """One from each of the best documents, with the commonest `terms` preferred.

    Those in `used`, which other themes have, come last. The chosen ones are added to it.
    """
    found = [
        (_letters(passage) in used, poorness, passage, stored)
        for stored in documents
        for poorness, passage in _passages(stored.result, terms)
    ]
    chosen: dict[str, tuple[Passage, Stored]] = {}
    for *_, passage, stored in sorted(found, key=lambda each: each[:2]):
        if len(chosen) < limit and not any(stored is other for _, other in chosen.values()):
            chosen.setdefault(_letters(passage), (passage, stored))
    used.update(chosen)
    return [(passage.text, _source(passage, stored, zone)) for passage, stored in chosen.values()]


def _letters(passage: Passage) -> str:
    return "".join(filter(str.isalnum, passage.text.casefold()))


def _source(passage: Passage, stored: Stored, zone: datetime.tzinfo) -> Quoted:
    key, _, result = stored
    date = day_of(result.published, None, zone)
    return Quoted(
        key=key or None, id=result.id, url=result.url, date=date, span=passage.span, marks=passage.marks
    )


def _passages(result: Result, terms: Sequence[str]) -> Iterator[tuple[float, Passage]]:
    """The sentence of each of the theme's aspects, with a measure of how poor a quotation it is."""
    for aspect in result.aspects or () if result.text else ():
        if places := [terms.index(term) for term in entries.terms_of(aspect) if term in terms]:
            passage = _sentence(result.text, aspect.span)
            yield _poorness(passage, aspect, result) + 0.2 * (min(places) > 1), passage


def _sentence(text: str, span: Span) -> Passage:
    """A sentence that is very long is cut."""
    start, end = sentence_around(text, span)
    passage = around(text[start:end], [(span[0] - start, span[1] - start)])
    return passage._replace(span=(start + passage.span[0], start + passage.span[1]))


def _poorness(passage: Passage, aspect: Aspect, result: Result) -> float:
    """A good quotation is whole and short, and has one aspect, with words nearby that judge it."""
    start, end = passage.span
    others = [other for other in result.aspects or () if start <= other.span[0] < end and other is not aspect]
    first, last = max(start, aspect.span[0] - _NEARBY), min(end, aspect.span[1] + _NEARBY)
    weight = sum(term.weight for term in result.terms if first < term.span[1] and term.span[0] < last)
    shortest, longest = _BEST_LENGTHS
    return (
        4 * (1 - abs(aspect.score))
        - 0.5 * math.tanh(2 * weight * aspect.score)
        + 0.1 * len(others)
        + 0.5 * (result.label != aspect.label)
        + any(other.label != aspect.label for other in others)
        + (passage.text.startswith("…") or passage.text.endswith("…"))
        + 0.3 * passage.text[0].islower()
        + max(shortest - len(passage.text), 0) / 50
        + max(len(passage.text) - longest, 0) / 200
    )
