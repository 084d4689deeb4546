"""Quotations for a theme: whole sentences that plainly make its point."""

import datetime
from collections.abc import Collection, Iterable, Iterator

from rts.archive import entries
from rts.archive.dates import day_of
from rts.archive.entries import Stored
from rts.archive.passages import Passage, around
from rts.reports.records import Quoted

_BEST_LENGTHS = (35, 140)  # In characters. A shorter sentence seldom gives a reason.


def choose(
    documents: Iterable[Stored], terms: Collection[str], limit: int, used: set[str], zone: datetime.tzinfo
) -> list[tuple[str, Quoted]]:
    """One from each of the best documents. No wording is in `used` already, and each is added to it."""
    found = [(fault, passage, stored) for stored in documents for fault, passage in _passages(stored, terms)]
    chosen: dict[int, tuple[str, Quoted]] = {}
    for _, passage, stored in sorted(found, key=lambda each: each[0]):
        wording = "".join(filter(str.isalnum, passage.text.casefold()))
        if len(chosen) < limit and wording not in used and id(stored) not in chosen:
            used.add(wording)
            result = stored.result
            date = day_of(result.published, None, zone)
            source = Quoted(
                key=stored.key or None,
                id=result.id,
                url=result.url,
                date=date,
                span=passage.span,
                marks=passage.marks,
            )
            chosen[id(stored)] = passage.text, source
    return list(chosen.values())


def _passages(stored: Stored, terms: Collection[str]) -> Iterator[tuple[float, Passage]]:
    """The sentence of each of the theme's aspects, with a measure of how poor a quotation it is."""
    text, aspects = stored.result.text, stored.result.aspects or []
    for aspect in aspects:
        if text and any(term in terms for term in entries.terms_of(aspect)):
            passage = around(text, [aspect.span], one_sentence=True)
            start, end = passage.span
            others = [other for other in aspects if start <= other.span[0] < end and other is not aspect]
            shortest, longest = _BEST_LENGTHS
            faults = (
                4 * (1 - abs(aspect.score)),
                1.0 * any(other.label != aspect.label for other in others),
                0.1 * len(others),
                1.0 * (passage.text.startswith("…") or passage.text.endswith("…")),
                max(shortest - len(passage.text), 0) / 50,
                max(len(passage.text) - longest, 0) / 200,
            )
            yield sum(faults), passage
