"""Who is running: every service reports here each second, and drops out when it falls silent."""

import msgspec

from rts.bus.connection import Bus

STAGES = ("tokenizer", "domain_ranker", "query_former", "retriever", "scorer")
SILENT_SECONDS = 5


class Load(msgspec.Struct, frozen=True, kw_only=True):
    """A stage as the dispatcher sees it: batches waiting and running, what stops it, and totals so far."""

    waiting: int = 0
    running: int = 0
    trouble: str | None = None
    batches: int = 0
    documents: int = 0
    bytes_in: int = 0
    cpu_seconds: float = 0


class Report(msgspec.Struct, frozen=True, kw_only=True):
    """What only a dispatcher knows. Rates are documents a second, over the last ten seconds."""

    stages: dict[str, Load] = {}
    in_lists: int = 0
    accept_rate: float = 0
    score_rate: float = 0
    trouble: str | None = None


class Member(msgspec.Struct, frozen=True, kw_only=True):
    role: str
    host: str
    pid: int
    report: Report | None = None

    @property
    def key(self) -> str:
        return f"{self.role} {self.host} {self.pid}"


_MEMBERS = f"""
local members, all, oldest = {{}}, call('HGETALL', ROSTER), now() - {SILENT_SECONDS * 1000}
for i = 1, #all, 2 do
  local time, member = all[i + 1]:match('^(%d+) (.*)')
  if tonumber(time) < oldest then call('HDEL', ROSTER, all[i]) else members[#members + 1] = member end
end
return members
"""


def beat(bus: Bus, member: Member) -> None:
    lua = "call('HSET', ROSTER, ARGV[1], string.format('%d ', now()) .. ARGV[2])"
    bus.run(lua, member.key, msgspec.json.encode(member))


def leave(bus: Bus, member: Member) -> None:
    bus.run("call('HDEL', ROSTER, ARGV[1])", member.key)


def members(bus: Bus) -> list[Member]:
    return [msgspec.json.decode(member, type=Member) for member in bus.run(_MEMBERS)]
