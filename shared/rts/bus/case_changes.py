"""Changes to the user's cases, on their way to the one process that holds the case base.

The gateway may run on another machine, so it asks through Redis. A change stays there until it is applied.
"""

import secrets
import time

import msgspec

from rts.bus.connection import Bus
from rts.errors import InputError, StoreError, UnavailableError
from rts.records import Review

FORMAT = 1
MAX_WAITING = 1_000
KEEP_REPLY_SECONDS = 60

_CHANGES = "rts:case-changes"
_REPLY_PREFIX = "rts:case-changes:"


class Change(msgspec.Struct, frozen=True, kw_only=True):
    """The cases with these ids or texts are removed, if there are any, and then `add` is added."""

    add: list[Review] = []
    remove_ids: list[str] = []
    remove_texts: list[str] = []
    id: str = msgspec.field(default_factory=lambda: secrets.token_hex(8))
    format: int = FORMAT


class Outcome(msgspec.Struct, frozen=True):
    """`version` has the change, and is in service."""

    added: int
    removed: int
    version: str


def submit(bus: Bus, change: Change, wait: float = 20) -> Outcome | None:
    """Returns None if the change is stored, but was not applied within `wait` seconds."""
    deadline = time.monotonic() + wait
    with bus.redis() as client:
        if client.llen(_CHANGES) >= MAX_WAITING:
            raise UnavailableError(
                f"{MAX_WAITING:,} changes wait for the case base; run `rts up`, or `rts worker casebase`"
            )
        client.rpush(_CHANGES, msgspec.msgpack.encode(change))
        popped = None
        while popped is None and time.monotonic() < deadline:
            popped = client.blpop(_REPLY_PREFIX + change.id, 1)
    if popped is None:
        return None
    reply: Outcome | str = msgspec.msgpack.decode(popped[1], type=Outcome | str)
    if isinstance(reply, str):
        raise InputError(reply)
    return reply


def oldest(bus: Bus) -> Change | None:
    """The next change to apply. It stays the next until it is answered."""
    with bus.redis() as client:
        stored = client.lindex(_CHANGES, 0)
    change = None if stored is None else msgspec.msgpack.decode(stored, type=Change)
    if change and change.format > FORMAT:
        raise StoreError("a newer release asked for a change to the cases; upgrade RTS")
    return change


def answer(bus: Bus, change: Change, reply: Outcome | str) -> None:
    """Finish with the oldest change. A string says why it was refused."""
    key = _REPLY_PREFIX + change.id
    with bus.redis() as client:
        client.lpop(_CHANGES)  # By itself, since a full Redis takes this and refuses the rest.
        client.pipeline().rpush(key, msgspec.msgpack.encode(reply)).expire(key, KEEP_REPLY_SECONDS).execute()
