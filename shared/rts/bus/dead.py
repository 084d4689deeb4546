"""Dead letters: entries that can get no result, kept byte for byte with the cause."""

import re
from collections.abc import Iterator, Sequence

import msgspec

from rts.bus.connection import DEAD, Bus, as_dict
from rts.errors import InputError


class DeadLetter(msgspec.Struct, frozen=True, kw_only=True):
    """`kind` and `body` are the intake entry's. `source` is the list that it came from, if any."""

    id: str
    stage: str
    cause: str
    kind: str
    source: str
    body: bytes

    @property
    def time(self) -> float:
        return int(self.id.partition("-")[0]) / 1000


def letters(bus: Bus) -> Iterator[DeadLetter]:
    """Every dead letter, oldest first."""
    start = "-"
    while page := bus.run("dead.page", start, "+"):
        for id, flat in page:
            fields = as_dict(flat)
            body = fields.pop("body")
            words = {name: value.decode(errors="replace") for name, value in fields.items()}
            yield DeadLetter(id=id.decode(), body=body, **words)
        start = f"({page[-1][0].decode()}"


def retry(bus: Bus, ids: Sequence[str] | None = None) -> int:
    """Move these letters, or all, back to the intake. Returns how many."""
    return _remove(bus, ids, "retry")


def drop(bus: Bus, ids: Sequence[str] | None = None) -> int:
    """Delete these letters, or all, for good. Returns how many."""
    return _remove(bus, ids, "drop")


def _remove(bus: Bus, ids: Sequence[str] | None, action: str) -> int:
    with bus.redis() as client:
        for id in ids or ():
            if not re.fullmatch(r"[0-9]{1,18}-[0-9]{1,18}", id) or not client.xrange(DEAD, id, id):
                raise InputError(f"there is no dead letter {id!r}; `rts dead list` shows their ids")
        # "All" ends at the newest letter now, or those that die again would be retried for ever.
        newest = [("-", id) for id, _ in client.xrevrange(DEAD, count=1)]
    total = 0
    for first, last in newest if ids is None else [(id, id) for id in ids]:
        while moved := bus.run("dead.remove", first, last, action):
            total += moved
    return total
