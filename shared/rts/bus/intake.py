"""The intake stream: the one durable record of a document that has no result yet."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

from rts.bus.connection import Bus, as_dict
from rts.errors import IntakeFullError


class Entry(NamedTuple):
    """An RTS `document` in msgpack, a crawler's `item` in JSON, or a `kombu` message, exactly as it came."""

    id: str
    kind: str
    source: str
    body: bytes

    @classmethod
    def parse(cls, id: bytes, flat: Sequence[bytes]) -> "Entry":
        fields = as_dict(flat)
        kind, source = (fields.get(name, b"").decode(errors="replace") for name in ("kind", "source"))
        return cls(id.decode(), kind, source, fields.get("body", b""))


def append(bus: Bus, bodies: Sequence[bytes]) -> int:
    """Add packed documents, all or none. Returns how many were not repeats."""
    counts = bus.run("intake.append", rows=((hashlib.sha256(body).digest()[:14], body) for body in bodies))
    if counts is None:
        raise IntakeFullError("the intake is full; `rts status` says what is holding it up")
    return int(counts[0])
