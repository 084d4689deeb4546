"""Work in flight: runs of intake entries that were sent down the chain, and the commit that ends them."""

import secrets
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import msgspec

from rts.bus.connection import ALONE, FLIGHTS, INTAKE, Bus
from rts.bus.intake import ENTER, ENTRY_OVERHEAD, Entry
from rts.bus.subscriptions import PASSED
from rts.records import Result

BATCH_BYTES = 1_000_000
MOST_ALONE = 2_000
STRIKES = 3


class Flight(msgspec.Struct, frozen=True, kw_only=True):
    """The entries from `first` to `last`. `drive` is new each time that they are sent down the chain."""

    first: str
    last: str
    documents: int
    bytes: int
    version: str
    drive: str
    failures: int = 0
    alone: bool = False

    @property
    def key(self) -> str:
        return ALONE if self.alone else FLIGHTS


class Taken(NamedTuple):
    flight: Flight
    entries: list[Entry]


Obstacle = Literal["empty", "busy", "results full", "no version"]

_decode = msgspec.json.Decoder(Flight).decode
_pack = msgspec.msgpack.Encoder().encode

# Results go a commit at a time, and only once every named subscription has acknowledged them.
_MAKE_ROOM = """
local function make_room(share)
  local bytes = state('results_bytes')
  if bytes < share then return true end
  local slowest
  for _, group in ipairs(call('XINFO', 'GROUPS', RESULTS)) do
    slowest = math.min(slowest or math.huge, passed(record(group)))
  end
  local freed, trimmed = 0, nil
  while slowest and bytes - freed >= share * 0.99 do
    local last, size = (call('LINDEX', SIZES, 0) or ''):match('(%d+) (%d+)')
    if not last or tonumber(last) > slowest then break end
    call('LPOP', SIZES)
    freed, trimmed = freed + size, last
  end
  if trimmed then
    call('XTRIM', RESULTS, 'MINID', trimmed .. '-1')
    call('HSET', STATE, 'trimmed', trimmed)
    add('results_bytes', -freed)
  end
  return bytes - freed < share
end
"""

_TAKE = (
    PASSED
    + _MAKE_ROOM
    + f"""
local version, cursor = call('HGET', STATE, 'version'), call('HGET', STATE, 'cursor') or '0-0'
if not version then return 'no version' end
if not make_room(memory().results) then return 'results full' end
if call('HLEN', FLIGHTS) >= tonumber(ARGV[2]) or call('HLEN', ALONE) >= {MOST_ALONE} then return 'busy' end
local entries, bytes, most = {{}}, 0, tonumber(ARGV[3])
while #entries < most do
  local entry = call('XRANGE', INTAKE, '(' .. cursor, '+', 'COUNT', 1)[1]
  if not entry then break end
  local size = #(record(entry[2]).body or '')
  if #entries > 0 and bytes + size > {BATCH_BYTES} then break end
  entries[#entries + 1], bytes, cursor = entry, bytes + size, entry[1]
end
if #entries == 0 then return 'empty' end
local flight = cjson.encode({{
  first = entries[1][1], last = cursor, documents = #entries, bytes = bytes,
  version = version, drive = ARGV[1],
}})
call('HSET', FLIGHTS, entries[1][1], flight)
call('HSET', STATE, 'cursor', cursor)
return {{flight, entries}}
"""
)

# These scripts begin with the arguments that `_run` gives.
_FLIGHT = """
local key, first, last, drive = ARGV[1], ARGV[2], ARGV[3], ARGV[4]
local function current()
  local stored = call('HGET', key, first)
  local flight = stored and cjson.decode(stored)
  return flight and flight.drive == drive and flight
end
local function pending(id)
  local entry = call('XRANGE', INTAKE, id, id)[1]
  return entry and record(entry[2])
end
local function close_if_done()
  if not call('XRANGE', INTAKE, first, last, 'COUNT', 1)[1] then call('HDEL', key, first) end
end
"""

# Lua does not roll back: a result is appended before its entry is deleted, and never the other way round.
COMMIT = (
    ENTER
    + f"""
local time, position = string.format('%d', now()), state('scored')
local freed, stored = 0, 0
for i = 5, #ARGV, 3 do
  local entry = pending(ARGV[i])
  if entry then
    position = position + 1
    call('XADD', RESULTS, position .. '-0', 'topic', ARGV[i + 1], 'at', time, 'body', ARGV[i + 2])
    call('XDEL', INTAKE, ARGV[i])
    freed, stored = freed + cost(entry.body), stored + #ARGV[i + 1] + #ARGV[i + 2] + {2 * ENTRY_OVERHEAD}
  end
end
if stored > 0 then
  call('HSET', STATE, 'scored', string.format('%d', position))
  call('RPUSH', SIZES, position .. ' ' .. stored)
  add('results_bytes', stored) add('intake_bytes', -freed)
end
close_if_done()
"""
)

