"""The paper profile's terms: stems, and phrases of up to three words that hold a modifier."""

from functools import cache
from typing import NamedTuple

import numpy as np

from rts.arrays import Array
from rts.text.grams import NEGATORS
from rts.text.tokens import WORD, Tokens, combine, vocabulary

DEGREE_WORDS = "very too so really quite rather somewhat fairly slightly less least more most enough"


class Way(NamedTuple):
    """One way for a word to be a term."""

    applies: Array  # To which tokens
    keys: Array  # The term's key at each token
    before: int  # How many words the term reaches back
    after: int


@cache
def stems(words: str) -> Array:
    return vocabulary(words, stem=True)


def phrases(tokens: Tokens) -> list[Way]:
    """Alone, with a modifier after it, just before it, or two before it. A later way is preferred."""
    keys, word = tokens.keys, tokens.kinds == WORD
    modifier = np.isin(keys, stems(f"{NEGATORS} {DEGREE_WORDS}")) & word
    pairs = combine(np.roll(keys, 1), keys)
    return [
        Way(word, keys, 0, 0),
        Way(word & np.roll(modifier, -1), np.roll(pairs, -1), 0, 1),
        Way(word & np.roll(modifier, 1), pairs, 1, 0),
        Way(word & np.roll(word, 1) & np.roll(modifier, 2), combine(np.roll(pairs, 1), keys), 2, 0),
    ]
