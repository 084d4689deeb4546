"""Cutting a passage out of a text in which OpenSearch has marked the query's words.

OpenSearch can cut passages too, but takes seconds over long documents that match often.
"""

import re
from bisect import bisect
from typing import NamedTuple

from rts.archive.entries import MARK, UNMARK
from rts.records import Span

# In characters: how far a passage may reach on each side of its first mark, and what counts as close by.
BEFORE, AFTER, CLOSE = 140, 200, 100

_MARKED = re.compile(f"{MARK}([^{UNMARK}]*){UNMARK}")
_ENDS = re.compile(r"""[.!?…]+["'”’)]*\s|\n\s*\n""")
_PARAGRAPH = re.compile(r"\n\s*\n")


class Passage(NamedTuple):
    text: str
    marks: tuple[Span, ...]

    @property
    def subject(self) -> str:
        """A target whose aliases are the query's words as this passage spells them."""
        return "|".join(dict.fromkeys(self.text[start:end] for start, end in self.marks))


def best(marked: str) -> Passage | None:
    """From the start of the sentence where most of the query's words first meet, to the end of a sentence."""
    found = list(_MARKED.finditer(marked))
    if not found:
        return None
    starts, words = [each.start() for each in found], [each[1].lower() for each in found]
    ends = [bisect(starts, start + CLOSE) for start in starts]
    first = max(range(len(found)), key=lambda at: len(set(words[at : ends[at]])))
    start, end = found[first].span()

    before = marked[max(start - BEFORE, 0) : start]
    if len(sentences := _ENDS.split(before)) > 1:
        before = sentences[-1]
    elif start > BEFORE:
        before = "…" + before.partition(" ")[2]
    after, *later = _PARAGRAPH.split(marked[end : end + AFTER], 1)
    if not later and end + AFTER < len(marked):
        stops = [stop.end() for stop in _ENDS.finditer(after)]
        after = after[: stops[-1]] if stops else after.rpartition(" ")[0] + "…"
    return _unmark(before + marked[start:end] + after)


def _unmark(fragment: str) -> Passage:
    fragment = " ".join(fragment.split()).replace(f"{UNMARK} {MARK}", " ")
    text, marks = "", []
    for number, piece in enumerate(_MARKED.split(fragment)):
        piece = piece.replace(MARK, "").replace(UNMARK, "")  # A cut may have halved a pair.
        if number % 2:
            marks.append((len(text), len(text) + len(piece)))
        text += piece
    return Passage(text, tuple(marks))
