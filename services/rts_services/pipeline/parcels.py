"""Batches between stages, and who holds each.

Kombu wraps a message's body in base64 and JSON, and Celery decodes it twice and pipes it to a child. So the
message is only a ticket, and the batch waits beside it in the broker as plain msgpack.
"""

import base64
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import msgspec

from rts.batch import Batch
from rts.bus.connection import client_for, outages
from rts.bus.flights import Flight
from rts.bus.intake import STAGE_PREFIX
from rts.bus.presence import IS_PRESENT, Presence
from rts.bus.roster import STAGES, Load
from rts_services.pipeline.chain import queue_of

KEEP_SECONDS = 3600
TROUBLE_SECONDS = 15


class Parcel(msgspec.Struct, frozen=True):
    """A flight's documents, a batch for each profile. `entries` are their intake ids, in the same order."""

    entries: list[str]
    batches: list[Batch]


class Place(NamedTuple):
    """A drive has `failed` if its worker raised, died or overran, and is `adrift` if nobody has it."""

    state: Literal["waiting", "running", "failed", "adrift"]
    stage: str


_PRELUDE = (
    "#!lua flags=allow-oom\nlocal call = redis.call\nlocal function now() return call('TIME')[1] + 0 end\n"
)

_PUT = f"call('HSET', KEYS[1], 'stage', ARGV[1], 'body', ARGV[2]) call('EXPIRE', KEYS[1], {KEEP_SECONDS})"

_CLAIM = """
if call('HGET', KEYS[1], 'stage') ~= ARGV[1] then return nil end
call('HSET', KEYS[1], 'holder', ARGV[2], 'deadline', math.ceil(now() + ARGV[3]))
return call('HGET', KEYS[1], 'body')
"""

_PASS_ON = """
for i = 4, #ARGV, 2 do call('HINCRBYFLOAT', KEYS[2], ARGV[i], ARGV[i + 1]) end
call('DEL', KEYS[3])
if call('HGET', KEYS[1], 'stage') ~= ARGV[1] then return 0 end
if ARGV[2] == '' then return call('DEL', KEYS[1]) end
call('HDEL', KEYS[1], 'holder')
call('HSET', KEYS[1], 'stage', ARGV[2], 'body', ARGV[3])
return 1
"""

_RELEASE = f"call('HDEL', KEYS[1], 'holder') call('SET', KEYS[2], ARGV[1], 'EX', {TROUBLE_SECONDS})"

_FAIL = "if call('HEXISTS', KEYS[1], 'holder') == 1 then call('HSET', KEYS[1], 'deadline', 0) end"

# KEYS: each stage's queue, totals and trouble, then the parcels. One script, so that it sees one moment.
_SURVEY = f"""{IS_PRESENT}
local stages, parcels = {{}}, {{}}
for i = 1, {3 * len(STAGES)}, 3 do
  if call('TYPE', KEYS[i]).ok ~= 'list' then call('DEL', KEYS[i]) end
  local messages = call('LRANGE', KEYS[i], 0, -1)
  stages[#stages + 1] = {{messages, call('HGETALL', KEYS[i + 1]), call('GET', KEYS[i + 2])}}
end
for i = {3 * len(STAGES) + 1}, #KEYS do
  local stage, holder, deadline = unpack(call('HMGET', KEYS[i], 'stage', 'holder', 'deadline'))
  local live = holder and now() <= tonumber(deadline) and is_present(holder)
  parcels[#parcels + 1] = {{stage or '', live and 'running' or holder and 'failed' or 'adrift'}}
end
return {{stages, parcels}}
"""


def _key(flight: Flight) -> str:
    return f"{STAGE_PREFIX}batch:{flight.drive}"


def _stage_keys(stage: str) -> list[str]:
    return [queue_of(stage), f"{queue_of(stage)}:totals", f"{queue_of(stage)}:trouble"]


class _Envelope(msgspec.Struct):
    body: str


def _drive_of(message: bytes) -> str | None:
    try:
        body = base64.b64decode(msgspec.json.decode(message, type=_Envelope).body)
        return str(msgspec.msgpack.decode(body)[0][0]["drive"])
    except (ValueError, LookupError, TypeError, RecursionError, msgspec.DecodeError):
        return None


class Parcels:
    def __init__(self, url: str) -> None:
        self._url = url
        self._client = client_for(url, timeout=10)
        self._presence = Presence(self._client)

    def _run(self, lua: str, keys: Sequence[str], *args: bytes | str | float) -> Any:
        with outages(self._url):
            return self._client.eval(_PRELUDE + lua, len(keys), *keys, *args)

    def put(self, flight: Flight, body: bytes) -> None:
        self._run(_PUT, [_key(flight)], STAGES[0], body)

    def claim(self, flight: Flight, stage: str, seconds: float) -> bytes | None:
        """The parcel, held until this process dies or the time is up. None if the ticket is out of date."""
        with outages(self._url):
            self._presence.ensure()
        body: bytes | None = self._run(_CLAIM, [_key(flight)], stage, self._presence.name, seconds)
        return body

    def pass_on(self, flight: Flight, stage: str, body: bytes, **totals: float) -> bool:
        """Leave `body` for the next stage, if any. False if the drive has been given up meanwhile."""
        following = (*STAGES, "")[STAGES.index(stage) + 1]
        keys = [_key(flight), *_stage_keys(stage)[1:]]
        return bool(self._run(_PASS_ON, keys, stage, following, body, *sum(totals.items(), ())))

    def release(self, flight: Flight, stage: str, trouble: str) -> None:
        """Let go of a parcel through no fault of its own."""
        self._run(_RELEASE, [_key(flight), _stage_keys(stage)[2]], trouble)

    def fail(self, flight: Flight) -> None:
        self._run(_FAIL, [_key(flight)])

    def discard(self, flight: Flight) -> None:
        self._run("call('DEL', KEYS[1])", [_key(flight)])

    def survey(self, flights: Sequence[Flight]) -> tuple[list[Place], dict[str, Load]]:
        """Where each flight is, and the load on each stage."""
        keys = [key for stage in STAGES for key in _stage_keys(stage)]
        stages, parcels = self._run(_SURVEY, [*keys, *map(_key, flights)])
        queued = {_drive_of(message) for messages, _, _ in stages for message in messages}
        places = [
            Place("waiting" if stage and flight.drive in queued else state.decode(), stage.decode())
            for flight, (stage, state) in zip(flights, parcels, strict=True)
        ]
        loads = {}
        for stage, (_, pairs, trouble) in zip(STAGES, stages, strict=True):
            fields = {
                name.decode(): value.decode() for name, value in zip(pairs[::2], pairs[1::2], strict=True)
            }
            fields |= {state: places.count(Place(state, stage)) for state in ("waiting", "running")}
            loads[stage] = msgspec.convert(
                fields | {"trouble": trouble and trouble.decode()}, Load, strict=False
            )
        return places, loads