_BURY = (
    ENTER
    + """
for i = 6, #ARGV, 2 do
  local entry = pending(ARGV[i])
  if entry then
    local body = entry.body or ''
    call('XADD', DEAD, '*', 'kind', entry.kind or '', 'source', entry.source or '', 'body', body,
      'stage', ARGV[5], 'cause', ARGV[i + 1])
    call('XDEL', INTAKE, ARGV[i])
    add('intake_bytes', -math.min(cost(body), state('intake_bytes'))) add('buried', 1)
  end
end
close_if_done()
"""
)

_REDRIVE = """
close_if_done()
local flight = current()
if not flight then return {} end
add('redriven', 1)
flight.drive, flight.version = ARGV[5], call('HGET', STATE, 'version')
flight.failures = (flight.failures or 0) + ARGV[6]
if flight.alone or flight.failures < 2 then
  call('HSET', key, first, cjson.encode(flight))
  return {cjson.encode(flight)}
end
local singles = {}
for i, entry in ipairs(call('XRANGE', INTAKE, first, last)) do
  singles[i] = cjson.encode({
    first = entry[1], last = entry[1], documents = 1, bytes = #(record(entry[2]).body or ''),
    version = flight.version, drive = flight.drive .. '.' .. i, alone = true,
  })
  call('HSET', ALONE, entry[1], singles[i])
end
call('HDEL', key, first)
return singles
"""

# A strike belongs to a drive, so noting it twice, as after an outage, counts once.
_NOTE = """
local flight = current()
if not flight then return nil end
flight.strikes = flight.strikes or {}
local strikes, earlier = flight.strikes[ARGV[5]] or {}, {}
strikes[drive] = nil
for _, cause in pairs(strikes) do earlier[#earlier + 1] = cause end
if ARGV[6] ~= '' then strikes[drive] = ARGV[6] end
flight.strikes[ARGV[5]] = strikes
call('HSET', key, first, cjson.encode(flight))
return earlier
"""


def _run(bus: Bus, lua: str, flight: Flight, *args: bytes | str | int) -> Any:
    return bus.run(_FLIGHT + lua, flight.key, flight.first, flight.last, flight.drive, *args)


def take(bus: Bus, *, most_flights: int, most_documents: int) -> Taken | Obstacle:
    """Open a flight for whatever is waiting, up to a count and a size."""
    reply = bus.run(_TAKE, secrets.token_hex(8), most_flights, most_documents)
    if isinstance(reply, bytes):
        obstacle: Obstacle = reply.decode()  # type: ignore[assignment]
        return obstacle
    return Taken(_decode(reply[0]), [Entry.parse(*entry) for entry in reply[1]])


def wait(bus: Bus, seconds: float) -> None:
    """Return as soon as the intake holds something that no flight has."""
    cursor = bus.get("cursor") or "0-0"
    with bus.redis() as client:
        client.xread({INTAKE: cursor}, count=1, block=round(seconds * 1000))


def in_flight(bus: Bus) -> list[Flight]:
    stored = bus.run("return {call('HVALS', FLIGHTS), call('HVALS', ALONE)}")
    return [_decode(flight) for flights in stored for flight in flights]


def commit(bus: Bus, flight: Flight, entries: Sequence[str], results: Sequence[Result]) -> None:
    """In one step, append the result of each entry that is still in the intake, and delete the entry."""
    rows = ((entry, result.topic, _pack(result)) for entry, result in zip(entries, results, strict=True))
    _run(bus, COMMIT, flight, *(part for row in rows for part in row))


def bury(bus: Bus, flight: Flight, stage: str, causes: dict[str, str]) -> None:
    """In one step, turn entries into dead letters. `causes` is by entry id."""
    pairs = ((entry, cause[:1000].encode(errors="replace")) for entry, cause in causes.items())
    _run(bus, _BURY, flight, stage, *(part for pair in pairs for part in pair))


def redrive(bus: Bus, flight: Flight, *, failed: bool) -> list[Taken]:
    """Claim an overdue flight, to send it again: whole at first, and each document alone on a second failure.

    Empty if it has finished meanwhile, or another dispatcher claimed it.
    """
    flights = [_decode(one) for one in _run(bus, _REDRIVE, flight, secrets.token_hex(8), int(failed)) or []]
    if not flights:
        return []
    remaining = bus.run("return call('XRANGE', INTAKE, ARGV[1], ARGV[2])", flight.first, flight.last)
    entries = [Entry.parse(*entry) for entry in remaining]
    if not flights[0].alone:
        return [Taken(flights[0], entries)]
    by_id = {entry.id: entry for entry in entries}
    return [Taken(one, [by_id[one.first]]) for one in flights if one.first in by_id]


def note(bus: Bus, flight: Flight, stage: str, cause: str) -> list[str] | None:
    """Record a lone document's strike at a stage, or withdraw it with an empty cause.

    Returns the causes of its earlier strikes there, or None if this drive has been superseded.
    """
    earlier = _run(bus, _NOTE, flight, stage, cause[:1000].encode(errors="replace"))
    return None if earlier is None else [cause.decode() for cause in earlier]
