"""Cutting a passage out of a text, around the words that matter.

OpenSearch can cut passages too, but takes seconds over long documents that match often.
"""

import re
from bisect import bisect
from collections.abc import Sequence
from typing import Any, NamedTuple

from rts.archive.entries import MARK, UNMARK
from rts.archive.languages import TEXT_FIELDS
from rts.records import Span
from rts.text.sentences import FULL_STOP

# In characters: how far a passage may reach on each side of its first mark, and what counts as close by.
BEFORE, AFTER, CLOSE = 140, 200, 100
# Asks OpenSearch for whole texts with the query's words marked, which `marked_in` reads.
HIGHLIGHT = {
    "fields": {field: {"number_of_fragments": 0} for field in TEXT_FIELDS},
    "pre_tags": [MARK],
    "post_tags": [UNMARK],
}

_MARKED = re.compile(f"{MARK}([^{UNMARK}]*){UNMARK}")
_ENDS = re.compile(rf"""(?:[!?…؟]|{FULL_STOP})+["'”’)]*\s+|[。！？]+[」』”）]*\s*|\n\s*\n\s*""")
_PARAGRAPH = re.compile(r"\n\s*\n")
_SPACE = re.compile(r"\s+")


class Passage(NamedTuple):
    """`text` has single spaces, and `marks` are spans in it. `span` is its place in the document's text."""

    text: str
    marks: tuple[Span, ...]
    span: Span


def marked_in(hit: dict[str, Any]) -> tuple[str, list[Span]]:
    """The text of a highlighted hit, and where the query's words stand. Neighbours share one span."""
    (marked,) = next(iter(hit.get("highlight", {}).values()), [""])
    text = marked.replace(MARK, "").replace(UNMARK, "")
    spans: list[Span] = []
    for number, found in enumerate(_MARKED.finditer(marked)):
        start, end = found.start() - 2 * number, found.end() - 2 * number - 2
        if spans and text[spans[-1][1] : start] in ("", " ", "-", "\n"):
            start = spans.pop()[0]
        spans.append((start, end))
    return text, spans


def around(text: str, spans: Sequence[Span], *, one_sentence: bool = False) -> Passage:
    """Whole sentences, from the one where most of the spans' words first meet. With no spans, the start."""
    first, last = _densest(text, spans) if spans else (0, 0)
    start, cut_before = _start(text, first)
    end, cut_after = _end(text, last, one_sentence)
    return _cut(text, spans, (start, end), cut_before, cut_after)


def whole(text: str, spans: Sequence[Span]) -> Passage:
    start = len(text) - len(text.lstrip())
    return _cut(text, spans, (start, start + len(text.strip())), cut_before=False, cut_after=False)


def _cut(text: str, spans: Sequence[Span], span: Span, cut_before: bool, cut_after: bool) -> Passage:
    start, end = span
    opening = "…" if cut_before else ""

    def place(offset: int) -> int:
        return len(opening + _SPACE.sub(" ", text[start:offset]))

    marks = tuple((place(a), place(b)) for a, b in spans if start <= a < b <= end)
    return Passage(opening + _SPACE.sub(" ", text[start:end]) + "…" * cut_after, marks, span)


def _densest(text: str, spans: Sequence[Span]) -> Span:
    starts, words = [start for start, _ in spans], [text[a:b].lower().split() for a, b in spans]

    def meeting(at: int) -> int:
        return len({word for each in words[at : bisect(starts, starts[at] + CLOSE)] for word in each})

    start, end = spans[max(range(len(spans)), key=meeting)]
    return start, min(end, start + AFTER)


def _start(text: str, mark: int) -> tuple[int, bool]:
    """Where the mark's sentence starts, and whether that was too far back, so that it is cut."""
    limit = max(mark - BEFORE, 0)
    if ends := list(_ENDS.finditer(text, limit, mark)):
        return ends[-1].end(), False
    if not limit:
        return len(text) - len(text.lstrip()), False
    space = _SPACE.search(text, limit, mark)
    return space.end() if space else limit, True


def _end(text: str, mark: int, one_sentence: bool) -> tuple[int, bool]:
    """As `_start`. A passage ends with its paragraph at the latest."""
    after, *later = _PARAGRAPH.split(text[mark : mark + AFTER], 1)
    stops = [stop.end() - mark for stop in _ENDS.finditer(text, mark, mark + len(after))]
    is_whole = bool(later) or mark + AFTER >= len(text)
    if stops and (one_sentence or not is_whole):
        after = after[: stops[0 if one_sentence else -1]]
    elif not is_whole:
        after = after.rpartition(" ")[0] or after
    return mark + len(after.rstrip()), not (stops or is_whole)
