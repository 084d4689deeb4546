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
import celery.worker.state
import msgspec
import psutil

from rts import wire
from rts.batch import Batch
from rts.bus import flights
from rts.bus.connection import Bus
from rts.bus.flights import Flight
from rts.casebase.opensearch import OpenSearchCases, connect
from rts.casebase.version import Version
from rts.errors import StoreError, UnavailableError, UnknownVersionError
from rts.records import Result
from rts.settings import Settings
from rts_services import logs
from rts_services.pipeline import chain
from rts_services.pipeline.parcels import Parcel, Parcels
from rts_services.vitals import Vitals

Step = Callable[[Batch, Version], Batch] | Callable[[Batch, Version], list[Result]]

PAUSE_SECONDS = 0.5
DIED = "its worker died or hung"


class _Stage:
    """Made in the pool's child, so that no connection is ever shared across a fork."""

    def __init__(self, name: str, step: Step, settings: Settings) -> None:
        self._name, self._step, self._settings = name, step, settings
        self._parcels = Parcels(settings.url("broker"))
        self._trouble = logs.Trouble()
        cases = OpenSearchCases(connect(settings.url("opensearch")))
        self._load = functools.lru_cache(2)(lambda version: cases.load(version, settings.home))

    @functools.cached_property
    def _bus(self) -> Bus:
        return Bus(self._settings, timeout=10)

    def handle(self, task: Any, flight: Flight) -> None:
        """Returns if the chain should go on. An outage sends the ticket to the back of the same queue."""
        try:
            onward = self._attempt(flight)
        except (UnavailableError, StoreError, OSError, celery.exceptions.SoftTimeLimitExceeded) as error:
            self._trouble.begin(error)
            if isinstance(error, UnknownVersionError):
                self._load.cache_clear()  # Search it again only once it is whole again.
            with contextlib.suppress(UnavailableError):
                self._note(flight, "")
            time.sleep(PAUSE_SECONDS)
            with contextlib.suppress(UnavailableError):
                self._parcels.release(flight, self._name, logs.describe(error))
            raise task.retry(countdown=0) from None
        self._trouble.end()
        if not onward:
            raise celery.exceptions.Ignore

    def _attempt(self, flight: Flight) -> bool:
        seconds = chain.time_limit(flight, self._settings) + chain.KILL_AFTER_SECONDS
        if (body := self._parcels.claim(flight, self._name, seconds)) is None:
            return False
        version = self._load(flight.version)
        started = time.process_time()
        earlier = self._note(flight, DIED)
        if earlier is None or len(earlier) >= flights.STRIKES:
            if earlier:
                cause = f"failed {len(earlier)} times alone: {'; '.join(sorted(set(earlier)))}"
                flights.bury(self._bus, flight, self._name, {flight.first: cause})
                logs.event("dead letter", logging.WARNING, entry=flight.first)
            self._parcels.discard(flight)
            return False
        try:
            output = self._work(flight, wire.decode(body, Parcel), version)
        except (UnavailableError, StoreError):
            raise
        except Exception as error:
            cause = logs.describe(error)
            logs.event(
                "batch failed", logging.ERROR, entry=flight.first, documents=flight.documents, error=cause
            )
            self._note(flight, f"{type(error).__name__}: {error}")
            self._parcels.fail(flight)
            return False
        self._note(flight, "")
        totals = {"batches": 1, "documents": flight.documents, "bytes_in": len(body)}
        return self._parcels.pass_on(
            flight, self._name, output, cpu_seconds=time.process_time() - started, **totals
        )

    def _work(self, flight: Flight, parcel: Parcel, version: Version) -> bytes:
        outputs: list[Any] = [self._step(batch, version) for batch in parcel.batches]
        if self._name != "scorer":
            return wire.encode(Parcel(parcel.entries, outputs))
        flights.commit(self._bus, flight, parcel.entries, [result for part in outputs for result in part])
        return b""

    def _note(self, flight: Flight, cause: str) -> list[str] | None:
        return flights.note(self._bus, flight, self._name, cause) if flight.alone else []


class _Watchdog:
    """Celery's time limit starts when the child accepts a task. This ends a child that never does."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._since: dict[str, float] = {}

    def __call__(self) -> None:
        now = time.monotonic()
        held = [request for request in celery.worker.state.reserved_requests if not request.time_start]
        self._since = {request.id: self._since.get(request.id, now) for request in held}
        if any(now - since > self._seconds for since in self._since.values()):
            logs.event("killing a pool child that takes no work", logging.WARNING)
            self._since = {}
            for child in psutil.Process().children():
                child.kill()


def run(name: str, step: Step, settings: Settings) -> None:
    """Serve the stage's queue, a batch at a time, until SIGTERM."""
    settings.url("opensearch")
    app = chain.application(settings)
    stage = functools.cache(lambda: _Stage(name, step, settings))

    def serve(task: Any, ticket: dict[str, Any]) -> dict[str, Any]:
        stage().handle(task, msgspec.convert(ticket, Flight))
        return ticket

    app.task(serve, name=f"rts.{name}", bind=True, max_retries=None, shared=False)
    with Vitals(name, settings, serving=False) as vitals:

        def on_ready(sender: Any, **_: object) -> None:
            sender.timer.call_repeatedly(1, _Watchdog(settings.stage_seconds).__call__)
            vitals.serving = True
            logs.event("started")

        celery.signals.setup_logging.connect(lambda **_: None, weak=False)
        celery.signals.worker_ready.connect(on_ready, weak=False)
        # Celery announces its shutdown on standard output, which would be the log's one line of plain text.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        worker = app.Worker(
            hostname=f"{name}@{socket.gethostname()}",
            queues=[chain.queue_of(name)],
            concurrency=1,
            pool_cls="prefork",
            without_mingle=True,
            without_gossip=True,
            without_heartbeat=True,
            quiet=True,
        )
        worker.start()
    sys.exit(worker.exitcode)
