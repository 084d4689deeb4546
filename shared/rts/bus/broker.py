"""The broker's Redis: Celery's queues, the payloads between stages, and which worker holds each.

Kombu wraps a message's body in base64 and JSON, and Celery decodes it twice and pipes it to a child. So a
message carries only a lease, and the batch waits beside it as plain msgpack.
"""

import base64
from collections.abc import Sequence
from typing import Literal, NamedTuple

import msgspec

from rts.bus.connection import STAGE_PREFIX, Connection
from rts.bus.leases import Lease
from rts.bus.presence import Presence
from rts.bus.registry import STAGES, Load


class Place(NamedTuple):
    """An attempt has `failed` if its worker raised, died or overran. It is `unclaimed` if nobody has it."""

    state: Literal["waiting", "running", "failed", "unclaimed"]
    stage: str


def queue_of(stage: str) -> str:
    return STAGE_PREFIX + stage


def _payload_key(lease: Lease) -> str:
    return f"{STAGE_PREFIX}batch:{lease.attempt}"


def _stage_keys(stage: str) -> list[str]:
    return [f"{queue_of(stage)}:totals", f"{queue_of(stage)}:trouble"]


def _attempt_of(message: bytes) -> str | None:
    try:
        arguments, *_ = msgspec.msgpack.decode(base64.b64decode(msgspec.json.decode(message)["body"]))
        return msgspec.convert(arguments[0], Lease).attempt
    except (ValueError, LookupError, TypeError, RecursionError, msgspec.DecodeError):
        return None


class Broker(Connection):
    def __init__(self, url: str) -> None:
        super().__init__(url, timeout=10)
        self._presence = Presence(self)

    def push(self, queue: str, message: bytes) -> None:
        """Add one of Celery's messages to a queue, even if Redis is full."""
        self.run("broker.push", message, keys=[queue])

    def put(self, lease: Lease, payload: bytes) -> None:
        self.run("broker.put", STAGES[0], payload, keys=[_payload_key(lease)])

    def claim(self, lease: Lease, stage: str, seconds: float) -> bytes | None:
        """The payload, held until this process dies or the time is up. None if the message is out of date."""
        self._presence.ensure(seconds)
        key = _payload_key(lease)
        if not self.run("broker.claim", stage, self._presence.name, seconds, keys=[key]):
            return None
        # Read apart, since a script would copy its megabytes several times. It may have moved on meanwhile.
        with self.redis() as client:
            its_stage, payload = client.hmget(key, "stage", "body")
        return bytes(payload) if its_stage == stage.encode() else None

    def forward(self, lease: Lease, stage: str, payload: bytes, bytes_in: int, cpu_seconds: float) -> bool:
        """Leave `payload` for the next stage, if any. False if the attempt has been given up meanwhile."""
        next_stage = (*STAGES, "")[STAGES.index(stage) + 1]
        totals = {
            "batches": 1,
            "documents": lease.documents,
            "bytes_in": bytes_in,
            "cpu_seconds": cpu_seconds,
        }
        keys = [_payload_key(lease), *_stage_keys(stage)]
        return bool(self.run("broker.forward", stage, next_stage, payload, rows=totals.items(), keys=keys))

    def release(self, lease: Lease, stage: str, trouble: str) -> None:
        """Let go of a payload because of an outage, which does not count as a failure."""
        self.run("broker.release", trouble, keys=[_payload_key(lease), *_stage_keys(stage)])

    def fail(self, lease: Lease) -> None:
        self.run("broker.fail", keys=[_payload_key(lease)])

    def discard(self, lease: Lease) -> None:
        self.run("broker.discard", keys=[_payload_key(lease)])

    def survey(self, leases: Sequence[Lease]) -> tuple[list[Place], dict[str, Load]]:
        """Where each lease's batch is, and the load on each stage."""
        keys = [key for stage in STAGES for key in (queue_of(stage), *_stage_keys(stage))]
        stages, payloads = self.run("broker.survey", len(STAGES), keys=[*keys, *map(_payload_key, leases)])
        queued = {_attempt_of(message) for messages, _ in stages for message in messages}
        places = [
            Place("waiting" if stage and lease.attempt in queued else state.decode(), stage.decode())
            for lease, (stage, state) in zip(leases, payloads, strict=True)
        ]
        loads = {}
        for stage, (_, totals) in zip(STAGES, stages, strict=True):
            counts = {state: places.count(Place(state, stage)) for state in ("waiting", "running")}
            loads[stage] = msgspec.convert(msgspec.json.decode(totals) | counts, Load, strict=False)
        return places, loads
