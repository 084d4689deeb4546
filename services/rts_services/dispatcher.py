"""Feeds the chain from the intake, and sends again whatever the chain loses. Any number may run."""

import logging
import signal
import threading
import time
from collections import deque

from rts import wire
from rts.batch import Batch
from rts.bus import flights, roster
from rts.bus.flights import Taken
from rts.bus.lists import Lists
from rts.errors import InputError, UnavailableError
from rts.records import Document, Profile
from rts.settings import Settings
from rts_services import logs
from rts_services.pipeline import chain
from rts_services.pipeline.entries import document_of
from rts_services.pipeline.parcels import Parcel, Parcels
from rts_services.vitals import Vitals, connect

POLL_SECONDS = 0.05
SWEEP_SECONDS = 0.5
# Between two stages a batch is briefly in no queue and no worker. It is lost if it stays so for this long.
ADRIFT_SECONDS = 3
RATE_SECONDS = 10
HUNG_SECONDS = 60
SPARE_FLIGHTS = 3


class Dispatcher:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._bus = connect(settings)
        self._app = chain.application(settings)
        self._parcels = Parcels(settings.url("broker"))
        self._lists = Lists(self._bus, settings)
        self._most_flights = len(roster.STAGES) + SPARE_FLIGHTS
        self._adrift: dict[tuple[str, str], float] = {}
        self._totals: deque[tuple[float, int, int]] = deque(maxlen=round(RATE_SECONDS / SWEEP_SECONDS))
        self._pulled = 0.0
        self._bus.set("budget", settings.redis_memory_mb * 2**20)
        self._bus.set("repeat_seconds", settings.repeat_seconds)
        with self._bus.redis() as client:
            if not client.info("persistence").get("aof_enabled", True):
                logs.event("Redis has appendonly off: a restart would lose documents", logging.WARNING)

    def admit(self) -> None:
        """Send one batch of whatever is waiting, or wait a moment for something to send."""
        if time.monotonic() > self._pulled + POLL_SECONDS:
            self._lists.pull()
            self._pulled = time.monotonic()
        taken = flights.take(
            self._bus, most_flights=self._most_flights, most_documents=self._settings.batch_documents
        )
        if isinstance(taken, Taken):
            self._send(taken)
        elif taken == "empty":
            flights.wait(self._bus, POLL_SECONDS)
        else:
            time.sleep(0.02 if taken == "busy" else 0.2)

    def sweep(self) -> roster.Report:
        """Drive failed and lost batches again, and take stock."""
        in_flight = flights.in_flight(self._bus)
        places, loads = self._parcels.survey(in_flight)
        now, adrift = time.monotonic(), {}
        for flight, (state, stage) in zip(in_flight, places, strict=True):
            since = now
            if state == "adrift":
                since = adrift[flight.drive, stage] = self._adrift.get((flight.drive, stage), now)
            if state == "failed" or now - since > ADRIFT_SECONDS:
                again = flights.redrive(self._bus, flight, failed=state == "failed")
                self._parcels.discard(flight)
                for taken in again:
                    self._send(taken)
                if again:
                    logs.event("driven again", entry=flight.first, state=state, stage=stage, parts=len(again))
        self._adrift = adrift
        workers = sum(member.role in roster.STAGES for member in roster.members(self._bus))
        self._most_flights = max(workers, len(roster.STAGES)) + SPARE_FLIGHTS
        accept_rate, score_rate = self._rates(now)
        return roster.Report(
            stages=loads, in_lists=self._lists.waiting, accept_rate=accept_rate, score_rate=score_rate
        )

    def _rates(self, now: float) -> tuple[float, float]:
        accepted, scored = (int(self._bus.get(total) or 0) for total in ("accepted", "scored"))
        self._totals.append((now, accepted, scored))
        then, was_accepted, was_scored = self._totals[0]
        seconds = max(now - then, SWEEP_SECONDS)
        return round((accepted - was_accepted) / seconds, 1), round((scored - was_scored) / seconds, 1)

    def _send(self, taken: Taken) -> None:
        flight = taken.flight
        by_profile: dict[Profile, dict[str, Document]] = {}
        refused = {}
        for entry in taken.entries:
            try:
                document = document_of(entry)
            except Exception as error:  # One entry must never stop the line.
                refused[entry.id] = str(error) if isinstance(error, InputError) else repr(error)
            else:
                by_profile.setdefault(document.profile or "rts", {})[entry.id] = document
        if refused:
            flights.bury(self._bus, flight, "dispatcher", refused)
            logs.event("dead letters", logging.WARNING, entry=next(iter(refused)), count=len(refused))
        if by_profile:
            entries = [entry for documents in by_profile.values() for entry in documents]
            batches = [
                Batch(version=flight.version, profile=profile, documents=list(documents.values()))
                for profile, documents in by_profile.items()
            ]
            self._parcels.put(flight, wire.encode(Parcel(entries, batches)))
            chain.send(self._app, flight, self._settings)


def main(settings: Settings) -> None:
    dispatcher, trouble, stopping = Dispatcher(settings), logs.Trouble(), threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopping.set())
    swept, turned = 0.0, time.monotonic()
    with Vitals("dispatcher", settings) as vitals:
        vitals.alive = lambda: time.monotonic() < turned + HUNG_SECONDS
        logs.event("started")
        while not stopping.is_set():
            turned = time.monotonic()
            try:
                if turned > swept + SWEEP_SECONDS:
                    vitals.report = dispatcher.sweep()
                    swept = time.monotonic()
                dispatcher.admit()
                trouble.end()
            except UnavailableError as error:
                trouble.begin(error)
                vitals.report = roster.Report(trouble=trouble.cause)
                time.sleep(SWEEP_SECONDS)
