"""Removing a document from everywhere that the queue keeps it.

It is sought in the order in which it travels, so one that moves on meanwhile is found at its next place.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from rts.bus import dead, erasure
from rts.bus.connection import Bus
from rts.bus.dead import DeadLetter
from rts.bus.intake import Entry
from rts.entries import document_of, identity_of
from rts.errors import InputError
from rts.records import Case, Document, Result

Matches = Callable[[str | int, str | None], bool]  # Is given a document's id and URL


class Forgotten(NamedTuple):
    """How many were deleted of each kind, and how many other results lost `excerpts`."""

    waiting: int
    dead_letters: int
    results: int
    excerpts: int


def find(bus: Bus, matches: Matches) -> list[Document | Result]:
    """What `forget` would delete. A dead letter that is no valid document has only its id and URL."""
    entries = (*_matching(erasure.waiting(bus), matches), *_matching(dead.letters(bus), matches))
    results = (result for result in erasure.results(bus) if matches(result.id, result.url))
    return [*(document for _, document in entries), *results]


def forget(bus: Bus, matches: Matches, quotes: Callable[[Case], bool] = lambda _: False) -> Forgotten:
    """Delete the documents that match, and their results. Blank each excerpt that `quotes` one."""

    def change(result: Result) -> Result | None:
        if matches(result.id, result.url):
            return None
        return replace(result, cases=[replace(c, excerpt="") if quotes(c) else c for c in result.cases])

    waiting = sum(erasure.drop_waiting(bus, id) for id, _ in _matching(erasure.waiting(bus), matches))
    letters = dead.drop(bus, [id for id, _ in _matching(dead.letters(bus), matches)])
    forgotten = Forgotten(waiting, letters, *erasure.rewrite_results(bus, change))
    erasure.drop_copies(bus)
    return forgotten


def _matching(found: Iterator[Entry | DeadLetter], matches: Matches) -> Iterator[tuple[str, Document]]:
    for each in found:
        entry = Entry(each.id, each.kind, each.source, each.body)
        try:
            document: Document | None = document_of(entry)
        except InputError:
            document = identity_of(entry)
        if document and document.id is not None and matches(document.id, document.url):
            yield entry.id, document
