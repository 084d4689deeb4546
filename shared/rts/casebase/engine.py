"""The interface that both engines keep.

A case is a bag of weighted terms, and so is a query. Weights are whole numbers from 1 to 255 and a score is
the sum of their products, which is exact in any engine's float32 for up to 256 terms. Ties go to the lower
case number, and cases are numbered in order of id.
"""

from typing import Literal, Protocol

import numpy as np

from rts.arrays import Array
from rts.tables import Hits, Queries

UNIT = 255
# Each segment is indexed twice: for the learned profiles, and by the paper's stems.
IndexName = Literal["rts", "paper"]


class Engine(Protocol):
    def search(self, segment: str, index: IndexName, queries: Queries) -> Hits:
        """Whole answers or an UnavailableError, never part of an answer."""


def quantise(weights: Array) -> Array:
    """Weights from 0 to 1 as an engine takes them."""
    whole: Array = np.maximum(np.minimum(np.rint(weights * UNIT), UNIT), 1).astype(np.uint8)
    return whole
