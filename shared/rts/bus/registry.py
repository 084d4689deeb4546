"""The service registry: a process sends a heartbeat each second, and is dropped after five without one."""

import msgspec

from rts.bus.connection import STATE, Bus

STAGES = ("tokenizer", "domain_ranker", "query_former", "retriever", "scorer")
ROLES = ("dispatcher", *STAGES)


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


class Member(msgspec.Struct, frozen=True, kw_only=True):
    role: str
    host: str
    pid: int
    report: Report | None = None
    trouble: str | None = None

    @property
    def key(self) -> str:
        return f"{self.role} {self.host} {self.pid}"


def heartbeat(bus: Bus, member: Member) -> None:
    bus.run("registry.heartbeat", member.key, msgspec.json.encode(member))


def leave(bus: Bus, member: Member) -> None:
    bus.run("registry.leave", member.key)


def members(bus: Bus) -> list[Member]:
    return [msgspec.json.decode(member, type=Member) for member in bus.run("registry.members")]


def set_scale(bus: Bus, role: str, count: int | None) -> None:
    """Ask `rts up` for so many processes of a role. None leaves the count to it."""
    bus.run("state.update", rows=[(f"scale:{role}", "auto" if count is None else count)])


def scales(bus: Bus) -> dict[str, int]:
    """The counts that `set_scale` has fixed, by role."""
    with bus.redis() as client:
        counts = client.hmget(STATE, [f"scale:{role}" for role in ROLES])
    return {role: int(count) for role, count in zip(ROLES, counts, strict=True) if count and count.isdigit()}
