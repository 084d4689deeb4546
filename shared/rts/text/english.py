"""Recognises plain English by its common words, for a whole batch at once."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import numpy as np

from rts.arrays import Array, offsets_of, ranges, sizes_of, total
from rts.tables import Tokens
from rts.text.tokens import WORD, hash_spans, keys_of

# A text is judged by up to this many evenly spaced tokens.
_SAMPLES = 32
# The share of their letters that must be in common words. A text with its translation has about half.
_PLAIN_SHARE = 0.8
_TABLE_BITS = 19


def plainly_english(texts: Sequence[str], tokens: Tokens) -> Array:
    """bool (texts,): whether nearly all of a text is in common English words."""
    counts = sizes_of(tokens.offsets)
    steps = counts // _SAMPLES + 1
    counts = counts // steps
    rows = np.arange(len(texts)).repeat(counts)
    sample = ranges(np.zeros_like(counts), counts) * steps[rows] + tokens.offsets[rows]
    words = (tokens.kinds[sample] == WORD).nonzero()[0]
    rows, sample = rows[words], sample[words]
    starts = tokens.starts[sample]
    sizes = tokens.ends[sample] - starts

    # The tokens' keys depend on the options of `split`, so the words are read again from the texts.
    encoded = [text.encode("ascii", "replace") for text in texts]
    codes = np.frombuffer(b"".join(encoded), np.uint8)
    starts = starts + offsets_of(list(map(len, encoded)))[rows]
    keys = hash_spans(codes | 0x20, starts, sizes)
    common = _table()[keys >> 32 - _TABLE_BITS] == keys
    weights = np.where(codes[starts] == ord("?"), 3 * sizes, sizes)
    plain: Array = total(rows, weights * (common - _PLAIN_SHARE), len(texts)) > 0
    return plain


@cache
def common_words(count: int | None) -> frozenset[bytes]:
    """The first `count` words of english.txt, or all of them.

    The file has the 8,000 commonest words of the English training corpora, commonest first. It leaves out
    words that are usually capitalised, and those that are commoner in foreign tweets and reviews.
    """
    return frozenset(files("rts.text").joinpath("english.txt").read_bytes().split()[:count])


@cache
def _table() -> Array:
    keys = keys_of(sorted(common_words(None)))
    table = np.zeros(1 << _TABLE_BITS, np.uint32)
    table[keys >> 32 - _TABLE_BITS] = keys
    return table
