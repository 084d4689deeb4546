"""The state of the queue in one record, and in words."""

from collections import Counter

import msgspec

from rts.bus import leases, registry, subscriptions
from rts.bus.connection import Bus, Totals
from rts.bus.registry import ROLES, STAGES, Load, Member, Report
from rts.bus.subscriptions import ARCHIVER, Subscription

SLIGHT_BACKLOG = 100


class Memory(msgspec.Struct, frozen=True, kw_only=True):
    """In bytes. `tight` means that Redis as a whole is so near its limit that publishers are refused."""

    used: int
    budget: int
    intake: int
    intake_limit: int
    results: int
    results_limit: int
    tight: bool


class Status(msgspec.Struct, frozen=True, kw_only=True):
    """`backlog` is every document with no result yet, so it includes `in_flight` and `in_lists`."""

    holdups: list[str] = []
    model: str | None
    backlog: int
    in_flight: int
    in_lists: int
    accept_rate: float
    score_rate: float
    retained: int
    dead_letters: int
    workers: dict[str, int]
    stages: dict[str, Load]
    subscriptions: list[Subscription]
    totals: Totals
    memory: Memory

    @property
    def bottleneck(self) -> str | None:
        """The stage where most batches wait, unless the whole backlog is a few documents in flight."""
        stage = max(STAGES, key=lambda stage: self.stages[stage].waiting)
        slight = self.backlog <= min(self.in_flight, SLIGHT_BACKLOG)
        return stage if self.stages[stage].waiting > 1 and not slight else None

    def backlog_at(self, stage: str) -> float:
        """The stage's part of the backlog, going by where the batches in flight are. Scale on this."""
        batches = {name: load.waiting + load.running for name, load in self.stages.items()}
        return self.backlog * batches[stage] / max(sum(batches.values()), 1)


def read(bus: Bus) -> Status:
    memory, in_intake, retained, dead, first_commit = bus.run("state.usage")
    state = bus.state()
    members = registry.members(bus)
    report = next((member.report for member in members if member.report), Report())
    status = Status(
        model=state.version,
        backlog=in_intake + report.in_lists,
        in_flight=min(in_intake, sum(lease.documents for lease in leases.active(bus))),
        in_lists=report.in_lists,
        accept_rate=report.accept_rate,
        score_rate=report.score_rate,
        retained=retained,
        dead_letters=dead,
        workers=dict.fromkeys(ROLES, 0) | Counter(member.role for member in members),
        stages=dict.fromkeys(STAGES, Load()) | report.stages,
        subscriptions=subscriptions.list_all(bus),
        totals=msgspec.convert(msgspec.structs.asdict(state), Totals),
        memory=msgspec.json.decode(memory, type=Memory),
    )
    return msgspec.structs.replace(status, holdups=_holdups(status, members, first_commit))


def _holdups(status: Status, members: list[Member], first_commit: int) -> list[str]:
    """`first_commit` is the last position of the oldest commit retained, which is the next to be trimmed."""
    said = []
    memory = status.memory
    if status.model is None:
        said.append("No case base is loaded: run `rts up`, or `rts load`.")
    if absent := [role for role in ROLES if not status.workers[role]]:
        said.append(f"No {', '.join(absent)} is running: use `rts up`, `rts scale` or `rts worker`.")
    archiver = next((each for each in status.subscriptions if each.name == ARCHIVER), None)
    if archiver and archiver.lag and not archiver.consumers and not status.workers.get(ARCHIVER):
        said.append(
            f"No archiver is running, and {archiver.lag:,} results wait for one: start it, "
            f"or use `rts subscriptions delete {ARCHIVER}`."
        )
    troubles = {member.role: member.trouble for member in members if member.trouble}
    troubles |= {stage: load.trouble for stage, load in status.stages.items() if load.trouble}
    said += [f"The {role} is waiting: {trouble}" for role, trouble in troubles.items()]
    if memory.results >= memory.results_limit:
        slowest = archiver or min(status.subscriptions, key=lambda each: each.passed, default=None)
        if slowest is None:
            said.append(
                "Paused: results fill their share of Redis, and with no named subscription none counts "
                "as delivered. Read them with `rts subscribe --name NAME`."
            )
        elif slowest.passed < first_commit and archiver:
            said.append(
                f"Paused: results fill their share of Redis, and {slowest.lag:,} are not archived yet."
            )
        elif slowest.passed < first_commit:
            said.append(
                f"Paused: results fill their share of Redis, and the subscription {slowest.name!r} has "
                f"{slowest.lag:,} to acknowledge. Read them, or use `rts subscriptions delete`."
            )
    if not said and (stage := status.bottleneck):
        said.append(
            f"The {stage} is the bottleneck: {status.stages[stage].waiting} batches wait for its "
            f"{status.workers[stage]} worker(s). `rts scale {stage} N` adds more."
        )
    if memory.intake >= memory.intake_limit:
        said.append("The intake is full, so publishers wait.")
    elif memory.tight:
        said.append(
            f"Redis is near its memory limit, so publishers wait: crawlers' lists hold {status.in_lists:,} "
            f"items, and there are {status.dead_letters:,} dead letters."
        )
    return said
