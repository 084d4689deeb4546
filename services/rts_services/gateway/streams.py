"""A subscriber as a stream of server-sent events."""

import contextlib
import time
from collections.abc import AsyncIterator, Callable
from typing import TypeVar

import anyio
import msgspec
from fastapi.responses import StreamingResponse
from fastapi.sse import format_sse_event
from starlette.types import Receive, Scope, Send

from rts.bus.sent import SentLog
from rts.bus.subscriber import Subscriber
from rts.errors import RtsError
from rts_services.gateway.backend import Backend
from rts_services.gateway.replies import Problem

T = TypeVar("T")

MAX_STREAMS = 100
POLL_SECONDS = 0.25
KEEP_ALIVE_SECONDS = 15
# A named stream ends after this many events, or this long after its first. The client then reconnects with
# Last-Event-ID, so any standard client acknowledges without knowing it.
TURN_EVENTS, TURN_SECONDS = 10_000, 30
# Its results are withheld from the name's other consumers for this long, while the client comes back.
LINGER_SECONDS = 10


def _event(data: object, id: str | None = None, kind: str | None = None) -> bytes:
    return format_sse_event(data_str=msgspec.json.encode(data).decode(), id=id, event=kind)


class EventStream(StreamingResponse):
    """Owns `subscriber`. A named one comes with a `log`, and an unnamed one starts `after` a position."""

    def __init__(self, backend: Backend, subscriber: Subscriber, log: SentLog | None, after: int) -> None:
        self._backend, self._subscriber, self._log = backend, subscriber, log
        self._own_thread = anyio.CapacityLimiter(1)  # Waiting streams must not use up the routes' threads.
        self._turn_over = False
        opening = format_sse_event(retry=1000, id=None if log else str(after))
        super().__init__(self._events(opening), 200, {"X-Accel-Buffering": "no"}, "text/event-stream")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._backend.streams += 1
        try:
            await super().__call__(scope, receive, send)
        finally:
            self._backend.streams -= 1
            with anyio.CancelScope(shield=True):
                await self._blocking(self._close)

    async def _blocking(self, work: Callable[[], T]) -> T:
        return await anyio.to_thread.run_sync(work, limiter=self._own_thread)

    async def _events(self, opening: bytes) -> AsyncIterator[bytes]:
        yield opening
        written, ends = time.monotonic(), float("inf")
        while not (self._backend.stopping() or self._turn_over):
            try:
                events = await self._blocking(self._read)
            except RtsError as error:
                yield _event(Problem(str(error)), kind="trouble")
                return
            if events or time.monotonic() > written + KEEP_ALIVE_SECONDS:
                yield events or format_sse_event(comment="waiting")
                written = time.monotonic()
            if self._log and self._log.count:
                ends = min(ends, written + TURN_SECONDS)
                self._turn_over = self._log.count >= TURN_EVENTS or time.monotonic() > ends
        yield format_sse_event(comment="reconnect with Last-Event-ID to go on")

    def _read(self) -> bytes:
        deliveries = self._subscriber.poll(POLL_SECONDS)
        positions = [delivery.position for delivery in deliveries]
        ids = self._log.record(positions) if self._log else map(str, positions)
        missed, self._subscriber.missed = self._subscriber.missed, 0
        events = map(_event, (delivery.result for delivery in deliveries), ids)
        return (_event({"missed": missed}, kind="missed") if missed else b"") + b"".join(events)

    def _close(self) -> None:
        deadline = time.monotonic() + LINGER_SECONDS * self._turn_over
        with contextlib.suppress(RtsError), contextlib.closing(self._subscriber):
            while time.monotonic() < deadline and self._log and not self._log.all_acknowledged():
                if self._backend.stopping():
                    break
                time.sleep(POLL_SECONDS)
