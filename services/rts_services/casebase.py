"""Keeps this home's case base in service, and applies the changes that other machines ask for."""

import contextlib
import functools
import signal
import threading
import time
from collections.abc import Callable

from rts.bus import case_changes, status
from rts.bus.case_changes import Change, Outcome
from rts.bus.connection import Bus
from rts.casebase.opensearch import OpenSearchCases, connect
from rts.errors import InputError
from rts.settings import Settings
from rts_services import health, logs
from rts_services.rollout import Rollout

TICK_SECONDS = 0.5
REPAIR_SECONDS = 5


class Keeper:
    """`serving` is the version that it last put into service. `say` is told what it does."""

    def __init__(self, bus: Bus, settings: Settings, say: Callable[[str], None]) -> None:
        self.serving: str | None = None
        self.stop = threading.Event()
        self._bus, self._say = bus, say
        self._rollout = Rollout(bus, settings.url("opensearch"), settings.home)
        self._cases = OpenSearchCases(connect(settings.url("opensearch")))
        self._current = functools.lru_cache(1)(lambda _id: self._rollout.store.current())
        self._retired, self._check_at = False, 0.0

    def switch(self) -> str:
        self.serving, self._retired = self._rollout.switch(), False
        self._check_at = time.monotonic() + REPAIR_SECONDS
        return self.serving

    def run(self, report: Callable[[str | None], None] = lambda _: None) -> None:
        """Returns after `stop` is set. After each round, `report` is told what it waits for, if anything."""
        trouble = None
        while not self.stop.wait(TICK_SECONDS):
            try:
                self._follow_home()
                while not self.stop.is_set() and (change := case_changes.oldest(self._bus)):
                    case_changes.answer(self._bus, change, self._apply(change))
                self._repair()
                self._retired = self._retired or self._rollout.retire()
                trouble = None
            except Exception as error:  # Scoring carries on with the version that it has.
                if trouble != (cause := logs.describe(error)):
                    self._say(f"Cannot check or update the case base yet: {cause}")
                trouble = cause
            report(trouble)
            self.stop.wait(REPAIR_SECONDS if trouble else 0)

    def _follow_home(self) -> str:
        version = self._rollout.store.current_id()
        if version != self.serving:
            version = self.switch()
            self._say(f"Switched to version {version}")
        return version

    def _apply(self, change: Change) -> Outcome | str:
        store, removed = self._rollout.store, 0
        with contextlib.suppress(InputError):  # There are no such cases.
            removed = store.remove(ids=change.remove_ids, texts=change.remove_texts)
        try:
            added = store.add(change.add) if change.add else 0
        except InputError as error:
            return str(error)
        return Outcome(added, removed, self._follow_home())

    def _repair(self) -> None:
        """Install the version again if a server has lost any of it."""
        if time.monotonic() < self._check_at:
            return
        self._check_at, now = time.monotonic() + REPAIR_SECONDS, status.read(self._bus)
        if now.model in (None, self.serving):
            if damaged := self._cases.damaged_indexes(self._current(self.serving)):
                self._say(f"Rebuilding {' and '.join(damaged.values())}, which has lost cases")
            if damaged or now.model is None or any(stage.trouble for stage in now.stages.values()):
                self._rollout.switch()


def main(settings: Settings) -> None:
    """It is ready once the case base is in service."""
    keeper = Keeper(health.connect(settings), settings, logs.event)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: keeper.stop.set())
    with health.Monitor("casebase", settings, serving=False) as monitor:

        def report(trouble: str | None) -> None:
            monitor.serving, monitor.trouble.cause = keeper.serving is not None, trouble

        keeper.run(report)
