"""Publishing documents to the queue."""

import time
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, Self

from rts.bus.connection import Bus
from rts.bus.upload import Upload
from rts.errors import InputError, UnavailableError
from rts.records import Document, accept
from rts.settings import Settings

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
        accepted, upload = accept(document), Upload(self._bus, self.timeout)
        upload.add(accepted)
        upload.flush()
        assert accepted.id is not None
        return accepted.id

    def publish_many(self, documents: Iterable[str | Document | Mapping[str, Any]]) -> Receipt:
        """Publish in chunks, each all or nothing. Equal documents in one call each get a result.

        If this raises, the error says how many went in first. To try again, pass the same documents.
        """
        if isinstance(documents, str | Mapping):
            raise InputError("publish_many takes many documents; call publish for one")
        upload, due = Upload(self._bus, self.timeout), time.monotonic() + CHUNK_SECONDS
        streaming = not isinstance(documents, list | tuple)
        try:
            try:
                for document in documents:
                    upload.add(accept(document))
                    if streaming and time.monotonic() > due:
                        upload.flush()
                        due = time.monotonic() + CHUNK_SECONDS
            finally:
                upload.flush()
        except (InputError, UnavailableError) as error:
            raise type(error)(f"{error} (documents published before this: {upload.sent:,})") from None
        return Receipt(upload.accepted, upload.sent - upload.accepted)

    def close(self) -> None:
        self._bus.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
