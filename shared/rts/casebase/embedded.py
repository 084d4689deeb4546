"""The embedded engine: an inverted index in NumPy arrays."""

from collections.abc import Callable
from functools import cached_property
from itertools import pairwise

import msgspec
import numpy as np

from rts.arrays import (
    Array,
    firsts,
    leading,
    locate,
    offsets_by,
    offsets_of,
    ranges,
    rows_of,
    sort_pairs,
)
from rts.casebase.engine import IndexName
from rts.tables import Bags, Hits, Queries
from rts.text.keyindex import KeyIndex

# Query, case and score share one 64-bit word, so that a plain sort groups or ranks them.
_BITS = 24
_LOW = MAX_CASES = (1 << _BITS) - 1
_QUERIES_A_PASS = 1 << 14
_POSTINGS_A_PASS = 1 << 16  # Keeps a pass in the processor's cache, and memory flat.


class Postings(msgspec.Struct, frozen=True, dict=True):
    """For each of the sorted `keys`, the cases that hold it, in order, and its weight in each."""

    keys: Array
    offsets: Array
    cases: Array
    weights: Array

    @classmethod
    def invert(cls, bags: Bags, keep: int | None = None) -> "Postings":
        """Index bags, keeping only the `keep` strongest cases of each term if that is given."""
        keys, order = sort_pairs(bags.keys, np.arange(len(bags.keys)))
        if keep is not None:
            order = order[((keys.astype(np.int64) << 8) - bags.weights[order]).argsort(kind="stable")]
            kept = leading(keys, keep)
            keys, order = sort_pairs(keys[kept], order[kept])
        starts = firsts(keys).nonzero()[0]
        cases = rows_of(bags.offsets).astype(np.int32)[order]
        return cls(keys[starts], np.append(starts, len(keys)), cases, bags.weights[order])

    def bags(self, count: int) -> Bags:
        """The terms that each of `count` cases has in the index."""
        cases, order = sort_pairs(self.cases, np.arange(len(self.cases)))
        keys = self.keys.repeat(np.diff(self.offsets))
        return Bags(offsets_by(cases, count), keys[order], self.weights[order])

    @cached_property
    def _index(self) -> KeyIndex:
        return KeyIndex(self.keys)

    def search(self, queries: Queries) -> Hits:
        count = len(queries.bags.offsets) - 1
        found, terms = self._index.locate(queries.bags.keys)
        rows, weights = rows_of(queries.bags.offsets)[found], queries.bags.weights[found].astype(np.int64)
        starts = self.offsets[terms]
        sizes = self.offsets[terms + 1] - starts
        offsets = offsets_by(rows, count)
        work = offsets_of(sizes)[offsets]

        passes, first = [(rows[:0], rows[:0])], 0
        while first < count:
            fits = int(work.searchsorted(work[first] + _POSTINGS_A_PASS, "right")) - 1
            last = min(max(fits, first + 1), first + _QUERIES_A_PASS)
            part = slice(offsets[first], offsets[last])
            asked = (rows[part] - first, starts[part], sizes[part], weights[part])
            if queries.match_all:
                packed = self._with_all(*asked, queries.minimum_match()[first:last])
            else:
                packed = self._with_any(*asked)
            ranked = _rank(packed, queries.limit)
            passes.append(((ranked >> 2 * _BITS) + first, ranked))
            first = last
        rows, ranked = map(np.concatenate, zip(*passes, strict=True))
        scores = _LOW - (ranked >> _BITS & _LOW)
        return Hits(offsets_by(rows, count), (ranked & _LOW).astype(np.int32), scores.astype(np.int32))

    def _with_any(self, rows: Array, starts: Array, sizes: Array, weights: Array) -> Array:
        places = ranges(starts, sizes)
        packed: Array = (rows << 2 * _BITS).repeat(sizes)
        packed += self.cases[places].astype(np.int64) << _BITS
        packed += self.weights[places] * weights.repeat(sizes)
        return packed

    def _with_all(self, rows: Array, starts: Array, sizes: Array, weights: Array, needed: Array) -> Array:
        """Only the rarest term's cases are read; they are looked up among the other terms'."""
        terms = list(zip(sizes.tolist(), starts.tolist(), weights, strict=True))
        found = [rows[:0]]
        for row, (first, last) in enumerate(pairwise(offsets_by(rows, len(needed)).tolist())):
            if not 0 < last - first == needed[row]:
                continue
            (size, start, weight), *others = sorted(terms[first:last])
            cases, scores = self.cases[start : start + size], self.weights[start : start + size] * weight
            for size, start, weight in others:
                held, places = locate(self.cases[start : start + size], cases)
                cases, scores = cases[held], scores[held] + self.weights[start + places] * weight
            found.append((row << 2 * _BITS) + (cases.astype(np.int64) << _BITS) + scores)
        return np.concatenate(found)


def _rank(packed: Array, limit: int) -> Array:
    """From (query, case, product) words to each query's best (query, -score, case) words."""
    packed.sort()
    pairs = packed >> _BITS
    starts = firsts(pairs).nonzero()[0]
    pairs, scores = pairs[starts], np.add.reduceat(packed & _LOW, starts)
    rows = pairs >> _BITS
    ranked: Array = (rows << 2 * _BITS) + ((_LOW - scores) << _BITS) + (pairs & _LOW)
    ranked.sort()
    return ranked.take(leading(rows, limit))


class EmbeddedEngine:
    def __init__(self, postings: Callable[[str, IndexName], Postings]) -> None:
        self._postings = postings

    def search(self, segment: str, index: IndexName, queries: Queries) -> Hits:
        return self._postings(segment, index).search(queries)
