"""Finds the names that a user asks about."""

import re
from functools import lru_cache

from rts.records import Span

_APOSTROPHES = re.compile("['’]")


@lru_cache(maxsize=4_096)
def _compile(target: str) -> tuple[list[str], re.Pattern[str]]:
    spellings = sorted(
        (name.split() for name in target.split("|") if name.strip()), key=lambda w: -len(" ".join(w))
    )
    patterns = [_APOSTROPHES.sub("['’]", r"\s+".join(map(re.escape, words))) for words in spellings]
    hints = [max(_APOSTROPHES.split(words[0]), key=len).casefold() for words in spellings]
    return hints, re.compile(rf"(?<!\w)(?:{'|'.join(patterns)})(?!\w)", re.IGNORECASE)


def mentions(text: str, targets: tuple[str, ...]) -> list[list[Span]]:
    """For each `Name|alias|alias`, where it stands as whole words, in any case."""
    folded = text.casefold()
    return [
        [match.span() for match in pattern.finditer(text)] if any(hint in folded for hint in hints) else []
        for hints, pattern in map(_compile, targets)
    ]
