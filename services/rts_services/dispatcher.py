"""Feeds the chain from the intake, and sends again whatever the chain loses. Any number may run."""

import logging
import math
import signal
import threading
import time
from collections import deque

import msgspec

from rts import wire
from rts.batch import Batch
from rts.bus import leases, registry, subscriptions
from rts.bus.broker import Broker
from rts.bus.intake import Entry
from rts.bus.leases import Lease, Waiting
from rts.bus.lists import Lists
from rts.bus.watched import StoredList
from rts.entries import document_of
from rts.errors import InputError, RtsError, UnavailableError
from rts.records import Document, ProfileName, Watched
from rts.settings import Settings
from rts.watchlist import WatchList
from rts_services import logs
from rts_services.health import Monitor, connect
from rts_services.pipeline import chain, cost, memory
from rts_services.pipeline.chain import Payload

POLL_SECONDS = 0.05
SWEEP_SECONDS = 0.5
# Between two stages a batch is briefly in no queue and no worker. It is lost if it stays so for this long.
UNCLAIMED_SECONDS = 3
RATE_SECONDS = 10
HUNG_SECONDS = 60
SPARE_LEASES = 3

# By entry id: its document with the encoder's seconds for it, or why it is none.
Parsed = dict[str, tuple[Document, float] | str]


def _parse(entries: list[Entry], watched: tuple[Watched, ...], most_seconds: float = math.inf) -> Parsed:
    """Stops once the documents so far may cost the encoder `most_seconds`."""
    parsed: Parsed = {}
    for entry in entries:
        try:
            document = document_of(entry)
            parsed[entry.id] = document, (seconds := cost.encoder_seconds(document, watched))
            most_seconds -= seconds
        except Exception as error:  # One entry must never stop the others.
            parsed[entry.id] = str(error) if isinstance(error, InputError) else repr(error)
        if most_seconds <= 0:
            break
    return parsed


class Dispatcher:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._bus = connect(settings)
        self._app = chain.application(settings)
        self._broker = Broker(settings.url("broker"))
        self._lists = Lists(self._bus, settings)
        self._watch_list, self._watch_trouble = WatchList(settings), logs.Trouble()
        self._most_leases = len(registry.STAGES) + SPARE_LEASES
        self._unclaimed: dict[tuple[str, str], float] = {}
        self._totals: deque[tuple[float, int, int]] = deque(maxlen=round(RATE_SECONDS / SWEEP_SECONDS))
        self._pulled = 0.0
        self._bus.configure(settings)
        if not self._bus.durable:
            logs.event("Redis has appendonly off: a restart would lose documents", logging.WARNING)

    def admit(self) -> None:
        """Send one batch of whatever is waiting, or wait a moment for something to send."""
        if time.monotonic() > self._pulled + POLL_SECONDS:
            self._lists.pull()
            self._pulled = time.monotonic()
        waiting = leases.peek(
            self._bus, most_leases=self._most_leases, most_documents=self._settings.batch_documents
        )
        if isinstance(waiting, Waiting):
            parsed = _parse(waiting.entries, self._watched(), cost.BATCH_ENCODER_SECONDS)
            if lease := leases.acquire(self._bus, waiting, len(parsed)):
                self._send(lease, parsed)
        elif waiting == "empty":
            leases.wait(self._bus, POLL_SECONDS)
        elif waiting != "results full" or not subscriptions.skip_unwanted(self._bus):
            time.sleep(0.02 if waiting == "busy" else 0.2)

    def sweep(self) -> registry.Report:
        """Requeue failed and lost batches, and measure the load."""
        active, watched = leases.active(self._bus), self._watched()
        places, loads = self._broker.survey(active)
        now, unclaimed = time.monotonic(), {}
        for lease, (state, stage) in zip(active, places, strict=True):
            since = now
            if state == "unclaimed":
                since = unclaimed[lease.attempt, stage] = self._unclaimed.get((lease.attempt, stage), now)
            if state == "failed" or now - since > UNCLAIMED_SECONDS:
                again = leases.requeue(self._bus, lease, failed=state == "failed")
                self._broker.discard(lease)
                for leased in again:
                    self._send(leased.lease, _parse(leased.entries, watched))
                if again:
                    logs.event("requeued", entry=lease.first, state=state, stage=stage, parts=len(again))
        self._unclaimed = unclaimed
        workers = sum(member.role in registry.STAGES for member in registry.members(self._bus))
        self._most_leases = max(workers, len(registry.STAGES)) + SPARE_LEASES
        accept_rate, score_rate = self._rates(now)
        return registry.Report(
            stages=loads, in_lists=self._lists.waiting, accept_rate=accept_rate, score_rate=score_rate
        )

    def _watched(self) -> tuple[Watched, ...]:
        """Reading the list also joins it with the home's copy, so tokenizers find every change in Redis."""
        try:
            names = self._watch_list.read()
        except (RtsError, OSError) as error:  # A copy that cannot be read or written must not stop the queue.
            self._watch_trouble.begin(error)
            return StoredList(self._bus).read().names
        self._watch_trouble.end()
        return names

    def _rates(self, now: float) -> tuple[float, float]:
        totals = self._bus.state()
        self._totals.append((now, totals.accepted, totals.scored))
        then, accepted, scored = self._totals[0]
        seconds = max(now - then, SWEEP_SECONDS)
        return round((totals.accepted - accepted) / seconds, 1), round((totals.scored - scored) / seconds, 1)

    def _send(self, lease: Lease, parsed: Parsed) -> None:
        by_profile: dict[ProfileName, dict[str, Document]] = {}
        refused, seconds = {}, 0.0
        for entry, found in parsed.items():
            if isinstance(found, str):
                refused[entry] = found
            else:
                document, its_seconds = found
                by_profile.setdefault(document.profile or "rts", {})[entry] = document
                seconds += its_seconds
        if refused:
            leases.dead_letter(self._bus, lease, "dispatcher", refused)
            logs.event("dead letters", logging.WARNING, entry=next(iter(refused)), count=len(refused))
        if by_profile:
            entries = [entry for documents in by_profile.values() for entry in documents]
            batches = [
                Batch(version=lease.version, profile=profile, documents=list(documents.values()))
                for profile, documents in by_profile.items()
            ]
            self._broker.put(lease, wire.encode(Payload(entries, batches)))
            chain.send(self._app, msgspec.structs.replace(lease, encoder_seconds=seconds), self._settings)


def main(settings: Settings) -> None:
    memory.keep_freed_memory()
    dispatcher, stopping = Dispatcher(settings), threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopping.set())
    swept, looped = 0.0, time.monotonic()
    with Monitor("dispatcher", settings) as monitor:
        monitor.alive = lambda: time.monotonic() < looped + HUNG_SECONDS
        logs.event("started")
        while not stopping.is_set():
            looped = time.monotonic()
            try:
                if looped > swept + SWEEP_SECONDS:
                    monitor.report = dispatcher.sweep()
                    swept = time.monotonic()
                dispatcher.admit()
                monitor.trouble.end()
            except UnavailableError as error:
                monitor.trouble.begin(error)
                monitor.report = None
                time.sleep(SWEEP_SECONDS)
