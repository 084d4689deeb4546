"""Keeps every result in OpenSearch for RTS_ARCHIVE_DAYS, and serves them to subscribers that are behind."""

import contextlib
import logging
import signal
import threading
import time
from collections.abc import Iterator, Sequence

from rts.archive.compaction import compact_after_forgetting
from rts.archive.index import EXPIRE_AT_ONCE
from rts.archive.positions import Positions
from rts.archive.store import Archive
from rts.archive.upgrade import upgrade
from rts.bus import backfill
from rts.bus.subscriber import Subscriber
from rts.bus.subscriptions import ARCHIVER, Delivery
from rts.casebase.opensearch import connect
from rts.errors import InputError, UnavailableError
from rts.settings import Settings
from rts_services import health, logs

EXPIRE_SECONDS = 60
# A bulk request has a fixed cost, so a trickle of results is gathered for this long.
GATHER_SECONDS = 0.25
BULK_RESULTS = 1_000


class _ArchiveSubscriber(Subscriber):
    """The one subscriber that may use the archiver's name."""

    _reserved_name = None


class Archiver:
    """Results are acknowledged once they are stored, and only then may Redis trim them."""

    def __init__(self, archive: Archive, settings: Settings, trouble: logs.Trouble) -> None:
        self.stop = threading.Event()
        self._archive, self._positions = archive, Positions(archive)
        self._settings, self._trouble = settings, trouble
        self._bus = health.connect(settings)
        self._maintain_at = 0.0
        self._upgrading: Iterator[int] | None = None

    def run(self) -> None:
        """Returns after `stop` is set."""
        (server := threading.Thread(target=self._serve, daemon=True)).start()
        while not self.stop.is_set():
            try:
                # InputError means that the subscription was deleted, and it is made again.
                with self._subscribe() as source, contextlib.suppress(InputError):
                    self._drain(source)
            except UnavailableError as error:
                self._wait_out(error)
        server.join()

    def _subscribe(self) -> Subscriber:
        self._maintain_at = 0
        return _ArchiveSubscriber("#", ARCHIVER, server=self._settings, prefetch=BULK_RESULTS, patience=0)

    def _wait_out(self, error: UnavailableError) -> None:
        self._trouble.begin(error)
        self._maintain_at = 0  # An index may have been deleted.
        self.stop.wait(1)

    def _drain(self, source: Subscriber) -> None:
        deliveries: list[Delivery] = []
        while not self.stop.is_set():
            try:
                if time.monotonic() >= self._maintain_at:
                    self._maintain()
                deliveries = deliveries or source.read(timeout=0 if self._upgrading else 1)
                self._store(deliveries)
                source.ack(deliveries)
                stored, deliveries = len(deliveries), []
                self._upgrade_some()
            except UnavailableError as error:
                self._wait_out(error)
                continue
            self._trouble.end()
            if 0 < stored < BULK_RESULTS and not self._upgrading:
                self.stop.wait(GATHER_SECONDS)

    def _store(self, deliveries: list[Delivery]) -> None:
        for delivery, cause in self._archive.keep(deliveries):
            logs.event("result not searchable", logging.ERROR, position=delivery.position, cause=cause)
        self._positions.record(self._bus.state().namespace, deliveries)

    def _upgrade_some(self) -> None:
        """One batch at a time, so that new results are stored in between."""
        if self._upgrading and (moved := next(self._upgrading, 0)):
            logs.event("upgrading the archive", moved=moved)
        else:
            self._upgrading = None

    def _maintain(self) -> None:
        days, expired = self._settings.archive_days, []
        for index in (self._archive, self._positions, self._archive.forgotten):
            index.create()
            expired.append(index.expire(days))
        self._upgrading = upgrade(self._archive)
        self._compact()
        state = self._bus.state()
        backfill.set_oldest(self._bus, self._positions.oldest(state.namespace, state.trimmed + 1))
        if max(expired) < EXPIRE_AT_ONCE:
            self._maintain_at = time.monotonic() + min(EXPIRE_SECONDS, days * 86_400)

    def _compact(self) -> None:
        """Results are still stored if OpenSearch will not do this."""
        try:
            compact_after_forgetting(self._archive)
        except UnavailableError as error:
            logs.event(
                "cannot erase forgotten documents from disk", logging.WARNING, error=logs.describe(error)
            )

    def _serve(self) -> None:
        def look_up(positions: Sequence[int]) -> backfill.Found:
            return self._positions.look_up(self._bus.state().namespace, positions)

        while not self.stop.is_set():
            try:
                backfill.serve(self._bus, look_up, seconds=1)
            except Exception as error:  # The subscriber asks again.
                if not isinstance(error, UnavailableError):
                    logs.event("cannot serve old results", logging.ERROR, error=logs.describe(error))
                self.stop.wait(1)


def main(settings: Settings) -> None:
    archive = Archive(connect(settings.url("opensearch")))
    with health.Monitor(ARCHIVER, settings) as monitor:
        archiver = Archiver(archive, settings, monitor.trouble)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: archiver.stop.set())
        archiver.run()
