"""Leases: runs of intake entries that are on their way down the chain, and the commit that ends them."""

import secrets
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, cast

import msgspec

from rts.bus.connection import INTAKE, ISOLATED, LEASES, Bus
from rts.bus.intake import Entry
from rts.records import Result


class Lease(msgspec.Struct, frozen=True, kw_only=True, rename={"attempt": "drive", "isolated": "alone"}):
    """The entries from `first` to `last`. `attempt` is a new id each time that they are sent down the chain.

    A batch that fails twice is split into `isolated` leases of one document each. `encoder_seconds` is
    not stored: the dispatcher estimates it for each attempt, and it extends the scorer's time limit.
    """

    first: str
    last: str
    documents: int
    bytes: int
    version: str
    attempt: str
    isolated: bool = False
    encoder_seconds: float = 0


class Leased(NamedTuple):
    lease: Lease
    entries: list[Entry]


class Waiting(NamedTuple):
    """The entries that follow the last one leased, which is `after`."""

    after: str
    entries: list[Entry]


Obstacle = Literal["empty", "busy", "results full", "no version"]

_decode = msgspec.json.Decoder(Lease).decode


def _run(bus: Bus, function: str, lease: Lease, *arguments: str | bytes | int, rows: Any = ()) -> Any:
    identity = (ISOLATED if lease.isolated else LEASES, lease.first, lease.last, lease.attempt)
    return bus.run(f"leases.{function}", *identity, *arguments, rows=rows)


def _shortened(cause: str) -> bytes:
    return cause[:1000].encode(errors="replace")


def peek(bus: Bus, *, most_leases: int, most_documents: int) -> Waiting | Obstacle:
    """What could be leased next, up to a count and a size."""
    reply = bus.run("leases.peek", most_leases, most_documents)
    if isinstance(reply, bytes):
        return cast(Obstacle, reply.decode())
    return Waiting(reply[0].decode(), [Entry.parse(*entry) for entry in reply[1]])


def acquire(bus: Bus, waiting: Waiting, count: int) -> Lease | None:
    """Lease the first `count` of the waiting entries. None if another dispatcher came first."""
    entries = waiting.entries[:count]
    extent = (entries[0].id, entries[-1].id, len(entries), sum(len(entry.body) for entry in entries))
    stored = bus.run("leases.acquire", waiting.after, *extent, secrets.token_hex(8))
    return None if stored is None else _decode(stored)


def wait(bus: Bus, seconds: float) -> None:
    """Return as soon as the intake holds something that is not leased."""
    with bus.redis() as client:
        client.xread({INTAKE: bus.state().cursor}, count=1, block=round(seconds * 1000))


def active(bus: Bus) -> list[Lease]:
    return [_decode(lease) for leases in bus.run("leases.active") for lease in leases]


def commit(bus: Bus, lease: Lease, entries: Sequence[str], results: Sequence[Result]) -> None:
    """In one step, append the result of each entry that is still in the intake, and delete the entry."""
    topics, bodies = (result.topic for result in results), map(msgspec.msgpack.encode, results)
    _run(bus, "commit", lease, rows=zip(entries, topics, bodies, strict=True))


def dead_letter(bus: Bus, lease: Lease, stage: str, causes: dict[str, str]) -> None:
    """In one step, turn entries into dead letters. `causes` is by entry id."""
    _run(bus, "dead_letter", lease, stage, rows=((id, _shortened(cause)) for id, cause in causes.items()))


def requeue(bus: Bus, lease: Lease, *, failed: bool) -> list[Leased]:
    """Start a new attempt: whole at first, and with each document isolated after a second failure.

    Empty if the lease has ended meanwhile, or another dispatcher came first.
    """
    leases = [_decode(each) for each in _run(bus, "requeue", lease, secrets.token_hex(8), int(failed))]
    return [
        Leased(each, [Entry.parse(*entry) for entry in bus.run("leases.entries", each.first, each.last)])
        for each in leases
    ]


def record_failure(bus: Bus, lease: Lease, stage: str, cause: str) -> list[str] | None:
    """Record that this attempt of an isolated document failed at a stage. An empty cause withdraws that.

    Returns the causes of its earlier failures there, or None if this attempt has been superseded.
    """
    earlier = _run(bus, "record_failure", lease, stage, _shortened(cause))
    return None if earlier is None else [cause.decode() for cause in earlier]
