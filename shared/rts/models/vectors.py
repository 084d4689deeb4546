"""Static word vectors. Texts on one subject get like vectors, at a few microseconds a text.

All sums are of whole numbers, so a text's vector is the same in any batch and on any machine.
"""

from collections.abc import Sequence
from functools import cached_property

import msgspec
import numpy as np

from rts.arrays import Array, distinct_pairs, leading, offsets_by, rows_of
from rts.tables import Bags, Subjects, Tokens
from rts.text.keyindex import KeyIndex
from rts.text.tokens import split_all

DIMENSIONS = 128
LENGTH = 127  # Of a text's vector, whose elements are int8
_WORDS = 24  # A text's vector is the sum of this many of its words' vectors, the longest ones.
_PLACE_BITS = 24  # Enough for a word's place in the table


class WordVectors(msgspec.Struct, frozen=True, dict=True):
    keys: Array  # uint32 (words,), sorted
    table: Array  # int8 (words + 1, DIMENSIONS). The last row is zero, for padding.
    weights: Array  # uint8 (words,): the length of each vector, which is how much the word says of a subject

    @cached_property
    def _index(self) -> KeyIndex:
        return KeyIndex(self.keys)

    @cached_property
    def _precedence(self) -> Array:
        """uint32 (words,): numbers that sort the weightiest words first, and end in each word's place."""
        return (~self.weights).astype(np.uint32) << _PLACE_BITS | np.arange(len(self.keys), dtype=np.uint32)

    def read(self, tokens: Tokens) -> Subjects:
        count = len(tokens.offsets) - 1
        found, words = self._index.locate(tokens.keys)
        rows, ranked = distinct_pairs(rows_of(tokens.offsets).take(found), self._precedence.take(words))
        kept = leading(rows, _WORDS)
        rows, words = rows.take(kept).astype(np.int64), ranked.take(kept) & (1 << _PLACE_BITS) - 1
        offsets = offsets_by(rows, count)
        padded = np.full((_WORDS, count), len(self.keys))
        padded[np.arange(len(rows)) - offsets[rows], rows] = words
        sums = self.table.take(padded, axis=0).sum(0, dtype=np.int16).astype(np.float64)
        return Subjects(Bags(offsets, self.keys[words], self.weights[words]), quantised(sums))

    def of_texts(self, texts: Sequence[str]) -> Array:
        """float32 (texts, DIMENSIONS): about unit vectors, and zero where no word is known."""
        vectors: Array = self.read(split_all(texts)).vectors / np.float32(LENGTH)
        return vectors

    def centroids(self, keys: Array, counts: Array) -> Array:
        """int8 (groups, DIMENSIONS), from how often each group of texts has each word: (keys, groups)."""
        found, words = self._index.locate(keys)
        return quantised(counts[found].T.astype(np.float64) @ self.table[words])


def quantised(vectors: Array) -> Array:
    """int8 vectors of about LENGTH, in the same directions."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    whole: Array = np.rint(vectors * (LENGTH / np.maximum(lengths, 1e-9))).astype(np.int8)
    return whole


def cosines(first: Array, second: Array) -> Array:
    """float64 (pairs,): the cosine of each quantised vector with the one in the same row of the other."""
    # No sum can be much over LENGTH squared, which is half of what int16 holds.
    found: Array = np.einsum("ij,ij->i", first, second, dtype=np.int16) / LENGTH**2
    return found
