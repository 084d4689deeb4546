"""An ordinary named subscriber that keeps every result in OpenSearch for RTS_ARCHIVE_DAYS."""

import contextlib
import logging
import signal
import threading
import time

from rts.archive.store import EXPIRE_AT_ONCE, SUBSCRIPTION, Archive
from rts.bus.subscriber import Subscriber
from rts.casebase.opensearch import connect
from rts.errors import InputError, UnavailableError
from rts.settings import Settings
from rts_services import logs

EXPIRE_SECONDS = 60
# A bulk request has a fixed cost, so a trickle of results is gathered for this long.
GATHER_SECONDS = 0.25
BULK_RESULTS = 1_000


def main(settings: Settings) -> None:
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    run(Archive(connect(settings.url("opensearch"))), settings, stop)


def run(archive: Archive, settings: Settings, stop: threading.Event) -> None:
    """Results are acknowledged once stored. After any trouble a new subscriber gets the others again."""
    trouble = logs.Trouble()
    while not stop.is_set():
        try:
            with Subscriber("#", SUBSCRIPTION, server=settings, prefetch=BULK_RESULTS, patience=0) as source:
                archive.create()
                with contextlib.suppress(InputError):  # The subscription was deleted: make it again.
                    _drain(source, archive, settings.archive_days, stop, trouble)
        except UnavailableError as error:
            trouble.begin(error)
            stop.wait(1)


def _drain(
    source: Subscriber, archive: Archive, days: float, stop: threading.Event, trouble: logs.Trouble
) -> None:
    expire_at = 0.0
    while not stop.is_set():
        if time.monotonic() >= expire_at and archive.expire(days) < EXPIRE_AT_ONCE:
            expire_at = time.monotonic() + min(EXPIRE_SECONDS, days * 86_400)
        deliveries = source.read(timeout=1)
        for delivery, cause in archive.keep(deliveries):
            logs.event("result not searchable", logging.ERROR, position=delivery.position, cause=cause)
        source.ack(deliveries)
        trouble.end()
        if 0 < len(deliveries) < BULK_RESULTS:
            stop.wait(GATHER_SECONDS)
