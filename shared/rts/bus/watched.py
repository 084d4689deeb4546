"""The watch list as Redis keeps it: one JSON value, replaced whole, with a new revision each time."""

import secrets
from typing import NamedTuple

import msgspec

from rts.bus.connection import WATCHED, Bus
from rts.errors import StoreError
from rts.records import Watched

FORMAT = 1


class Revision(NamedTuple):
    """`id` is empty if this Redis has never had a list."""

    id: str = ""
    names: tuple[Watched, ...] = ()


class _Stored(msgspec.Struct):
    format: int
    names: msgspec.Raw


class StoredList:
    """Fetches the names only when they have changed. Threads may share one."""

    def __init__(self, bus: Bus) -> None:
        self._bus, self.last = bus, Revision()

    def read(self) -> Revision:
        last = self.last
        if changed := self._bus.run("watched.read", last.id, keys=[WATCHED]):
            id, body = changed
            last = self.last = Revision(id.decode(), _decode(body)) if id else Revision()
        return last

    def replace(self, earlier: Revision, names: tuple[Watched, ...]) -> bool:
        """False if the list has changed since `earlier` was read."""
        body = msgspec.json.encode({"format": FORMAT, "names": names})
        return bool(self._bus.run("watched.replace", earlier.id, secrets.token_hex(8), body, keys=[WATCHED]))


def _decode(body: bytes) -> tuple[Watched, ...]:
    stored = msgspec.json.decode(body, type=_Stored)
    if stored.format > FORMAT:
        raise StoreError(
            f"Redis holds watch list format {stored.format}; this release reads {FORMAT}. Upgrade RTS"
        )
    return msgspec.json.decode(stored.names, type=tuple[Watched, ...])
