"""Ending a pool child that has work and does none.

Celery's time limit starts only once the child accepts a task, and the scorer's limit is long, to allow for a
busy machine. A child that is merely slow still uses some CPU, so one that uses none can be ended sooner.
"""

import contextlib
import logging
import signal
import time

import celery.worker.state
import psutil

from rts_services import logs
from rts_services.pipeline.chain import KILL_AFTER_SECONDS

# So that Celery's own soft limit goes first when the two are equal.
MARGIN_SECONDS = 1


class Watchdog:
    def __init__(self, idle_seconds: float) -> None:
        self._idle_seconds = idle_seconds + MARGIN_SECONDS
        self._progress: object = None
        self._since, self._interrupted = 0.0, False

    def check(self) -> None:
        """Call each second. Like Celery, it raises the soft time limit in the child before it kills it."""
        with contextlib.suppress(psutil.NoSuchProcess):
            tasks = {request.id for request in celery.worker.state.reserved_requests}
            children = psutil.Process().children() if tasks else []
            progress = (tasks, [(child.pid, child.cpu_times()[:2]) for child in children])
            if progress != self._progress or not tasks:
                self._progress, self._since, self._interrupted = progress, time.monotonic(), False
            overdue = time.monotonic() - self._since - self._idle_seconds
            for child in children:
                if overdue > KILL_AFTER_SECONDS:
                    logs.event("killing a pool child that does no work", logging.WARNING)
                    child.kill()
                elif overdue > 0 and not self._interrupted:
                    child.send_signal(signal.SIGUSR1)
            self._interrupted = overdue > 0
