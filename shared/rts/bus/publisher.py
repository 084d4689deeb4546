"""Publishing documents to the queue."""

import time
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, Self

from rts.bus import intake
from rts.bus.connection import Bus, retrying
from rts.errors import InputError, UnavailableError
from rts.records import Document, accept, pack_document
from rts.settings import Settings

CHUNK_DOCUMENTS = 1_000
CHUNK_BYTES = 4_000_000
CHUNK_SECONDS = 0.1


class Receipt(NamedTuple):
    """`repeats` were already accepted within the repeat window, and get no second result."""

    accepted: int
    repeats: int


class Publisher:
    """Puts documents in the intake. Once a call has returned, each of them will get its result.

    `server` is a Redis URL or Settings; by default RTS_REDIS_URL, or else this home's `rts up`. While the
    intake is full or Redis is away, a call waits `timeout` seconds before it raises IntakeFullError or
    UnavailableError. Trying again is safe. One publisher may be shared between threads.
    """

    def __init__(self, server: Settings | str | None = None, *, timeout: float = 60) -> None:
        self._bus = Bus(server)
        self.timeout = timeout

    def publish(self, document: str | Document | Mapping[str, Any]) -> str | int:
        """Publish one document, and return the id that its result will have."""
        accepted = accept(document)
        self._send([pack_document(accepted)])
        assert accepted.id is not None
        return accepted.id

    def publish_many(self, documents: Iterable[str | Document | Mapping[str, Any]]) -> Receipt:
        """Publish in chunks, each all or nothing. If this raises, the error says how many went in first."""
        if isinstance(documents, str | Mapping):
            raise InputError("publish_many takes many documents; call publish for one")
        chunk: list[bytes] = []
        size = sent = accepted = 0
        due = time.monotonic() + CHUNK_SECONDS
        streaming = not isinstance(documents, list | tuple)

        def flush() -> None:
            nonlocal chunk, size, sent, accepted, due
            bodies, chunk, size = chunk, [], 0
            if bodies:
                accepted += self._send(bodies)
                sent += len(bodies)
            due = time.monotonic() + CHUNK_SECONDS

        try:
            try:
                for document in documents:
                    chunk.append(pack_document(accept(document)))
                    size += len(chunk[-1])
                    late = streaming and time.monotonic() > due
                    if late or len(chunk) == CHUNK_DOCUMENTS or size >= CHUNK_BYTES:
                        flush()
            finally:
                flush()
        except (InputError, UnavailableError) as error:
            raise type(error)(f"{error} (documents published before this: {sent:,})") from None
        return Receipt(accepted, sent - accepted)

    def _send(self, bodies: list[bytes]) -> int:
        return retrying(self.timeout)(intake.append, self._bus, bodies)

    def close(self) -> None:
        self._bus.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
