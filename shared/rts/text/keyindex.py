"""Finds keys in a model's sorted table of them, several times faster than a binary search does."""

import numpy as np

from rts.arrays import Array


class KeyIndex:
    """Keys are hashes, and so are evenly spread: a key's leading bits all but say where it stands."""

    def __init__(self, keys: Array) -> None:
        """`keys` is uint32, sorted and distinct."""
        bits = (2 * len(keys)).bit_length()  # Two to four slots a key
        self._keys, self._shift = keys, np.uint32(32 - bits)
        self._lasts = np.zeros(1 << bits, np.int32)  # The place of the last key in each slot
        self._lasts[keys >> self._shift] = np.arange(len(keys), dtype=np.int32)

    def locate(self, keys: Array) -> tuple[Array, Array]:
        """Which `keys` are in the table, and where. Both are int64."""
        if not len(self._keys):
            return np.zeros(0, np.int64), np.zeros(0, np.int64)
        places = self._lasts.take(keys >> self._shift).astype(np.int64)
        # A key that is not the last in its slot is nearly always the one before. The rest are searched for.
        places -= self._keys.take(places) > keys
        held = self._keys.take(places)
        rest = (held > keys).nonzero()[0]
        places[rest] = searched = self._keys.searchsorted(keys.take(rest))
        held[rest] = self._keys.take(searched)
        found = (held == keys).nonzero()[0]
        return found, places.take(found)
