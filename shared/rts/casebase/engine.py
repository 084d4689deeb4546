"""The interface that both engines keep.

A case is a bag of weighted terms, and so is a query. Weights are whole numbers from 1 to 255 and a score is
the sum of their products, which is exact in any engine's float32 for up to 256 terms. Ties go to the lower
case number, and cases are numbered in order of id.
"""

from typing import Protocol

import msgspec
import numpy as np

from rts.arrays import Array, offsets_by, rows_of, sizes_of
from rts.records import Profile

UNIT = 255


class Bags(msgspec.Struct, frozen=True):
    """Rows of distinct term keys, with their weights."""

    offsets: Array
    keys: Array
    weights: Array

    def where(self, kept: Array) -> "Bags":
        """The same rows with only some of their terms."""
        offsets = offsets_by(rows_of(self.offsets)[kept], len(self.offsets) - 1)
        return Bags(offsets, self.keys[kept], self.weights[kept])


class Queries(msgspec.Struct, frozen=True):
    """A bag a document, each asking for `limit` cases that hold all of its terms, or any one."""

    bags: Bags
    limit: int
    match_all: bool = False

    def minimum_match(self) -> Array:
        sizes = sizes_of(self.bags.offsets)
        return sizes if self.match_all else np.minimum(sizes, 1)


class Hits(msgspec.Struct, frozen=True):
    """Each query's cases, best first."""

    offsets: Array
    cases: Array
    scores: Array


class Engine(Protocol):
    def search(self, segment: str, profile: Profile, queries: Queries) -> Hits:
        """Whole answers or an UnavailableError, never part of an answer."""


def quantise(weights: Array) -> Array:
    """Weights from 0 to 1 as an engine takes them."""
    whole: Array = np.maximum(np.minimum(np.rint(weights * UNIT), UNIT), 1).astype(np.uint8)
    return whole
