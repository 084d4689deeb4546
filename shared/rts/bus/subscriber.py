"""Reading results from the queue, by topic."""

import contextlib
import logging
import math
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal, Self, TypeVar

from rts.bus import backfill, subscriptions
from rts.bus.connection import Bus, retrying
from rts.bus.presence import Presence
from rts.bus.subscriptions import ARCHIVER, Delivery
from rts.bus.topics import Filter, matches
from rts.errors import InputError, UnavailableError
from rts.records import Result
from rts.settings import Settings

__all__ = ["Delivery", "Subscriber"]

T = TypeVar("T")

# After Redis restarts, the other consumers of a name get this long to come back for what they hold.
RETURN_SECONDS = 10

_log = logging.getLogger("rts.bus")


class Subscriber:
    """The results whose topic matches `pattern`, oldest first, from Redis or else from the archive.

    With a `name` the subscription is durable: it misses nothing, and consumers that share the name share its
    results. Give no filter to use the one that the name already has. Without a name it holds nothing back.
    A new subscription starts `after` a position, or "now". `server` is as for Publisher. A call rides out
    `patience` seconds without Redis before it raises UnavailableError. Use it from one thread at a time.
    """

    _reserved_name: str | None = ARCHIVER

    def __init__(
        self,
        pattern: str | None = None,
        name: str | None = None,
        *,
        target: str | Sequence[str] | None = None,
        target_label: str | Sequence[str] | None = None,
        language: str | Sequence[str] | None = None,
        min_intensity: float | None = None,
        after: int | Literal["now"] = 0,
        server: Settings | str | None = None,
        prefetch: int = 256,
        patience: float = 300,
    ) -> None:
        narrowing = (target, min_intensity, target_label, language)
        given = any(part is not None for part in (pattern, *narrowing))
        self.filter = Filter.checked("#" if pattern is None else pattern, *narrowing)
        if prefetch < 1 or (after != "now" and not (isinstance(after, int) and after >= 0)):
            raise InputError("`prefetch` must be 1 or more, and `after` a position or 'now'")
        if name is not None and name == self._reserved_name:
            raise InputError(
                f"reading {name!r} would take results away from the archive; choose another name"
            )
        self.name = name
        self.missed = 0
        """How many results, of any topic, had left both Redis and the archive before it reached them."""
        self._prefetch, self._patience = prefetch, patience
        self._bus = Bus(server)
        newest = self._bus.state().scored
        # A position beyond the newest comes from a Redis that has since been emptied.
        self._position = newest if after == "now" else after if after <= newest else 0
        self._claimed: list[int] = []  # positions that are this consumer's to load
        self._ready: deque[Delivery] = deque()
        self._unacknowledged: set[int] = set()
        self._finished: list[int] = []
        self._in_hand: Delivery | None = None
        self._check_held_at = self._adopt_from = 0.0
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
        missed = self.missed
        while not self._ready:
            caught_up = self._patiently(lambda: self._fetch(min(1, deadline - time.monotonic())))
            if caught_up and time.monotonic() >= deadline:
                break
            if caught_up:
                missed = self._warn_of_missed(missed)
        self._warn_of_missed(missed)
        return [self._ready.popleft() for _ in range(min(len(self._ready), limit or len(self._ready)))]

    def poll(self, timeout: float) -> list[Delivery]:
        """One step of `read`. It may return none while it is still passing over results of other topics."""
        if not self._ready:
            self._patiently(lambda: self._fetch(timeout))
        return [self._ready.popleft() for _ in range(len(self._ready))]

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

    def _warn_of_missed(self, already_said: int) -> int:
        if count := self.missed - already_said:
            _log.warning(f"Results (of any topic) that are no longer kept, and were passed over: {count:,}")
        return self.missed

    def _patiently(self, step: Callable[[], T]) -> T:
        warned = False

        def on_error(error: UnavailableError) -> None:
            nonlocal warned
            if not warned:
                _log.warning("Waiting up to %g s: %s", self._patience, error)
            warned = True

        return retrying(self._patience, on_error)(step)

    def _settle(self) -> None:
        if self.name is not None and self._finished:
            subscriptions.acknowledge(self._bus, self.name, self._finished)
        self._unacknowledged.difference_update(self._finished)
        self._finished.clear()

    def _fetch(self, seconds: float) -> bool:
        """Load some results, waiting up to `seconds` for one to be committed. True if there was none."""
        if not self._claimed:
            self._claim()
        if not self._claimed and seconds > 0:
            subscriptions.wait(self._bus, self._position, seconds)
            self._claim()
        if not self._claimed:
            return True
        found = self._load(self._claimed)
        for position, delivery in zip(self._claimed, found, strict=False):
            if delivery is None:
                self._finished.append(position)
            else:
                self._ready.append(delivery)
                if self.name is not None:
                    self._unacknowledged.add(position)
        del self._claimed[: len(found)]
        return False

    def _load(self, positions: list[int]) -> list[Delivery | None]:
        """For the first of the positions at least, its result, or None if it is unwanted or gone."""
        trimmed, entries = subscriptions.read(self._bus, positions)
        if not trimmed:
            pairs = zip(positions, entries, strict=False)
            return [subscriptions.delivery_if_wanted(self.filter, *pair) for pair in pairs]
        found = backfill.fetch(self._bus, self._presence.name, positions[:trimmed])
        self.missed += found.count(None)
        return [each if each and self._wants(each.result) else None for each in found]

    def _wants(self, result: Result) -> bool:
        return matches(self.filter.pattern, result.topic) and self.filter.admits(result)

    def _claim(self) -> None:
        self._settle()
        if self.name is None:
            missed, positions = subscriptions.next_unnamed(self._bus, self._position, self._prefetch)
        else:
            # What a claim took is checked again unless the claim ends well, since its reply may be lost.
            check_held_at, self._check_held_at = self._check_held_at, 0
            now, me = time.monotonic(), self._presence.name
            if self._presence.ensure():
                self._adopt_from = now + RETURN_SECONDS
            if now >= check_held_at:
                held = subscriptions.held(self._bus, self.name, me, adopt=now >= self._adopt_from)
                self._claimed, check_held_at = sorted(held - self._unacknowledged), now + 1
                if self._claimed:
                    return
            missed, positions = subscriptions.claim(self._bus, self.name, me, self._prefetch)
            self._check_held_at = check_held_at
        self.missed += missed
        self._claimed, self._position = list(positions), positions.stop - 1
