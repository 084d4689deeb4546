"""Applies the alert rules to every result, and delivers what they find."""

import functools
import logging
import signal
import threading
import time
from collections.abc import Sequence

from rts.alerts import history, network, reading
from rts.alerts.client import ALERTER
from rts.alerts.rules import StoredRule
from rts.alerts.sending import Sender
from rts.alerts.store import HAS_HISTORY, Store, read_rules
from rts.archive.store import Archive
from rts.bus import subscriptions
from rts.casebase.opensearch import OpenSearchCases, connect
from rts.casebase.version import Version
from rts.errors import UnavailableError
from rts.settings import Settings
from rts_services import health, logs

TICK_SECONDS = 0.5
HISTORY_RETRY_SECONDS = 60
STOP_SECONDS = 5


class Alerter:
    """Each rule delivers on a thread of its own, so a receiver that hangs delays no other."""

    def __init__(self, settings: Settings, trouble: logs.Trouble) -> None:
        self.stop = threading.Event()
        self._settings, self._trouble = settings, trouble
        self._store = Store(health.connect(settings))
        self._archive = Archive(connect(settings.url("opensearch")))
        self._load_version = functools.lru_cache(1)(OpenSearchCases(self._archive.client).load)
        self._sender = Sender(self._store, network.parse_networks(settings.alert_networks), self._version)
        self._deliveries: dict[str, threading.Thread] = {}
        self._history_at = 0.0

    def run(self) -> None:
        """Returns after `stop` is set. Of several alerters one works, and the others stand by."""
        while not self.stop.is_set():
            try:
                is_behind = self._store.lead() and self._step()
                self._trouble.end()
            except UnavailableError as error:
                self._trouble.begin(error)
                is_behind = False
            self.stop.wait(0 if is_behind else TICK_SECONDS)
        deadline = time.monotonic() + STOP_SECONDS
        for thread in self._deliveries.values():
            thread.join(deadline - time.monotonic())
        self._store.presence.close()

    def _step(self) -> bool:
        newest = self._store.bus.state().scored
        rules = read_rules(self._store.bus)
        self._deliveries = {id: thread for id, thread in self._deliveries.items() if thread.is_alive()}
        for rule, outbox in rules:
            if rule.id not in self._deliveries and outbox.is_due(rule, time.time()):
                self._deliveries[rule.id] = threading.Thread(target=self._deliver, args=(rule,), daemon=True)
                self._deliveries[rule.id].start()
        self._learn_history([rule for rule, _ in rules if rule.rise])
        return bool(rules) and reading.read_on(self._store, [rule for rule, _ in rules], newest)

    def _deliver(self, rule: StoredRule) -> None:
        try:
            while not self.stop.is_set() and self._sender.send_next(rule):
                pass
        except UnavailableError as error:
            logs.event("alert not delivered", logging.WARNING, rule=rule.name, cause=str(error))

    def _learn_history(self, rules: Sequence[StoredRule]) -> None:
        """While the archive is away, a rule learns from new mentions alone."""
        learned = self._store.load([(rule.id, HAS_HISTORY) for rule in rules], bool)
        new = [rule for rule in rules if (rule.id, HAS_HISTORY) not in learned]
        if not new or time.monotonic() < self._history_at:
            return
        every = subscriptions.list_all(self._store.bus)
        archived = max((each.passed for each in every if each.name == subscriptions.ARCHIVER), default=-1)
        try:
            for rule in new:
                if archived >= rule.after:
                    reading.learn_history(self._store, rule, history.before(self._archive, rule))
        except UnavailableError as error:
            logs.event("history not read yet", logging.WARNING, cause=logs.describe(error))
            self._history_at = time.monotonic() + HISTORY_RETRY_SECONDS

    def _version(self) -> Version:
        if (version := self._store.bus.state().version) is None:
            raise UnavailableError("no case base is loaded")
        return self._load_version(version, self._settings.home)


def main(settings: Settings) -> None:
    with health.Monitor(ALERTER, settings) as monitor:
        alerter = Alerter(settings, monitor.trouble)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: alerter.stop.set())
        alerter.run()
