"""Sentences in any script, for code that has spans and no tokens."""

import re
from itertools import pairwise

from rts.records import Span

# The full stop of an initial, a title or a company's legal form ends no sentence.
_SHORTENED = ("[A-Z]", "[DM]r", "Mrs", "St", "Co", "Corp", "Inc", "Ltd", r"e\.g", r"i\.e")
FULL_STOP = "".join(rf"(?<!\b{word})" for word in _SHORTENED) + r"\."
# A stop ends a sentence before a space, or between a small letter and a capital. Chinese, Japanese and
# Arabic need no space after theirs.
_END = re.compile(
    rf"""(?=[.!?…])(?:[!?…]|{FULL_STOP})[.!?…]*+["'”’)]*+\s+"""
    r"|(?<=[a-z]{2})[.!?]++(?=[A-Z][a-z ])|\n\s*"
    r"|(?:[。｡！？؟۔]|[!?](?=[\u0600-\u06ff\u3040-\u9fff]))[。！？؟!?]*+[」』”）]*+\s*"
)
_TRIMMED = re.compile(r"\S(?:.*\S)?", re.DOTALL)
_REACH = 400  # Characters on each side. A sentence is cut there.


def sentence_around(text: str, span: Span) -> Span:
    """With its closing punctuation and the space after that."""
    start, end = max(span[0] - _REACH, 0), min(span[1] + _REACH, len(text))
    for stop in _END.finditer(text, start, end):
        if stop.end() <= span[0]:
            start = stop.end()
        elif stop.start() >= span[1]:
            return start, stop.end()
    return start, end


def sentence_spans(text: str, within: Span) -> list[Span]:
    """The sentences of a part of the text, without the space around them."""
    edges = [within[0], *(stop.end() for stop in _END.finditer(text, *within)), within[1]]
    trimmed = (_TRIMMED.search(text, start, end) for start, end in pairwise(edges))
    return [match.span() for match in trimmed if match]
