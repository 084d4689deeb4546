"""Results that have left Redis, fetched from the archive.

A subscriber asks through Redis and an archiver answers, so a subscriber needs no access to OpenSearch.
"""

import hashlib
from collections.abc import Callable, Sequence

import msgspec

from rts.bus.connection import BACKFILL, BACKFILL_PREFIX, Bus
from rts.bus.subscriptions import ARCHIVER, Delivery
from rts.errors import UnavailableError

MOST_POSITIONS = 1_000
REPLY_SECONDS = 10

# For the first few positions at least, each one's result, or None if the archive does not have it.
Found = list[Delivery | None]


def _reply_key(request: bytes) -> str:
    return BACKFILL_PREFIX + hashlib.sha256(request).hexdigest()[:32]


def fetch(bus: Bus, consumer: str, positions: Sequence[int]) -> Found:
    """After UnavailableError, the same call also picks up a reply that came late."""
    request = msgspec.msgpack.encode((consumer, positions[:MOST_POSITIONS]))
    if not bus.run("backfill.request", request):
        return [None] * len(positions)
    with bus.redis() as client:
        popped = client.blpop(_reply_key(request), REPLY_SECONDS)
    if popped is None:
        raise UnavailableError(
            "older results are in the archive, and no archiver answers; start one, "
            f"or give those results up with `rts subscriptions delete {ARCHIVER}`"
        )
    reply: Found | str = msgspec.msgpack.decode(popped[1], type=Found | str)
    if isinstance(reply, str):
        raise UnavailableError(f"older results are in the archive, which cannot be read now: {reply}")
    return reply


def serve(bus: Bus, look_up: Callable[[Sequence[int]], Found], seconds: float) -> None:
    """Answer one request, if one comes within `seconds`."""
    with bus.redis() as client:
        if (popped := client.blpop(BACKFILL, seconds)) is None:
            return
    _, positions = msgspec.msgpack.decode(popped[1], type=tuple[str, list[int]])
    try:
        reply = msgspec.msgpack.encode(look_up(positions))
    except UnavailableError as error:
        reply = msgspec.msgpack.encode(str(error))
    bus.run("backfill.reply", reply, keys=[_reply_key(popped[1])])


def set_oldest(bus: Bus, position: int) -> None:
    """The archive has nothing before this position, so subscribers need not ask."""
    bus.run("state.update", rows=[("archived_from", position)])
