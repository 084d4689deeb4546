"""Results by position, from Redis or else from the archive."""

from collections.abc import Sequence

from rts.bus import backfill, subscriptions
from rts.bus.connection import Bus
from rts.bus.topics import Filter


def results_at(bus: Bus, consumer: str, positions: Sequence[int]) -> backfill.Found:
    """For each of some rising positions, its result, or None if that is no longer kept."""
    found: backfill.Found = []
    while rest := positions[len(found) :]:
        trimmed, entries = subscriptions.read(bus, rest)
        if trimmed:
            found += backfill.fetch(bus, consumer, rest[:trimmed])
        else:
            found += (
                subscriptions.delivery_if_wanted(Filter(), *pair) for pair in zip(rest, entries, strict=False)
            )
    return found
