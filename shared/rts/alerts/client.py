"""Adding, listing, testing and removing rules."""

import secrets
from collections.abc import Sequence
from typing import Literal, Self

import msgspec

from rts.alerts import messages, network, rules, store
from rts.alerts.outbox import Outbox, Totals
from rts.alerts.receivers import Receiver
from rts.alerts.rules import Rule, StoredRule
from rts.bus import alerts, registry
from rts.bus.connection import Bus
from rts.errors import InputError
from rts.names import folded_name
from rts.settings import Settings
from rts.watchlist import WatchList, watched_as

MAX_RULES = 200
ALERTER = "alerter"


class UnknownRuleError(InputError):
    def __init__(self) -> None:
        super().__init__("there is no rule of that name; `rts alert list` shows them")


class BrandState(msgspec.Struct, frozen=True):
    """The counts are those of its baseline. It is `rising` from an alarm until the episode ends."""

    name: str
    mentions: int
    negative: int
    rising: bool


class RuleState(Totals, kw_only=True):
    """A rule without its secret. `waiting` matches or rises are not sent yet, and `failure` says why.

    `unwatched` are its targets that the watch list lacks, which only documents that ask for them can match.
    """

    name: str
    kind: Literal["match", "rise"]
    filter: str
    digest: float | None
    max_age: float | None
    receiver: str
    unwatched: list[str]
    waiting: int
    failure: str | None
    brands: list[BrandState]


class Alerts:
    """The rules of one queue. `server` is as for Publisher.

    With `remote`, callers are not trusted with this machine's network: the rules that they add may reach only
    public addresses, and those in RTS_ALERT_NETWORKS.
    """

    def __init__(self, server: Settings | str | None = None, *, remote: bool = False) -> None:
        settings = server if isinstance(server, Settings) else Settings.from_env()
        self._networks = network.parse_networks(settings.alert_networks)
        self._bus, self._remote = Bus(server), remote
        self._watch_list = WatchList(server)

    def add(self, rule: Rule) -> RuleState:
        """It applies to results from now on. Adding it again can change its receiver, digest or `max_age`."""
        receiver = Receiver(rule.to)
        named = msgspec.structs.replace(rule, target=self._names_for(rule.target))
        new = rules.checked(named, receiver, remote=self._remote, after=self._bus.state().scored)
        if self._remote:
            receiver.check_address(self._networks)
        stored = b""
        if old := self._find(rule.name):
            if (old.filter, old.rise) != (new.filter, new.rise):
                raise InputError(
                    f"the rule {rule.name!r} exists, with other filters; choose another name, "
                    "or remove it with `rts alert remove`"
                )
            new = msgspec.structs.replace(
                new, id=old.id, created=old.created, after=old.after, revision=old.revision + 1
            )
            stored = msgspec.json.encode(old)
        encoded = msgspec.json.encode(new)
        outcome = alerts.put(self._bus, new.name, new.id, encoded, replacing=stored, most=MAX_RULES)
        if outcome == "full":
            raise InputError(
                f"there are {MAX_RULES} rules, which is the limit; one rule can cover many brands"
            )
        if outcome == "changed":
            return self.add(rule)
        return next(self._state(*pair) for pair in store.read_rules(self._bus) if pair[0].id == new.id)

    def remove(self, name: str) -> None:
        """What it has not sent, and what it has learned, go with it."""
        if not alerts.remove(self._bus, name):
            raise UnknownRuleError

    def test(self, name: str) -> None:
        """Send a test message now, from this process. Raises UnavailableError if it is not delivered."""
        if (rule := self._find(name)) is None:
            raise UnknownRuleError
        alert = messages.trial(rule, secrets.token_hex(12))
        Receiver(rule.to).send(alert, self._networks if rule.remote else None)

    def is_running(self) -> bool:
        """Whether an alerter runs. Without one, rules wait."""
        return any(member.role == ALERTER for member in registry.members(self._bus))

    def _names_for(self, targets: str | Sequence[str] | None) -> Sequence[str]:
        """An alias stands for its watched name."""
        watched = self._watch_list.read()
        given = [targets] if isinstance(targets, str) else targets or ()
        return [watched_as(target, watched) or target for target in given]

    def _find(self, name: str) -> StoredRule | None:
        return next((rule for rule, _ in store.read_rules(self._bus) if rule.name == name), None)

    def _state(self, rule: StoredRule, outbox: Outbox) -> RuleState:
        watched = {folded_name(each.name) for each in self._watch_list.read()}
        brands = [
            BrandState(
                brand.name,
                brand.detector.usual.mentions,
                sum(day.negative for day in brand.detector.usual.days),
                rising=brand.detector.episode is not None,
            )
            for brand in store.read_brands(self._bus, rule)
        ]
        return RuleState(
            name=rule.name,
            kind="rise" if rule.rise else "match",
            filter=str(rule.filter),
            digest=rule.digest,
            max_age=rule.max_age,
            receiver=rule.receiver,
            unwatched=[name for name in rule.filter.targets if folded_name(name) not in watched],
            waiting=outbox.waiting,
            failure=outbox.failure,
            brands=sorted(brands, key=lambda brand: (not brand.rising, -brand.mentions, brand.name)),
            **msgspec.structs.asdict(outbox.totals),
        )

    def list(self) -> list[RuleState]:
        return [self._state(rule, outbox) for rule, outbox in store.read_rules(self._bus)]

    def close(self) -> None:
        self._watch_list.close()
        self._bus.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
