"""One stage as a Celery worker: what happens around the stage's function, and when that fails."""

import contextlib
import functools
import logging
import os
import socket
import sys
import time
from collections.abc import Callable
from typing import Any

import celery.exceptions
import celery.signals
import msgspec

from rts import wire
from rts.batch import Batch
from rts.bus import leases
from rts.bus.broker import Broker, queue_of
from rts.bus.connection import Bus
from rts.bus.leases import Lease
from rts.casebase.opensearch import OpenSearchCases, connect
from rts.casebase.version import Version
from rts.errors import StoreError, UnavailableError, UnknownVersionError
from rts.records import Result
from rts.settings import Settings
from rts_services import logs
from rts_services.health import Monitor
from rts_services.pipeline import chain, cost, memory
from rts_services.pipeline.chain import Payload
from rts_services.pipeline.watchdog import Watchdog
from rts_services.rollout import check_opensearch

Step = Callable[[Batch, Version], Batch] | Callable[[Batch, Version], list[Result]]

PAUSE_SECONDS = 0.5
MOST_FAILURES = 3  # of an isolated document at one stage, before it becomes a dead letter
DIED = "its worker died or hung"


class _Stage:
    """Made in the pool's child, so that no connection is ever shared across a fork."""

    def __init__(self, name: str, step: Step, settings: Settings) -> None:
        self._name, self._step, self._settings = name, step, settings
        self._broker = Broker(settings.url("broker"))
        self._trouble = logs.Trouble()
        cases = OpenSearchCases(connect(settings.url("opensearch")))
        self._load = functools.lru_cache(2)(lambda version: cases.load(version, settings.home))

    @functools.cached_property
    def _bus(self) -> Bus:
        return Bus(self._settings, timeout=10)

    def handle(self, task: Any, lease: Lease) -> None:
        """Returns if the chain should go on. An outage sends the message to the back of the same queue."""
        try:
            onward = self._attempt(lease)
        except (UnavailableError, StoreError, OSError, celery.exceptions.SoftTimeLimitExceeded) as error:
            self._trouble.begin(error)
            if isinstance(error, UnknownVersionError):
                self._load.cache_clear()  # Search it again only once it is whole again.
            with contextlib.suppress(UnavailableError):
                self._record_failure(lease, "")
                if lease.version != self._bus.state().version:
                    # Its version may never load again, as after an upgrade. The dispatcher sends it anew.
                    self._broker.discard(lease)
                    raise celery.exceptions.Ignore from None
            time.sleep(PAUSE_SECONDS)
            with contextlib.suppress(UnavailableError):
                self._broker.release(lease, self._name, logs.describe(error))
            raise task.retry(countdown=0) from None
        self._trouble.end()
        if not onward:
            raise celery.exceptions.Ignore

    def _attempt(self, lease: Lease) -> bool:
        seconds = cost.time_limit(lease, self._name, self._settings) + chain.KILL_AFTER_SECONDS
        if (body := self._broker.claim(lease, self._name, seconds)) is None:
            return False
        version = self._load(lease.version)
        started = time.process_time()
        # A worker that dies cannot say so. The failure is recorded first, and withdrawn on success.
        earlier = self._record_failure(lease, DIED)
        if earlier is None or len(earlier) >= MOST_FAILURES:
            if earlier:
                cause = f"failed {len(earlier)} times alone: {'; '.join(sorted(set(earlier)))}"
                leases.dead_letter(self._bus, lease, self._name, {lease.first: cause})
                logs.event("dead letter", logging.WARNING, entry=lease.first)
            self._broker.discard(lease)
            return False
        try:
            output = self._work(lease, wire.decode(body, Payload), version)
        except (UnavailableError, StoreError):
            raise
        except Exception as error:
            cause = logs.describe(error)
            logs.event(
                "batch failed", logging.ERROR, entry=lease.first, documents=lease.documents, error=cause
            )
            self._record_failure(lease, f"{type(error).__name__}: {error}")
            self._broker.fail(lease)
            return False
        self._record_failure(lease, "")
        return self._broker.forward(lease, self._name, output, len(body), time.process_time() - started)

    def _work(self, lease: Lease, payload: Payload, version: Version) -> bytes:
        outputs: list[Any] = [self._step(batch, version) for batch in payload.batches]
        if self._name != "scorer":
            return wire.encode(Payload(payload.entries, outputs))
        leases.commit(self._bus, lease, payload.entries, [result for part in outputs for result in part])
        return b""

    def _record_failure(self, lease: Lease, cause: str) -> list[str] | None:
        return leases.record_failure(self._bus, lease, self._name, cause) if lease.isolated else []


def run(name: str, step: Step, settings: Settings) -> None:
    """Serve the stage's queue, a batch at a time, until SIGTERM."""
    memory.keep_freed_memory()
    client = connect(settings.url("opensearch"))
    app = chain.application(settings)
    stage = functools.cache(lambda: _Stage(name, step, settings))

    def serve(task: Any, message: dict[str, Any]) -> dict[str, Any]:
        stage().handle(task, msgspec.convert(message, Lease))
        return message

    app.task(serve, name=f"rts.{name}", bind=True, max_retries=None, shared=False)
    with Monitor(name, settings, serving=False) as monitor:

        def on_ready(sender: Any, **_: object) -> None:
            sender.timer.call_repeatedly(1, Watchdog(settings.stage_seconds).check)
            monitor.serving = True
            if name == "retriever":
                monitor.probe(lambda: check_opensearch(client))
            logs.event("started")

        celery.signals.setup_logging.connect(lambda **_: None, weak=False)
        celery.signals.worker_ready.connect(on_ready, weak=False)
        # Celery announces its shutdown on standard output, which would be the log's one line of plain text.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        worker = app.Worker(
            hostname=f"{name}@{socket.gethostname()}",
            queues=[queue_of(name)],
            concurrency=1,
            pool_cls="prefork",
            without_mingle=True,
            without_gossip=True,
            without_heartbeat=True,
            quiet=True,
        )
        worker.start()
    sys.exit(worker.exitcode)
