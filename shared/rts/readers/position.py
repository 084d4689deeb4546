"""How far the readers have come, which tells how many rows there are without reading anything twice."""

from collections.abc import Callable
from functools import cached_property


class Position:
    """The readers count bytes as they are stored, and the rows that they have found in them."""

    def __init__(self, size: Callable[[], int | None] = lambda: None) -> None:
        """`size` gives the bytes of all the input, or None for a pipe. It is called once at most."""
        self.bytes = 0.0
        self.rows = 0
        self._measure = size
        self._file_end = self._announced = 0

    @cached_property
    def _size(self) -> int | None:
        return self._measure()

    def start_file(self, size: int) -> None:
        """Whatever was left of the file before has been passed over."""
        self.bytes, self._file_end = self._file_end, self._file_end + size

    def announce(self, rows: int) -> None:
        """This many rows are about to come from a file that had to be read whole."""
        self.bytes, self._announced = self._file_end, self.rows + rows

    def expected_rows(self) -> int | None:
        """In all, if the bytes to come are like those so far."""
        if not (self.bytes and self._size):
            return None
        return round(max(self.rows, self._announced) * max(self._size / self.bytes, 1))
