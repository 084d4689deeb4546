"""Product quantisation (Jégou et al. 2011), which stores a table of embeddings in a twelfth of the space."""

from typing import NamedTuple

import numpy as np
from scipy.cluster.vq import kmeans2, vq

from rts.arrays import Array

_PART = 3  # This many numbers of a row are stored as one byte, which picks an entry of the codebook.
_ENTRIES = 256
_SAMPLE, _ROUNDS = 200_000, 40  # For k-means


class QuantisedTable(NamedTuple):
    codes: Array  # uint8 (rows, width / _PART)
    codebook: Array  # float32 (_ENTRIES, _PART)
    scales: Array  # float32 (rows, 1)
    mean: Array  # float32 (width,)

    def restore(self) -> Array:
        rows: Array = self.codebook[self.codes].reshape(len(self.codes), -1) * self.scales + self.mean
        return rows


def quantise(rows: Array) -> QuantisedTable:
    """Rows are centred and scaled alike first, so that one codebook serves every part of every row."""
    mean = rows.mean(0)
    scales = (rows - mean).std(1, keepdims=True)
    parts = ((rows - mean) / scales).reshape(-1, _PART)
    rng = np.random.default_rng(0)
    codebook, _ = kmeans2(rng.choice(parts, _SAMPLE), _ENTRIES, _ROUNDS, minit="++", seed=rng)
    codes = vq(parts, codebook)[0].astype(np.uint8).reshape(len(rows), -1)
    return QuantisedTable(codes, codebook.astype(np.float32), scales, mean)
