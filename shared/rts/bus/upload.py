"""Sending many documents in chunks, and resuming where an interrupted command stopped."""

import secrets
from collections.abc import Callable

from rts.bus import intake
from rts.bus.connection import Bus, retrying
from rts.bus.intake import Packed, Packer
from rts.bus.journal import Journal
from rts.errors import UnavailableError
from rts.records import Document

CHUNK_DOCUMENTS = 1_000
CHUNK_BYTES = 4_000_000


class Upload:
    """Of the `sent` documents, `accepted` were not repeats. Each chunk is all or nothing.

    A chunk waits up to `timeout` seconds for room or for Redis, and `on_wait` sees why.
    """

    def __init__(
        self, bus: Bus, timeout: float, on_wait: Callable[[UnavailableError], None] = lambda _: None
    ) -> None:
        self.sent = self.accepted = 0
        self._bus, self._retrying, self._packer = bus, retrying(timeout, on_wait), Packer()
        self._chunk: list[Packed] = []
        self._bytes = 0
        self._run = ""

    def add(self, document: Document, file: str = "") -> None:
        if self._is_new(packed := self._packer.pack(document, file)):
            self._chunk.append(packed)
            self._bytes += len(packed.body)
            if len(self._chunk) >= CHUNK_DOCUMENTS or self._bytes >= CHUNK_BYTES:
                self.flush()

    def flush(self) -> None:
        chunk, self._chunk, self._bytes = self._chunk, [], 0
        if chunk:
            self.accepted += self._retrying(intake.append, self._bus, chunk, self._run)
            self.sent += len(chunk)

    def _is_new(self, packed: Packed) -> bool:
        return True


class ResumableUpload(Upload):
    """Keeps a journal in Redis until `finish`, and leaves out the documents that unfinished uploads sent.

    The repeat window alone would be too short for that, and a longer one would take too much memory.
    """

    def __init__(self, bus: Bus, timeout: float, on_wait: Callable[[UnavailableError], None]) -> None:
        super().__init__(bus, timeout, on_wait)
        self.skipped = 0
        self._run = secrets.token_hex(8)
        self._journal = Journal(bus)

    def _is_new(self, packed: Packed) -> bool:
        known = self._journal.meet(packed.digest)
        self.skipped += known
        return not known

    def finish(self) -> None:
        """Send the rest, and end the journal, with those chunks of other uploads that this one covered."""
        self.flush()
        self._retrying(self._journal.close, self._run)
