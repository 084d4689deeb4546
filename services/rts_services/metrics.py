"""The whole queue's status as Prometheus metrics."""

from collections.abc import Callable, Iterator

import msgspec
import prometheus_client
from prometheus_client.core import CounterMetricFamily as Counter
from prometheus_client.core import GaugeMetricFamily as Gauge
from prometheus_client.core import Metric
from prometheus_client.registry import Collector

from rts.alerts.outbox import Outbox
from rts.alerts.store import read_rules
from rts.bus.connection import Bus
from rts.bus.status import Status
from rts.bus.status import read as read_status

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_TOTALS = {
    "accepted": "Documents accepted",
    "repeats": "Documents ignored as repeats",
    "scored": "Results committed",
    "buried": "Dead letters made",
    "redriven": "Batches sent down the chain again",
}
_STAGES = (
    (Gauge, "waiting", "waiting_batches", "Batches in the stage's queue"),
    (Gauge, "running", "running_batches", "Batches in the stage's workers"),
    (Counter, "documents", "documents", "Documents through the stage"),
    (Counter, "batches", "batches", "Batches through the stage"),
    (Counter, "bytes_in", "input_bytes", "Bytes of the batches that the stage read"),
    (Counter, "cpu_seconds", "cpu_seconds", "CPU time spent on batches"),
)
_ALERTS: list[tuple[type[Gauge | Counter], str, str, Callable[[Outbox], float]]] = [
    (Counter, "sent", "Matches or rises delivered", lambda outbox: outbox.totals.sent),
    (Counter, "dropped", "Matches or rises given up", lambda outbox: outbox.totals.dropped),
    (Gauge, "waiting", "Matches or rises not sent yet", lambda outbox: outbox.waiting),
    (Gauge, "failing", "1 if the last delivery failed", lambda outbox: outbox.failure is not None),
]


def _by(family: Gauge | Counter, values: dict[str, float]) -> Metric:
    for label, value in values.items():
        family.add_metric([label], value)
    return family


class _Snapshot(Collector):
    def __init__(self, status: Status, outboxes: dict[str, Outbox]) -> None:
        self._status, self._outboxes = status, outboxes

    def collect(self) -> Iterator[Metric]:
        status = self._status
        yield Gauge("rts_backlog_documents", "Documents with no result yet", status.backlog)
        yield Gauge("rts_in_flight_documents", "Documents in the stages", status.in_flight)
        yield Gauge("rts_in_lists_documents", "Items still in crawlers' lists", status.in_lists)
        yield Gauge("rts_retained_results", "Results kept for subscribers", status.retained)
        yield Gauge("rts_dead_letters", "Dead letters kept", status.dead_letters)
        yield Gauge("rts_holdups", "Things that `rts status` says hold the queue up", len(status.holdups))
        for name, text in _TOTALS.items():
            yield Counter(f"rts_{name}", text, getattr(status.totals, name))
        yield _by(Gauge("rts_workers", "Processes running", labels=["stage"]), dict(status.workers))
        for family, field, name, text in _STAGES:
            values = {stage: getattr(load, field) for stage, load in status.stages.items()}
            yield _by(family(f"rts_stage_{name}", text, labels=["stage"]), values)
        pressure = Gauge("rts_stage_backlog_documents", "The backlog, by where batches are", labels=["stage"])
        yield _by(pressure, {stage: status.backlog_at(stage) for stage in status.stages})
        lag = Gauge("rts_subscription_lag_results", "Results yet to pass", labels=["subscription"])
        yield _by(lag, {subscription.name: subscription.lag for subscription in status.subscriptions})
        memory = msgspec.structs.asdict(status.memory)
        del memory["tight"]
        yield _by(Gauge("rts_memory_bytes", "Redis's memory and its shares", labels=["part"]), memory)
        yield _by(Gauge("rts_model_info", "The version in use", labels=["version"]), {status.model or "": 1})
        for family, name, text, value in _ALERTS:
            values = {rule: value(outbox) for rule, outbox in self._outboxes.items()}
            yield _by(family(f"rts_alerts_{name}", text, labels=["rule"]), values)


def render(bus: Bus) -> bytes:
    outboxes = {rule.name: outbox for rule, outbox in read_rules(bus)}
    return prometheus_client.generate_latest(_Snapshot(read_status(bus), outboxes))
