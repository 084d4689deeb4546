"""Acknowledgement for named event streams.

Writing an event to a socket does not show that it arrived, so only the client acknowledges, by quoting the id
of the last event that it handled. Positions alone cannot say what came before that event, since consumers
share a name and take over each other's work. So each stream logs what it sent, in order, in Redis, where
every gateway can read it.
"""

import re
import secrets
from collections.abc import Sequence

from rts.bus.connection import Bus
from rts.errors import InputError


def _key(name: str, stream: str) -> str:
    return f"rts:sent:{name}:{stream}"


class SentLog:
    """What one stream of a named subscription has sent."""

    def __init__(self, bus: Bus, name: str) -> None:
        self._bus, self._stream = bus, secrets.token_hex(8)
        self._key = _key(name, self._stream)
        self.count = 0

    def record(self, positions: Sequence[int]) -> list[str]:
        """Call before sending. Returns the events' ids."""
        if positions:
            self._bus.run("subscriptions.log_sent", self.count, rows=[positions], keys=[self._key])
            self.count += len(positions)
        return [f"{position}-{self._stream}" for position in positions]

    def all_acknowledged(self) -> bool:
        with self._bus.redis() as client:
            return not client.exists(self._key)


def acknowledge(bus: Bus, name: str, event_id: str) -> int:
    """Acknowledge an event and all that its stream sent before it. Returns how many were still open."""
    if not (parts := re.fullmatch(r"([0-9]{1,18})-([0-9a-f]{16})", event_id)):
        raise InputError(
            f"{event_id[:50]!r} is not the id of a named stream's event; quote it as it was sent"
        )
    return int(bus.run("subscriptions.acknowledge_sent", name, parts[1], keys=[_key(name, parts[2])]))
