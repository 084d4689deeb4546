"""The sentence around a place in a text, for code that has a span and no tokens."""

import re

from rts.records import Span

# A full stop ends a sentence before a space, or between a small letter and a capital. One after an initial
# or a title does not.
_END = re.compile(
    r"""(?<!\b[A-Z])(?<!\b[DM]r)(?<!\bMrs)(?<!\bSt)(?<!\be\.g)(?<!\bi\.e)[.!?…]++["'”’)]*+\s+"""
    r"|(?<=[a-z]{2})[.!?]++(?=[A-Z][a-z ])|[。！？؟]+\s*|\n\s*"
)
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
