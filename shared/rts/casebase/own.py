"""The user's cases as raw text: JSON Lines, a header and then a review a line."""

import hashlib
from collections.abc import Collection, Iterable
from pathlib import Path

import msgspec

from rts.casebase.files import digest_of
from rts.errors import InputError, StoreError
from rts.names import folded_name
from rts.records import Review

FORMAT = 1
# These cases correct single verdicts. They sample only errors, so nothing general is learned from them.
CORRECTIONS = "corrections"
MAX_CASES, MAX_DOMAINS = 50_000, 100


class _Header(msgspec.Struct):
    format: int


class OwnCases:
    def __init__(self, path: Path) -> None:
        self.path = path

    def _bytes(self) -> bytes:
        return self.path.read_bytes() if self.path.exists() else b""

    def digest(self) -> str:
        """Empty when there is no file."""
        data = self._bytes()
        return digest_of(data) if data else ""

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


def digest(text: str) -> int:
    """A 64-bit hash of a text."""
    return int.from_bytes(hashlib.sha256(text.encode(errors="replace")).digest()[:8])


def fingerprint(text: str) -> int:
    """The same, whatever the text's capitals and spacing."""
    return digest(" ".join(text.casefold().split()))


def identity(case: Review) -> tuple[str, str, str]:
    """A case replaces an earlier one for which this is the same."""
    return case.domain, case.text, folded_name(case.target or "")


def encode(cases: Iterable[Review]) -> bytes:
    return msgspec.json.encode(_Header(FORMAT)) + b"\n" + msgspec.json.Encoder().encode_lines(cases)


def check_limits(cases: Collection[Review]) -> None:
    if len(cases) > MAX_CASES:
        raise InputError(f"that makes {len(cases):,} cases; the limit is {MAX_CASES:,}, so add a sample")
    if (domains := len({case.domain for case in cases})) > MAX_DOMAINS:
        raise InputError(f"that makes {domains:,} domains; the limit is {MAX_DOMAINS}, so use --domain")
