"""Going through the documents and results that Redis holds, and deleting or changing single ones."""

import contextlib
import hashlib
from collections.abc import Callable, Iterator

import msgspec
import redis

from rts.bus import subscriptions
from rts.bus.connection import BACKFILL_PREFIX, INTAKE, Bus
from rts.bus.intake import Entry
from rts.records import Result

PAGE_RESULTS = 256

_decode = msgspec.msgpack.Decoder(Result).decode


def waiting(bus: Bus) -> Iterator[Entry]:
    """The intake's entries, leased or not, up to the one that is now the newest."""
    with bus.redis() as client:
        newest = client.xrevrange(INTAKE, count=1)
    start = "-"
    while newest and (page := bus.run("erasure.intake_page", start, newest[0][0])):
        yield from (Entry.parse(*entry) for entry in page)
        start = f"({page[-1][0].decode()}"


def drop_waiting(bus: Bus, id: str) -> bool:
    """The entry gets no result, even if a worker has it. False if it has left the intake meanwhile."""
    return bool(bus.run("erasure.drop_waiting", id))


def results(bus: Bus) -> Iterator[Result]:
    return (_decode(body) for _, body in _bodies(bus, 1, bus.state().scored))


def rewrite_results(bus: Bus, change: Callable[[Result], Result | None]) -> tuple[int, int]:
    """Replace each result with what `change` makes of it. Returns the numbers deleted and altered.

    Positions stay as they are, and subscribers pass over those of deleted results.
    """
    deleted = altered = 0
    for position, first_body in _bodies(bus, 1, bus.state().scored):
        body = first_body
        while body and (changed := change(result := _decode(body))) != result:
            new = b"" if changed is None else msgspec.msgpack.encode(changed)
            if bus.run("erasure.rewrite", position, hashlib.sha1(body).hexdigest(), new):
                deleted, altered = deleted + (changed is None), altered + (changed is not None)
                break
            # Someone else has changed it, or it was trimmed.
            body = dict(_bodies(bus, position, position)).get(position, b"")
    return deleted, altered


def _bodies(bus: Bus, first: int, last: int) -> Iterator[tuple[int, bytes]]:
    while (first := max(first, bus.state().trimmed + 1)) <= last:
        absent, entries = subscriptions.read(bus, range(first, min(first + PAGE_RESULTS, last + 1)))
        yield from ((position, fields["body"]) for position, fields in enumerate(entries, first) if fields)
        first += absent + len(entries)


def drop_copies(bus: Bus) -> None:
    """Delete the archive's replies that subscribers have not taken, and have Redis rewrite its log on disk.

    A subscriber asks again. A hosted Redis may refuse the rewrite, and then does one when it sees fit.
    """
    with bus.redis() as client:
        for key in client.scan_iter(f"{BACKFILL_PREFIX}*", 2_000):
            client.delete(key)
        with contextlib.suppress(redis.ResponseError):
            if bus.durable:
                client.bgrewriteaof()
