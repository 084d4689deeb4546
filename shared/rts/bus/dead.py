"""Dead letters: entries that can get no result, kept byte for byte with the cause."""

import re
from collections.abc import Iterator, Sequence

import msgspec

from rts.bus.connection import DEAD, Bus
from rts.bus.intake import ENTER
from rts.errors import InputError


class DeadLetter(msgspec.Struct, frozen=True, kw_only=True):
    """`kind` and `body` are the intake entry's. `source` is the list that it came from, if any."""

    id: str
    stage: str
    cause: str
    kind: str
    source: str
    body: bytes

    @property
    def time(self) -> float:
        return int(self.id.partition("-")[0]) / 1000


# Takes letters from ARGV[1] to ARGV[2], a few megabytes at a call, so that Redis is never held for long.
_PAGE = """
local letters, bytes, from = {}, 0, ARGV[1]
while #letters < 500 and bytes < 4e6 do
  local letter = call('XRANGE', DEAD, from, ARGV[2], 'COUNT', 1)[1]
  if not letter then break end
  letters[#letters + 1], bytes, from = letter, bytes + #record(letter[2]).body, '(' .. letter[1]
end
"""

_REMOVE = (
    ENTER
    + _PAGE
    + """
for _, letter in ipairs(letters) do
  if ARGV[3] == 'retry' then
    local fields = record(letter[2])
    add('intake_bytes', enter(fields.kind, fields.source, fields.body)) add('accepted', 1)
  end
  call('XDEL', DEAD, letter[1])
end
return #letters
"""
)


def letters(bus: Bus) -> Iterator[DeadLetter]:
    """Every dead letter, oldest first."""
    start = "-"
    while page := bus.run(_PAGE + "return letters", start, "+"):
        for id, pairs in page:
            fields = {name.decode(): value for name, value in zip(pairs[::2], pairs[1::2], strict=True)}
            body = fields.pop("body")
            words = {name: value.decode(errors="replace") for name, value in fields.items()}
            yield DeadLetter(id=id.decode(), body=body, **words)
        start = f"({page[-1][0].decode()}"


def retry(bus: Bus, ids: Sequence[str] | None = None) -> int:
    """Move these letters, or all, back to the intake. Returns how many."""
    return _remove(bus, ids, "retry")


def drop(bus: Bus, ids: Sequence[str] | None = None) -> int:
    """Delete these letters, or all, for good. Returns how many."""
    return _remove(bus, ids, "drop")


def _remove(bus: Bus, ids: Sequence[str] | None, action: str) -> int:
    with bus.redis() as client:
        for id in ids or ():
            if not re.fullmatch(r"[0-9]{1,18}-[0-9]{1,18}", id) or not client.xrange(DEAD, id, id):
                raise InputError(f"there is no dead letter {id!r}; `rts dead list` shows their ids")
        # "All" ends at the newest letter now, or those that die again would be retried for ever.
        newest = [("-", id) for id, _ in client.xrevrange(DEAD, count=1)]
    total = 0
    for first, last in newest if ids is None else [(id, id) for id in ids]:
        while moved := bus.run(_REMOVE, first, last, action):
            total += moved
    return total
