"""The paper profile's terms: stems, and phrases of up to three words that start or end with a modifier."""

from functools import cache
from typing import NamedTuple

import numpy as np

from rts.arrays import Array
from rts.tables import Tokens
from rts.text.ngrams import NEGATORS
from rts.text.tokens import WORD, combine, vocabulary

DEGREE_WORDS = "very too so really quite rather somewhat fairly slightly less least more most enough"
WINDOW = 3  # Words


class Phrases(NamedTuple):
    """The runs of `size` words, with no punctuation inside, that end at each token."""

    size: int
    keys: Array
    opened: Array  # True where there is such a run, and its first word is a modifier
    closed: Array  # The same for its last word


@cache
def stems(words: str) -> Array:
    return vocabulary(words, stem=True)


def phrases(tokens: Tokens) -> list[Phrases]:
    """From two words up to the window. Every text ends in a stop, so no run reaches into another."""
    keys, whole = tokens.keys, tokens.kinds == WORD
    word, modifier = whole, np.isin(keys, stems(f"{NEGATORS} {DEGREE_WORDS}"))
    found = []
    for size in range(2, WINDOW + 1):
        keys, whole = combine(np.roll(keys, 1), tokens.keys), np.roll(whole, 1) & word
        found.append(Phrases(size, keys, whole & np.roll(modifier, size - 1), whole & modifier))
    return found
