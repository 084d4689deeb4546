"""Ratings and labels as people write them."""

import re
import unicodedata
from typing import Any, Literal

from rts.errors import InputError
from rts.readers.fields import plain

Verdict = Literal["positive", "negative", "neutral", "mixed"]
Scale = tuple[float, float]

_WORDS: dict[Verdict, str] = {
    "positive": "positive pos p good great excellent favorable favourable like liked recommended recommend "
    "thumbsup up yes y true satisfied happy fresh + 👍",
    "negative": "negative neg bad poor terrible unfavorable unfavourable dislike disliked notrecommended "
    "thumbsdown down no false dissatisfied unsatisfied unhappy rotten 👎",
    "neutral": "neutral neu neut objective",
    "mixed": "mixed mix conflict both",
}
_LABELS = {word: label for label, words in _WORDS.items() for word in words.split()}
_NUMBERS = {"zero": "0", "one": "1", "two": "2", "three": "3", "four": "4", "five": "5", "ten": "10"}
_NUMBER = r"[-+]?(?:\d+(?:[.,]\d+)?|[.,]\d+)(?:e[-+]?\d+)?"
_RATING = re.compile(
    rf"(?:rated|rating:?)?\s*({_NUMBER})[\s-]*(stars?|[★⭐*])?"
    rf"\s*(?:(%)|(?:/|out of|of)\s*({_NUMBER}))?\s*(stars?|points?|bubbles)?\.?"
)


def label_in(value: Any) -> Verdict | None:
    """The label that a word such as "Pos", "very negative" or "Not Recommended" stands for."""
    written = str(value).strip()
    word = re.sub("^(label)?(very|extremely|strongly|somewhat|slightly|mostly)?", "", plain(written))
    return _LABELS.get(word) or _LABELS.get(written)


def number_in(value: Any) -> tuple[float, float | None] | None:
    """The number in a rating such as "4,0", "4 stars", "8/10" or "★★★★☆", and its top if it states one."""
    written = unicodedata.normalize("NFKC", str(value).replace("½", ".5")).strip().lstrip("'").casefold()
    written = written.replace("\ufe0f", "").replace("−", "-")
    if stars := re.fullmatch(r"([★⭐*]+)(\.5)?(☆*)", written):
        full = len(stars[1]) + 0.5 * bool(stars[2])
        return full, len(stars[1]) + bool(stars[2]) + len(stars[3]) if stars[3] else None
    written = re.sub("[a-z]+", lambda word: _NUMBERS.get(word[0], word[0]), written)
    if not (found := _RATING.fullmatch(written)):
        return None
    number, top = (float(part.replace(",", ".")) if part else None for part in (found[1], found[4]))
    return number or 0.0, 100.0 if found[3] else top


class OffScaleError(InputError):
    """A bare number that the scale does not have."""


def stars(number: float, top: float | None, scale: Scale | None) -> float:
    """The rating on the scale of 1 to 5. One that states its top, as "8/10" does, is taken at its word."""
    if top is not None and not (scale and scale[1] == top):
        if top <= 0 or not 0 <= number <= top:
            raise InputError(f"the rating {number:g} out of {top:g} is impossible; correct it")
        worst, best = (1.0 if 1 < top <= 10 else 0.0), top
        number = max(number, worst)
    else:
        worst, best = scale or (1.0, 5.0)
        if not min(worst, best) <= number <= max(worst, best):
            fix = "correct it, or set --scale"
            raise OffScaleError(f"the rating {number:g} is outside the scale {worst:g} to {best:g}; {fix}")
    return round(1 + 4 * (number - worst) / (best - worst), 4)
