"""Named subscriptions: each a consumer group on the results stream, with the filter it was made with."""

import itertools
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import msgspec

from rts.bus.connection import RESULTS, Bus, as_dict
from rts.bus.topics import Filter, matches
from rts.errors import InputError
from rts.records import Result

ARCHIVER = "archiver"

_decode = msgspec.msgpack.Decoder(Result).decode


class Delivery(NamedTuple):
    """A result, its `position` among all results (1, 2, 3, ...), and when it was committed (Unix time).

    `source` tells equal documents apart, by list, file or copy. It is None for results of queue format 1.
    """

    position: int
    time: float
    result: Result
    source: str | None = ""


class Subscription(msgspec.Struct, frozen=True, kw_only=True):
    """It has acknowledged every position up to `passed`. `lag` counts the results left, wanted or not."""

    name: str
    filter: Filter
    passed: int
    lag: int
    unacknowledged: int
    consumers: int


def delivery_if_wanted(wanted: Filter, position: int, fields: Mapping[str, bytes]) -> Delivery | None:
    """From an entry of the results stream. The topic is matched first, since that needs no decoding."""
    if not fields:  # It was forgotten.
        return None
    if matches(wanted.pattern, fields["topic"].decode()) and wanted.admits(result := _decode(fields["body"])):
        source = fields["source"].decode(errors="replace") if "source" in fields else None
        return Delivery(position, int(fields["at"]) / 1000, result, source)
    return None


def open_named(bus: Bus, name: str, wanted: Filter | None, after: int = 0) -> Filter:
    """Create a subscription, or check that the one of this name has the wanted filter. Returns its filter."""
    if not 0 < len(name) <= 100 or not name.isprintable():
        raise InputError(f"the subscription name {name[:100]!r} must be 1 to 100 printable characters")
    reply = bus.run("subscriptions.open", name, msgspec.json.encode(wanted or Filter()), after)
    stored = msgspec.json.decode(reply, type=Filter)
    if wanted is not None and wanted != stored:
        raise InputError(
            f"the subscription {name!r} is fixed to {stored}; choose another name, "
            "or remove it with `rts subscriptions delete`"
        )
    return stored


def list_all(bus: Bus) -> list[Subscription]:
    return [msgspec.json.decode(row, type=Subscription) for row in bus.run("subscriptions.list")]


def delete(bus: Bus, name: str) -> None:
    """Forget a subscription, and let go of the results that were kept for it."""
    _known(name, bus.run("subscriptions.delete", name) or None)


def replay(bus: Bus, name: str) -> None:
    """Move a subscription back to the oldest result retained."""
    _known(name, bus.run("subscriptions.replay", name) or None)


def claim(bus: Bus, name: str, consumer: str, count: int) -> tuple[int, range]:
    """Hand a consumer the name's next positions. Also returns how many before them can no longer be had."""
    missed, first, last = _known(name, bus.run("subscriptions.claim", name, consumer, count))
    return missed, range(first, last + 1)


def next_unnamed(bus: Bus, after: int, count: int) -> tuple[int, range]:
    """As `claim`, for a subscriber that keeps its own place."""
    missed, first, last = bus.run("subscriptions.next_unnamed", after, count)
    return missed, range(first, last + 1)


def held(bus: Bus, name: str, consumer: str, *, adopt: bool) -> set[int]:
    """The positions that a consumer has not acknowledged. With `adopt`, also those of departed consumers."""
    return set(_known(name, bus.run("subscriptions.held", name, consumer, int(adopt))))


def acknowledge(bus: Bus, name: str, positions: Iterable[int]) -> None:
    bus.run("subscriptions.acknowledge", name, rows=[positions])


def skip_unwanted(bus: Bus) -> bool:
    """Move unattended subscriptions past results that they do not want, so that those can be trimmed.

    True if any moved. With an archive there is no need, since only the archiver holds results in Redis.
    """
    every, moved = list_all(bus), False
    if any(subscription.name == ARCHIVER for subscription in every):
        return False
    for subscription in (each for each in every if not each.consumers):
        first = subscription.passed + 1
        _, entries = read(bus, range(first, first + 256))
        wanted = (delivery_if_wanted(subscription.filter, 0, fields) for fields in entries)
        if unwanted := len(list(itertools.takewhile(lambda delivery: delivery is None, wanted))):
            bus.run("subscriptions.skip", subscription.name, first, first + unwanted - 1)
            moved = True
    return moved


def read(bus: Bus, positions: Iterable[int]) -> tuple[int, list[dict[str, bytes]]]:
    """Either how many of the first positions are not in Redis, or the entries of the first that are.

    The entry of a result that was forgotten is empty.
    """
    absent, entries = bus.run("subscriptions.read", rows=[positions])
    return absent, list(map(as_dict, entries))


def wait(bus: Bus, position: int, seconds: float) -> None:
    """Return as soon as there is a result after `position`."""
    with bus.redis() as client:
        client.xread({RESULTS: f"{position}-0"}, count=1, block=max(round(seconds * 1000), 1))


def _known(name: str, reply: Any) -> Any:
    if reply is None:
        raise InputError(f"there is no subscription {name!r}; `rts subscriptions list` shows them")
    return reply
