"""The rules and their state in Redis, as records."""

import contextlib
import threading
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import TypeVar

import msgspec

from rts.alerts.detector import Detector
from rts.alerts.outbox import Outbox
from rts.alerts.rules import FORMAT, StoredRule
from rts.bus import alerts
from rts.bus.alerts import Field
from rts.bus.connection import Bus
from rts.bus.presence import Presence
from rts.errors import StoreError

T = TypeVar("T")

# The fields of a rule's state.
OUTBOX, HAS_HISTORY, BRAND_PREFIX = "outbox", "has history", "brand:"


class Brand(msgspec.Struct):
    """`negatives` are the positions of its latest negative mentions. `live` counts all but old posts."""

    name: str
    detector: Detector = msgspec.field(default_factory=Detector)
    negatives: list[int] = []
    live: int = 0


def decode_rule(stored: bytes) -> StoredRule:
    """A rule's format is also that of its state."""
    if msgspec.json.decode(stored)["format"] > FORMAT:
        raise StoreError("Redis holds an alert rule of a newer release; upgrade RTS")
    return msgspec.json.decode(stored, type=StoredRule)


def read_rules(bus: Bus) -> list[tuple[StoredRule, Outbox]]:
    """By name."""
    found = [(decode_rule(rule), _decode(box, Outbox) or Outbox()) for rule, box in alerts.rules(bus, OUTBOX)]
    return sorted(found, key=lambda pair: pair[0].name)


def read_brands(bus: Bus, rule: StoredRule) -> list[Brand]:
    fields = alerts.fields(bus, rule.id).items()
    return [
        msgspec.msgpack.decode(value, type=Brand) for key, value in fields if key.startswith(BRAND_PREFIX)
    ]


def _decode(stored: bytes | None, kind: type[T]) -> T | None:
    return None if stored is None else msgspec.msgpack.decode(stored, type=kind)


class Store:
    """The alerter's access. Nothing is kept in memory, so a crash or a lost reply leaves nothing half done.

    Of several alerters, only the one that leads may save. Its threads hold `lock` from a load to its save.
    """

    def __init__(self, bus: Bus) -> None:
        self.bus, self.lock = bus, threading.Lock()
        self.presence = Presence(bus)

    def lead(self) -> bool:
        self.presence.ensure()
        return alerts.lead(self.bus, self.presence.name)

    def load(self, fields: Sequence[Field], kind: type[T]) -> dict[Field, T]:
        """Those that exist."""
        values = (_decode(stored, kind) for stored in alerts.load(self.bus, fields))
        return {field: value for field, value in zip(fields, values, strict=True) if value is not None}

    def save(
        self,
        values: Mapping[Field, object],
        fingerprints: Collection[bytes] = (),
        position: int | None = None,
    ) -> None:
        encoded = {field: msgspec.msgpack.encode(value) for field, value in values.items()}
        alerts.save(self.bus, self.presence.name, encoded, fingerprints, position)

    @contextlib.contextmanager
    def changing_outbox(self, rule: StoredRule) -> Iterator[Outbox]:
        field = (rule.id, OUTBOX)
        with self.lock:
            outbox = self.load([field], Outbox).get(field) or Outbox()
            yield outbox
            self.save({field: outbox})
