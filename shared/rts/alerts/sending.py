"""One attempt to deliver the next message of a rule."""

import time
from collections.abc import Callable, Sequence

from rts.alerts import messages
from rts.alerts.network import Network
from rts.alerts.outbox import Message, Outbox
from rts.alerts.receivers import PartlyDeliveredError, Receiver, RejectedError
from rts.alerts.records import Alert, Complaint
from rts.alerts.rules import StoredRule
from rts.alerts.store import Store
from rts.archive.scope import Scope
from rts.bus.lookup import results_at
from rts.casebase.version import Version
from rts.errors import RtsError, UnavailableError
from rts.records import Result
from rts.reports.analysis import with_aspects
from rts.reports.in_memory import MemorySource
from rts.reports.themes import themes_of

# Slack takes one message a second.
CHAT_PAUSE_SECONDS = 1
# How long news of a rise waits for OpenSearch, which has its older posts and the model for its themes.
RISE_WAIT_SECONDS = 120


class Sender:
    """`version` gives the model in service, which finds a rise's themes."""

    def __init__(
        self, store: Store, private_networks: Sequence[Network], version: Callable[[], Version]
    ) -> None:
        self._store, self._networks, self._version = store, private_networks, version
        self._waiting_since: dict[str, float] = {}  # By rule, while OpenSearch fails it

    def send_next(self, rule: StoredRule) -> bool:
        """False if nothing is due. Raises UnavailableError on a failure, once that is recorded."""
        with self._store.changing_outbox(rule) as outbox:
            if not outbox.is_due(rule, time.time()):
                return False
            message = outbox.next_message(rule, time.time())
        alert, failure = None, None
        try:
            if alert := self._compose(rule, message):
                Receiver(rule.to).send(alert, self._networks if rule.remote else None)
        except RtsError as error:
            failure = error
        except Exception as error:  # Its message may quote the URL.
            failure = RtsError(f"sending raised {type(error).__name__}")
        with self._store.changing_outbox(rule) as outbox:
            if outbox.messages:  # Unless the rule was removed meanwhile.
                _record(outbox, alert, failure)
        if failure:
            raise UnavailableError(str(failure))
        if not rule.is_webhook:
            time.sleep(CHAT_PAUSE_SECONDS)
        return True

    def _compose(self, rule: StoredRule, message: Message) -> Alert | None:
        """None if the message is of one post, which has since been forgotten."""
        results: list[Result] = []
        themes: list[Complaint] = []
        try:
            found = results_at(self._store.bus, f"alert {message.id}", message.positions)
            results = [each.result for each in found if each]
            themes = self._complaints(results, message.brand) if message.brand and results else []
            self._waiting_since.pop(rule.id, None)
        except RtsError:
            since = self._waiting_since.setdefault(rule.id, time.monotonic())
            if not message.rise or time.monotonic() < since + RISE_WAIT_SECONDS:
                raise
        if not (results or message.rise or message.count > 1):
            return None
        return messages.compose(rule, message, results, themes)

    def _complaints(self, results: Sequence[Result], brand: str) -> list[Complaint]:
        version = self._version()
        source = MemorySource(with_aspects(results, version))
        themes = themes_of(source, Scope(target=brand), version, quotes=0)
        return [Complaint(theme.theme, theme.documents) for theme in themes]


def _record(outbox: Outbox, alert: Alert | None, failure: RtsError | None) -> None:
    if failure and not isinstance(failure, PartlyDeliveredError):
        outbox.failed(str(failure), time.time(), rejected=isinstance(failure, RejectedError))
    elif alert:
        outbox.delivered(alert.count if alert.rise else len(alert.posts), str(failure) if failure else None)
    else:
        outbox.drop()
