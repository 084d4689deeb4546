"""A small fixed set of words that every token is checked against."""

import numpy as np

from rts.arrays import Array


class WordList:
    """Maps keys to small numbers, and every other key to 0, without searching."""

    def __init__(self, keys: Array, values: Array | int = 1) -> None:
        keys = keys.astype(np.uint32)
        # The smallest modulus tried that gives each key its own slot
        size = len(keys) ** 2 // 8 + 1
        while len(set((keys % size).tolist())) < len(set(keys.tolist())):
            size += 1
        self._size = np.uint32(size)
        self._keys, self._values = np.zeros(size, np.uint32), np.zeros(size, np.int16)
        self._keys[keys % size], self._values[keys % size] = keys, values

    def __call__(self, keys: Array) -> Array:
        slots = keys - keys // self._size * self._size  # NumPy vectorises this division, but not %.
        values: Array = self._values.take(slots) * (self._keys.take(slots) == keys)
        return values
