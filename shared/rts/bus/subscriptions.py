"""Named subscriptions: each a consumer group on the results stream, with the filter it was made with."""

import msgspec

from rts.bus.connection import Bus
from rts.bus.topics import Filter
from rts.errors import InputError


class Subscription(msgspec.Struct, frozen=True, kw_only=True):
    """It has acknowledged every position up to `passed`. `lag` counts the results left, wanted or not."""

    name: str
    filter: Filter
    passed: int
    lag: int
    unacknowledged: int
    consumers: int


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
    if not bus.run("subscriptions.delete", name):
        raise unknown(name)


def replay(bus: Bus, name: str) -> None:
    """Move a subscription back to the oldest result retained."""
    if not bus.run("subscriptions.replay", name):
        raise unknown(name)


def adopt(bus: Bus, name: str, consumer: str) -> int:
    """Hand `consumer` whatever departed consumers of this name never acknowledged. Returns how many."""
    return int(bus.run("subscriptions.adopt", name, consumer))


def unknown(name: str) -> InputError:
    return InputError(f"there is no subscription {name!r}; `rts subscriptions list` shows them")
