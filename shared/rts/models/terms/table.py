"""The learned weights of each n-gram, and how they are looked up for a batch."""

from functools import cached_property
from typing import NamedTuple

import msgspec
import numpy as np

from rts.arrays import Array, firsts, sort_pairs
from rts.text.keyindex import KeyIndex
from rts.text.ngrams import Ngrams

PRECISION = 1024  # The table stores each weight times this, as an int16.
# The table's columns. SHORT_POLARITY is learned from sentences, and stored as a difference from POLARITY.
POLARITY, SHORT_POLARITY, SQUARED_SCALE, OPINION = range(4)
# Chosen on left-out domains: the most of SHORT_POLARITY that is used, and the length that halves it.
_SHORT_SHARE, _SHORT_TOKENS = 0.7, 35
_KEYS_A_PASS = 1 << 16  # Keeps a pass in the processor's cache.


class Repeats(NamedTuple):
    """The n-grams that occur more than once in their texts. Each array is int64 (occurrences,)."""

    places: Array  # In Ngrams.keys, flattened
    groups: Array  # One number for all occurrences of an n-gram in a text


class NgramWeights(msgspec.Struct, frozen=True):
    """The weights of a batch's n-grams. Each is float32 (3, tokens), as Ngrams.keys is."""

    polarity: Array
    squared_scale: Array  # The square of the n-gram's feature value. The root of their sum is a text's norm.
    opinion: Array  # How much more it reads like opinion than like plain fact
    repeats: Repeats


def short_text_share(lengths: Array) -> Array:
    """How much of SHORT_POLARITY texts of these lengths use. It falls smoothly to zero."""
    shares: Array = (_SHORT_SHARE / (1 + (lengths / _SHORT_TOKENS) ** 3)).astype(np.float32)
    return shares


def repeats_of(keys: Array, places: Array, rows: Array) -> Repeats:
    """From the sorted keys of a batch's n-grams, the place of each, and each token's text."""
    narrow = rows.astype(np.min_scalar_type(rows.max(initial=0)))  # To fit in the processor's cache
    is_first = firsts(keys) | firsts(np.concatenate([narrow] * 3).take(places))
    is_repeated = ~is_first
    is_repeated[:-1] |= is_repeated[1:]
    return Repeats(places.compress(is_repeated), is_first.compress(is_repeated).cumsum())


class NgramTable(msgspec.Struct, frozen=True, dict=True):
    keys: Array  # uint32 (n-grams,), sorted
    values: Array  # int16 (n-grams, 4)

    @cached_property
    def _index(self) -> KeyIndex:
        return KeyIndex(self.keys)

    def look_up(self, ngrams: Ngrams) -> NgramWeights:
        """An n-gram that the table lacks weighs nothing."""
        # Sorted keys read the table from start to end, which is faster, and bring repeats together.
        keys, places = sort_pairs(ngrams.keys.ravel(), np.arange(ngrams.keys.size, dtype=np.uint32))
        repeats = repeats_of(keys, places, ngrams.rows)
        polarity, short, squared_scale, opinion = (
            column.reshape(ngrams.keys.shape) * np.float32(1 / PRECISION)
            for column in self._stored(keys, places).T
        )
        lengths = np.bincount(ngrams.rows)
        polarity += short * short_text_share(lengths).repeat(lengths)
        return NgramWeights(polarity, squared_scale, opinion, repeats)

    def _stored(self, keys: Array, places: Array) -> Array:
        """int16 (keys, 4): each key's row of the table, in the place that is given for it."""
        rows = np.zeros(len(keys), np.int64)  # Four int16 move fastest as one number.
        for start in range(0, len(keys), _KEYS_A_PASS):
            found, entries = self._index.locate(keys[start : start + _KEYS_A_PASS])
            rows[places[start:].take(found)] = self.values.view(np.int64).take(entries)
        return rows.view(np.int16).reshape(-1, 4)
