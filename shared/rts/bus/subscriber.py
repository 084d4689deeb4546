"""Reading results from the queue, by topic."""

import contextlib
import logging
import math
import time
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple, Self

import msgspec

from rts.bus import subscriptions
from rts.bus.connection import RESULTS, SUBSCRIPTIONS, Bus, retrying
from rts.bus.presence import Presence
from rts.bus.topics import Filter, matches
from rts.errors import InputError, UnavailableError
from rts.records import Result
from rts.settings import Settings

# After Redis restarts, the other consumers of a name get this long to come back for what they hold.
RETURN_SECONDS = 10

_decode = msgspec.msgpack.Decoder(Result).decode


class Delivery(NamedTuple):
    """A result, its `position` among all results (1, 2, 3, ...), and when it was committed (Unix time)."""

    position: int
    time: float
    result: Result


class Subscriber:
    """The results whose topic matches `pattern`, oldest first.

    With a `name` the subscription is durable: it misses nothing, and consumers that share the name share its
    results. Give no filter to use the one that the name already has. Without a name it holds nothing back.
    A new subscription starts `after` a position, or "now". `server` is as for Publisher. A call rides out
    `patience` seconds without Redis before it raises UnavailableError. Use it from one thread at a time.
    """

    def __init__(
        self,
        pattern: str | None = None,
        name: str | None = None,
        *,
        target: str | None = None,
        min_intensity: float | None = None,
        after: int | Literal["now"] = 0,
        server: Settings | str | None = None,
        prefetch: int = 256,
        patience: float = 300,
    ) -> None:
        given = (pattern, target, min_intensity) != (None, None, None)
        self.filter = Filter("#" if pattern is None else pattern, target, min_intensity)
        if prefetch < 1 or (after != "now" and not (isinstance(after, int) and after >= 0)):
            raise InputError("`prefetch` must be 1 or more, and `after` a position or 'now'")
        self.name = name
        self.missed = 0
        """How many results were trimmed before this unnamed subscriber reached them."""
        self._prefetch, self._patience = prefetch, patience
        self._bus = Bus(server)
        newest = self._bus.state().scored
        # A position beyond the newest comes from a Redis that has since been emptied.
        self._position = newest if after == "now" else after if after <= newest else 0
        self._placed = after != 0
        self._ready: deque[Delivery] = deque()
        self._unacknowledged: set[int] = set()
        self._finished: list[int] = []
        self._in_hand: Delivery | None = None
        self._reread_from: int | None = None
        self._adopt_at = 0.0
        self._presence = Presence(self._bus)
        if name is not None:
            self.filter = subscriptions.open_named(
                self._bus, name, self.filter if given else None, self._position
            )

    def __iter__(self) -> Iterator[Result]:
        """Results without end. Each counts as handled once the loop asks for the next."""
        settled = time.monotonic()
        while True:
            self._finish_in_hand()
            if time.monotonic() > settled + 0.5:
                self.ack([])
                settled = time.monotonic()
            (self._in_hand,) = self.read(limit=1)
            yield self._in_hand.result

    def read(self, timeout: float | None = None, limit: int | None = None) -> list[Delivery]:
        """Wait for results. Returns none only if it has caught up and `timeout` seconds have passed."""
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        while not self._ready:
            fetched = self._patiently(self._fetch, min(1, deadline - time.monotonic()))
            caught_up = fetched < self._prefetch and self._reread_from is None
            if caught_up and time.monotonic() >= deadline:
                break
        return [self._ready.popleft() for _ in range(min(len(self._ready), limit or len(self._ready)))]

    def ack(self, deliveries: Iterable[Delivery]) -> None:
        """Say that these are handled. Whatever is left unacknowledged goes to the name's next consumer."""
        if self.name is not None:
            self._finished += [delivery.position for delivery in deliveries]
            self._patiently(self._settle)

    def close(self) -> None:
        try:
            self._settle()
        finally:
            self._presence.close()
            self._bus.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        """Leaving the block without an exception acknowledges the result that the loop stopped at."""
        if error is None:
            self._finish_in_hand()
        with contextlib.suppress(*([UnavailableError] if error else [])):
            self.close()

    def _finish_in_hand(self) -> None:
        if self._in_hand and self.name is not None:
            self._finished.append(self._in_hand.position)
        self._in_hand = None

    def _patiently(self, step: Any, *args: float) -> Any:
        warnings = {"Waiting up to %g s: %s"}

        def on_error(error: UnavailableError) -> None:
            if warnings:
                logging.getLogger("rts.bus").warning(warnings.pop(), self._patience, error)

        return retrying(self._patience, on_error)(self._attempt, step, *args)

    def _attempt(self, step: Any, *args: float) -> Any:
        try:
            return step(*args)
        except UnavailableError as error:
            if self.name is not None:
                self._reread_from = 0  # A reply may have been lost on its way here.
                if any(word in str(error) for word in ("NOGROUP", "UNBLOCKED")):
                    with self._bus.redis() as client:
                        if not client.hexists(SUBSCRIPTIONS, self.name):
                            raise subscriptions.unknown(self.name) from None
            raise

    def _settle(self) -> None:
        if self._finished:
            with self._bus.redis() as client:
                client.xack(RESULTS, self.name, *(f"{position}-0" for position in self._finished))
            self._unacknowledged.difference_update(self._finished)
            self._finished.clear()

    def _fetch(self, seconds: float) -> int:
        block = round(seconds * 1000) if seconds >= 0.001 else None
        entries = self._read_unnamed(block) if self.name is None else self._read_named(self.name, block)
        for position, fields in entries:
            result = (
                _decode(fields[b"body"]) if matches(self.filter.pattern, fields[b"topic"].decode()) else None
            )
            if result is not None and self.filter.admits(result):
                self._ready.append(Delivery(position, int(fields[b"at"]) / 1000, result))
            elif self.name is not None:
                self._finished.append(position)
        return len(entries)

    def _read_unnamed(self, block: int | None) -> list[tuple[int, dict[bytes, bytes]]]:
        with self._bus.redis() as client:
            entries = _entries(client.xread({RESULTS: f"{self._position}-0"}, self._prefetch, block))
        if entries:
            self.missed += entries[0][0] - self._position - 1 if self._placed else 0
            self._position, self._placed = entries[-1][0], True
        return entries

    def _read_named(self, name: str, block: int | None) -> list[tuple[int, dict[bytes, bytes]]]:
        me = self._presence.name
        with self._bus.redis() as client:
            if self._presence.ensure():
                self._adopt_at = time.monotonic() + RETURN_SECONDS
            self._settle()
            if time.monotonic() >= self._adopt_at:
                self._adopt_at = time.monotonic() + 1
                if subscriptions.adopt(self._bus, name, me):
                    self._reread_from = 0
            while self._reread_from is not None:
                held = _entries(client.xreadgroup(name, me, {RESULTS: self._reread_from}, self._prefetch))
                self._reread_from = held[-1][0] if held else None
                if entries := [entry for entry in held if entry[0] not in self._unacknowledged]:
                    break
            else:
                entries = _entries(client.xreadgroup(name, me, {RESULTS: ">"}, self._prefetch, block))
        self._unacknowledged.update(position for position, _ in entries)
        return entries


def _entries(reply: Any) -> list[tuple[int, dict[bytes, bytes]]]:
    return [(int(id[:-2]), fields) for id, fields in reply[0][1]] if reply else []
