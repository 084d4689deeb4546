"""The intake stream: the one durable record of a document that has no result yet."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from rts.bus.connection import Bus, as_dict
from rts.errors import IntakeFullError
from rts.records import Document, pack_document

# How much of a digest the repeat window keeps, and the journal.
DIGEST_BYTES, JOURNAL_DIGEST_BYTES = 14, 8
MOST_COUNTED = 500_000

_DERIVED_ID = re.compile("[0-9a-f]{24}")


class Entry(NamedTuple):
    """An RTS `document` in msgpack, a crawler's `item` in JSON, or a `kombu` message, exactly as it came."""

    id: str
    kind: str
    source: str
    body: bytes

    @classmethod
    def parse(cls, id: bytes, flat: Sequence[bytes]) -> "Entry":
        fields = as_dict(flat)
        kind, source = (fields.get(name, b"").decode(errors="replace") for name in ("kind", "source"))
        return cls(id.decode(), kind, source, fields.get("body", b""))


class Packed(NamedTuple):
    """A document on its way in. One with the same `digest` is a repeat."""

    digest: bytes
    source: str
    body: bytes


class Packer:
    """Packs the documents of one call, and gives equal ones different sources, so that each is counted.

    The same documents in the same order get the same digests, which is what makes a retry safe.
    """

    def __init__(self) -> None:
        self._copies: Counter[bytes] = Counter()
        self._restarts = 0

    def pack(self, document: Document, file: str = "") -> Packed:
        """A document with no id or URL of its own is also told apart by its `file`."""
        body = pack_document(document)
        if document.archive_key:
            source = f"archive:{document.archive_key}"
            return Packed(_digest(source, body), source, body)
        if len(self._copies) >= MOST_COUNTED:  # A stream may never end.
            self._copies.clear()
            self._restarts += 1
        source = f"{file}@{self._restarts}" if self._restarts else file
        if source and (document.url or not _DERIVED_ID.fullmatch(str(document.id))):
            source = ""
        self._copies[digest := _digest(source, body)] += 1
        if (copy := self._copies[digest]) > 1:
            source = f"{source}#{copy}"
            digest = _digest(source, body)
        return Packed(digest, source, body)


def _digest(source: str, body: bytes) -> bytes:
    return hashlib.sha256(body + source.encode()).digest()[:DIGEST_BYTES]


def append(bus: Bus, documents: Sequence[Packed], run: str = "") -> int:
    """Add documents, all or none, and with a `run` to the journal too. Returns how many were not repeats."""
    digests = b"".join(document.digest[:JOURNAL_DIGEST_BYTES] for document in documents) if run else b""
    if (counts := bus.run("intake.append", run, digests, rows=documents)) is None:
        raise IntakeFullError("the intake is full; `rts status` says what is holding it up")
    return int(counts[0])
