"""Array idioms for ragged batches, where `offsets[i]:offsets[i + 1]` is row i of a flat array."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TypeAlias, TypeVar

import msgspec
import numpy as np

Array: TypeAlias = np.ndarray
T = TypeVar("T")
Ragged = TypeVar("Ragged", bound=msgspec.Struct)


def offsets_of(sizes: Array | list[int]) -> Array:
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.add.accumulate(sizes, dtype=np.int64, out=offsets[1:])
    return offsets


def offsets_by(rows: Array, count: int) -> Array:
    """Offsets of `count` rows, from each element's row."""
    return offsets_of(np.bincount(rows, minlength=count))


def sizes_of(offsets: Array) -> Array:
    sizes: Array = offsets[1:] - offsets[:-1]
    return sizes


def rows_of(offsets: Array) -> Array:
    """Each element's row."""
    return np.arange(len(offsets) - 1).repeat(sizes_of(offsets))


def ends_of(starts: Array, size: int) -> Array:
    """Where each run ends, from where they all start."""
    ends = np.empty_like(starts)
    ends[:-1], ends[-1:] = starts[1:], size
    return ends


def shifted(values: Array, fill: int) -> Array:
    """Each element's predecessor."""
    before = np.empty_like(values)
    before[:1], before[1:] = fill, values[:-1]
    return before


def grouped(items: list[T], offsets: Array) -> list[list[T]]:
    return [items[start:end] for start, end in pairwise(offsets.tolist())]


def concatenate(parts: Sequence[Ragged]) -> Ragged:
    """Join structs whose first field is offsets and whose others are flat arrays."""
    offsets, *columns = zip(*map(msgspec.structs.astuple, parts), strict=True)
    return type(parts[0])(
        offsets_of(np.concatenate([*map(sizes_of, offsets)])), *map(np.concatenate, columns)
    )


def select(table: Ragged, rows: Array) -> Ragged:
    """These rows of such a struct."""
    offsets, *columns = msgspec.structs.astuple(table)
    sizes = sizes_of(offsets)[rows]
    places = ranges(offsets[rows], sizes)
    return type(table)(offsets_of(sizes), *(column[places] for column in columns))


def ranges(starts: Array, sizes: Array) -> Array:
    """The ranges `start:start + size`, one after another."""
    offsets = offsets_of(sizes)
    found: Array = np.arange(offsets[-1]) + (starts - offsets[:-1]).repeat(sizes)
    return found


def firsts(values: Array) -> Array:
    """True where a run of equal values starts."""
    mask = np.empty(len(values), bool)
    mask[:1] = True
    np.not_equal(values[1:], values[:-1], out=mask[1:])
    return mask


def total(rows: Array, values: Array, count: int) -> Array:
    """The sum of the values in each of `count` rows."""
    return np.bincount(rows, values, count).astype(np.float64, copy=False)


def sort_pairs(keys: Array, values: Array) -> tuple[Array, Array]:
    """Sort pairs of 32-bit numbers. Packed into one word, they sort several times faster than by argsort."""
    packed = np.empty((len(keys), 2), "<u4")
    packed[:, 1], packed[:, 0] = keys, values
    packed.view("<u8").ravel().sort()
    return packed[:, 1].copy(), packed[:, 0].astype(np.int64)


def distinct_pairs(keys: Array, values: Array) -> tuple[Array, Array]:
    keys, values = sort_pairs(keys, values)
    kept = (firsts(keys) | firsts(values)).nonzero()[0]
    return keys[kept], values[kept]


def locate(table: Array, keys: Array) -> tuple[Array, Array]:
    """Which `keys` are in the sorted `table`, and where. Sorted keys are found much faster."""
    if not len(table):
        return np.zeros(0, np.int64), np.zeros(0, np.int64)
    places = table.searchsorted(keys)
    found = (table.take(places, mode="clip") == keys).nonzero()[0]
    return found, places[found]


def strongest(rows: Array, strengths: Array, limit: int) -> Array:
    """Indices of each row's `limit` largest strengths, row by row, largest first; ties keep their order."""
    # The bits of a float32 that is not negative sort as the number does.
    order = ((rows.astype(np.int64) << 32) - strengths.astype(np.float32).view(np.int32)).argsort(
        kind="stable"
    )
    kept: Array = order[leading(rows[order], limit)]
    return kept


def leading(rows: Array, limit: int) -> Array:
    """Indices of the first `limit` elements of each run in the sorted `rows`."""
    mask = np.empty(len(rows), bool)
    mask[:limit] = True
    np.not_equal(rows[limit:], rows[: max(len(rows) - limit, 0)], out=mask[limit:])
    return mask.nonzero()[0]


def rounded(values: Array, places: int = 4) -> Array:
    result: Array = np.rint(values * 10.0**places) / 10.0**places + 0.0  # Adding zero turns -0.0 into 0.0.
    return result


def sigmoid(logits: Array) -> Array:
    probabilities: Array = 0.5 + 0.5 * np.tanh(0.5 * logits)
    return probabilities
