"""The intake stream: the one durable record of a document that has no result yet."""

import hashlib
from collections.abc import Sequence
from typing import Literal, NamedTuple

from rts.bus.connection import KEYS, Bus

Kind = Literal["document", "item", "kombu"]

# Celery's queues and batches. No pattern for crawlers' lists ever matches these.
STAGE_PREFIX = "rts:stage:"
# What Redis spends on a stream entry beside its body.
ENTRY_OVERHEAD = 64


class Entry(NamedTuple):
    """An RTS `document` in msgpack, a crawler's `item` in JSON, or a `kombu` message, exactly as it came."""

    id: str
    kind: str
    source: str
    body: bytes

    @classmethod
    def parse(cls, id: bytes, fields: Sequence[bytes]) -> "Entry":
        named = dict(zip(fields[::2], fields[1::2], strict=True))
        kind, source = (named.get(name, b"").decode(errors="replace") for name in (b"kind", b"source"))
        return cls(id.decode(), kind, source, named.get(b"body", b""))


ENTER = f"""
local function cost(body) return #body + {ENTRY_OVERHEAD} end
local function enter(kind, source, body)
  call('XADD', INTAKE, '*', 'kind', kind, 'source', source, 'body', body)
  return cost(body)
end
"""

_ADMIT = (
    ENTER
    + """
local window, time = (tonumber(call('HGET', STATE, 'repeat_seconds')) or 300) * 1000, now()
local accepted, repeats, bytes = 0, 0, 0
call('ZREMRANGEBYSCORE', SEEN, '-inf', time - window)
local stamp = string.format('%d', time)
local function admit(digest, kind, source, body)
  if window > 0 and call('ZSCORE', SEEN, digest) then
    repeats = repeats + 1
  else
    bytes, accepted = bytes + enter(kind, source, body), accepted + 1
    if window > 0 then call('ZADD', SEEN, stamp, digest) end
  end
end
local function finish()
  add('accepted', accepted) add('repeats', repeats) add('intake_bytes', bytes)
  if accepted > 0 and window > 0 then call('PEXPIRE', SEEN, window) end
  return {accepted, repeats}
end
"""
)

_APPEND = (
    _ADMIT
    + """
local room = memory()
if room.tight or state('intake_bytes') >= room.intake then return nil end
for i = 1, #ARGV, 2 do admit(ARGV[i], 'document', '', ARGV[i + 1]) end
return finish()
"""
)

# A move frees the memory that it takes. It stops at half the share, so that lists cannot shut out publishers.
# Kombu pushes on the left and wraps each send in a fresh envelope, so only the body tells a repeat.
_PULL = (
    _ADMIT
    + """
local list, kind = KEYS[#KEYS], ARGV[1]
if call('TYPE', list).ok ~= 'list' then return {0, 0} end
local room = math.min(memory().intake / 2 - state('intake_bytes'), 4e6)
local oldest, pop = 0, 'LPOP'
if kind == 'kombu' then oldest, pop = -1, 'RPOP' end
while accepted + repeats < 1000 and bytes < room do
  local body = call('LINDEX', list, oldest)
  if not body then break end
  local content = kind == 'kombu' and body:match('^{"body": ?"([^"\\\\]*)"') or body
  admit(redis.sha1hex(content):sub(1, 30), kind, list, body)
  call(pop, list)
end
return finish()
"""
)


def append(bus: Bus, bodies: Sequence[bytes]) -> int | None:
    """Add packed documents, all or none. Returns how many were not repeats, or None if there is no room."""
    pairs = (part for body in bodies for part in (hashlib.sha256(body).digest()[:14], body))
    counts = bus.run(_APPEND, *pairs)
    return None if counts is None else int(counts[0])


def pull(bus: Bus, key: bytes, kind: Kind) -> int:
    """Move the oldest items of a crawler's list to the intake, atomically. Returns how many left the list."""
    return int(sum(bus.run(_PULL, kind, key=key)))


def is_ours(key: bytes) -> bool:
    return key.decode(errors="replace") in KEYS or key.startswith(STAGE_PREFIX.encode())
