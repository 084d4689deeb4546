"""The user's cases as raw text: JSON Lines, a header and then a review a line."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

import msgspec

from rts.casebase.files import write_atomically
from rts.errors import StoreError
from rts.records import Review

FORMAT = 1
MAX_CASES, MAX_DOMAINS = 50_000, 100


class _Header(msgspec.Struct):
    format: int


class OwnCases:
    def __init__(self, path: Path) -> None:
        self.path = path

    def _bytes(self) -> bytes:
        return self.path.read_bytes() if self.path.exists() else b""

    def digest(self) -> str:
        """Empty when there are no cases."""
        data = self._bytes()
        return hashlib.sha256(data).hexdigest() if data else ""

    def read(self) -> list[Review]:
        reviews = []
        for number, line in enumerate(self._bytes().splitlines(), 1):
            try:
                if number == 1 and msgspec.json.decode(line, type=_Header).format > FORMAT:
                    raise StoreError(f"{self.path} was written by a newer release of RTS; upgrade to use it")
                if number > 1 and line.strip():
                    reviews.append(msgspec.json.decode(line, type=Review))
            except (msgspec.DecodeError, UnicodeDecodeError) as error:
                raise StoreError(f"{self.path}:{number}: {error}; mend or delete that line") from None
        return reviews

    def write(self, reviews: Iterable[Review]) -> None:
        if lines := msgspec.json.Encoder().encode_lines(reviews):
            write_atomically(self.path, msgspec.json.encode(_Header(FORMAT)) + b"\n" + lines)
        else:
            self.path.unlink(missing_ok=True)
