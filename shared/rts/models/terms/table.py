"""The learned weights of each n-gram, and how they are looked up for a batch."""

import msgspec
import numpy as np

from rts.arrays import Array, firsts, locate, sort_pairs
from rts.text.ngrams import Ngrams

PRECISION = 1024  # The table stores each weight times this, as an int16.
# The table's columns. SHORT_POLARITY is learned from sentences, and stored as a difference from POLARITY.
POLARITY, SHORT_POLARITY, SQUARED_SCALE, OPINION = range(4)
# Chosen on left-out domains: the most of SHORT_POLARITY that is used, and the length that halves it.
_SHORT_SHARE, _SHORT_TOKENS = 0.7, 35


class NgramWeights(msgspec.Struct, frozen=True):
    """The weights of a batch's n-grams. Each is float32 (3, tokens), as Ngrams.keys is."""

    polarity: Array
    squared_scale: Array  # The square of the n-gram's feature value. The root of their sum is a text's norm.
    opinion: Array  # How much more it reads like opinion than like plain fact
    repeats: Array  # int64 (3 * tokens,): one number for all occurrences of an n-gram in a text


def short_text_share(lengths: Array) -> Array:
    """How much of SHORT_POLARITY texts of these lengths use. It falls smoothly to zero."""
    shares: Array = (_SHORT_SHARE / (1 + (lengths / _SHORT_TOKENS) ** 3)).astype(np.float32)
    return shares


class NgramTable(msgspec.Struct, frozen=True):
    keys: Array  # uint32 (n-grams,), sorted
    values: Array  # int16 (n-grams, 4)

    def look_up(self, ngrams: Ngrams) -> NgramWeights:
        """An n-gram that the table lacks weighs nothing."""
        # Sorting finds each distinct key once, which is both faster and what counting repeats needs.
        keys, places = sort_pairs(ngrams.keys.ravel(), np.arange(ngrams.keys.size, dtype=np.uint32))
        new_key = firsts(keys)
        new_text = firsts(ngrams.rows.take(places, mode="wrap"))
        distinct = keys[new_key.nonzero()[0]]
        found, entries = locate(self.keys, distinct)
        values = np.zeros((4, len(distinct)), np.float32)
        values[:, found] = self.values.take(entries, axis=0).T * np.float32(1 / PRECISION)

        which_key, repeats = np.empty((2, len(keys)), np.int64)
        which_key[places] = new_key.cumsum() - 1
        repeats[places] = (new_key | new_text).cumsum() - 1
        polarity, short, squared_scale, opinion = values.take(which_key, axis=1).reshape(
            4, *ngrams.keys.shape
        )
        lengths = np.bincount(ngrams.rows)
        polarity += short * short_text_share(lengths).repeat(lengths)
        return NgramWeights(polarity, squared_scale, opinion, repeats)
