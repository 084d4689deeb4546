"""Named subscriptions: each a consumer group on the results stream, with the filter it was made with."""

import msgspec

from rts.bus.connection import Bus
from rts.bus.presence import IS_PRESENT
from rts.bus.topics import Filter
from rts.errors import InputError


class Subscription(msgspec.Struct, frozen=True, kw_only=True):
    """It has acknowledged every position up to `passed`. `lag` counts the results left, wanted or not."""

    name: str
    filter: Filter
    passed: int
    lag: int
    unacknowledged: int
    consumers: int


PASSED = """
local function passed(group)
  local pending = call('XPENDING', RESULTS, group.name)[2]
  local place = tonumber((pending or group['last-delivered-id']):match('%d+')) - (pending and 1 or 0)
  return math.max(place, state('trimmed'))
end
"""

_OPEN = """
local stored = call('HGET', SUBSCRIPTIONS, ARGV[1])
if stored then return stored end
call('XGROUP', 'CREATE', RESULTS, ARGV[1], ARGV[3] .. '-0', 'MKSTREAM')
call('HSET', SUBSCRIPTIONS, ARGV[1], ARGV[2])
return ARGV[2]
"""

_LIST = (
    IS_PRESENT
    + PASSED
    + """
local rows = {}
if call('EXISTS', RESULTS) == 0 then return rows end
for _, pairs in ipairs(call('XINFO', 'GROUPS', RESULTS)) do
  local group, present = record(pairs), 0
  for _, consumer in ipairs(call('XINFO', 'CONSUMERS', RESULTS, group.name)) do
    present = present + (is_present(record(consumer).name) and 1 or 0)
  end
  local place = math.max(tonumber(group['last-delivered-id']:match('%d+')), state('trimmed'))
  local filter = call('HGET', SUBSCRIPTIONS, group.name) or '{}'
  local lag = state('scored') - place + group.pending
  rows[#rows + 1] = {group.name, filter, passed(group), lag, group.pending, present}
end
return rows
"""
)

_DELETE = """
call('HDEL', SUBSCRIPTIONS, ARGV[1])
return call('EXISTS', RESULTS) == 1 and call('XGROUP', 'DESTROY', RESULTS, ARGV[1]) or 0
"""

_REPLAY = """
if call('HEXISTS', SUBSCRIPTIONS, ARGV[1]) == 0 then return 0 end
call('XGROUP', 'SETID', RESULTS, ARGV[1], '0-0')
for _, consumer in ipairs(call('XINFO', 'CONSUMERS', RESULTS, ARGV[1])) do
  call('XGROUP', 'DELCONSUMER', RESULTS, ARGV[1], record(consumer).name)
end
return 1
"""

_ADOPT = (
    IS_PRESENT
    + """
local name, me, adopted = ARGV[1], ARGV[2], 0
call('XGROUP', 'CREATECONSUMER', RESULTS, name, me)
for _, pairs in ipairs(call('XINFO', 'CONSUMERS', RESULTS, name)) do
  local consumer = record(pairs)
  if consumer.name ~= me and not is_present(consumer.name) then
    for _, held in ipairs(call('XPENDING', RESULTS, name, '-', '+', consumer.pending + 1, consumer.name)) do
      adopted = adopted + #call('XCLAIM', RESULTS, name, me, 0, held[1], 'JUSTID')
    end
    call('XGROUP', 'DELCONSUMER', RESULTS, name, consumer.name)
  end
end
return adopted
"""
)


def open_named(bus: Bus, name: str, wanted: Filter | None, after: int = 0) -> Filter:
    """Create a subscription, or check that the one of this name has the wanted filter. Returns its filter."""
    if not 0 < len(name) <= 100 or not name.isprintable():
        raise InputError(f"the subscription name {name[:100]!r} must be 1 to 100 printable characters")
    reply = bus.run(_OPEN, name, msgspec.json.encode(wanted or Filter()), after)
    stored = msgspec.json.decode(reply, type=Filter)
    if wanted is not None and wanted != stored:
        raise InputError(
            f"the subscription {name!r} is fixed to {stored}; choose another name, "
            "or remove it with `rts subscriptions delete`"
        )
    return stored


def list_all(bus: Bus) -> list[Subscription]:
    return [
        Subscription(
            name=name.decode(),
            filter=msgspec.json.decode(stored, type=Filter),
            passed=passed,
            lag=lag,
            unacknowledged=pending,
            consumers=present,
        )
        for name, stored, passed, lag, pending, present in bus.run(_LIST)
    ]


def delete(bus: Bus, name: str) -> None:
    """Forget a subscription, and let go of the results that were kept for it."""
    if not bus.run(_DELETE, name):
        raise unknown(name)


def replay(bus: Bus, name: str) -> None:
    """Move a subscription back to the oldest result retained."""
    if not bus.run(_REPLAY, name):
        raise unknown(name)


def adopt(bus: Bus, name: str, consumer: str) -> int:
    """Hand `consumer` whatever departed consumers of this name never acknowledged. Returns how many."""
    return int(bus.run(_ADOPT, name, consumer))


def unknown(name: str) -> InputError:
    return InputError(f"there is no subscription {name!r}; `rts subscriptions list` shows them")
