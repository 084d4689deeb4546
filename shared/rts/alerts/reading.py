"""Applying the rules to results: each is counted once, and ends in an outbox or a brand's detector."""

import hashlib
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import msgspec

from rts.alerts.detector import DAY_SECONDS, LONGEST_BASELINE_DAYS
from rts.alerts.outbox import LISTED_IN_ONE, Outbox
from rts.alerts.rules import StoredRule
from rts.alerts.store import BRAND_PREFIX, HAS_HISTORY, OUTBOX, Brand, Store
from rts.archive.dates import dating
from rts.archive.entries import Stored, target_key
from rts.bus import alerts, subscriptions
from rts.bus.alerts import Field
from rts.bus.lookup import results_at
from rts.records import Result, Target

READ_AT_ONCE = 1_000
MAX_BRANDS = 2_000
# Two people may each write "Terrible service". A text of this length is a copy, wherever it appears.
COPY_CHARACTERS = 80
# Old posts teach a brand's baseline only until it has this many new ones. A later backfill would skew it.
TAUGHT_UNTIL_MENTIONS = 200


class _Match(NamedTuple):
    """A result that a rule admits. A rule on rises has one of these for each brand that it counts for."""

    rule: StoredRule
    target: Target | None
    fingerprint: bytes
    position: int
    scored: float
    published: float

    @property
    def age(self) -> float:
        return self.scored - self.published


def read_on(store: Store, rules: Sequence[StoredRule], newest: int) -> bool:
    """Apply the rules to the next results, and say whether more wait.

    It stops at the position `newest`, taken before the rules were read, since a later result may have a rule
    that is not among them.
    """
    after = max(alerts.position(store.bus), min(rule.after for rule in rules))
    if after >= newest:
        return False
    _, kept = subscriptions.next_unnamed(store.bus, after, READ_AT_ONCE)
    last = min(max(kept.start, kept.stop) - 1, newest)
    found = results_at(store.bus, store.presence.name, range(kept.start, last + 1))
    matches = [
        match
        for each in filter(None, found)
        for match in _matches(rules, each.result, each.position, each.time)
        if each.position > match.rule.after
    ]
    with store.lock:
        state = _State(store, rules, matches)
        for rule in rules:
            read = sum(bool(each and each.position > rule.after) for each in found)
            if missed := max(last - max(after, rule.after), 0) - read:
                state.outbox(rule).totals.missed += missed
        for match in matches:
            state.take(match)
        store.save(state.changed, state.fingerprints, last)
    return last < newest


def learn_history(store: Store, rule: StoredRule, history: Iterable[Stored]) -> None:
    """Count what the archive held before the rule toward its baselines. None of it raises an alarm."""
    matches = [match for each in history for match in _matches([rule], each.result, 0, each.scored)]
    with store.lock:
        state = _State(store, [rule], matches)
        for match in matches:
            if match.target and state.is_new(match) and (brand := state.brand(rule, match.target)):
                brand.detector.usual.count(match.target.label == "negative", match.published)
        store.save(state.changed | {(rule.id, HAS_HISTORY): True}, state.fingerprints)


def _matches(rules: Iterable[StoredRule], result: Result, position: int, scored: float) -> Iterator[_Match]:
    if not (admitting := [rule for rule in rules if rule.admits(result)]):
        return
    text = " ".join(result.text.casefold().split())
    wording = _digest(text)
    post = _digest(wording, result.url or result.id, result.published)
    published, dated = dating(result.published, scored)
    if dated == "day":
        published += DAY_SECONDS - 1  # A post with no time of day is taken to be as new as it can be.
    times = (position, scored, min(published, scored))
    for rule in admitting:
        if not rule.rise:
            yield _Match(rule, None, _digest(rule.id, post), *times)
            continue
        mention = wording if len(text) >= COPY_CHARACTERS else post
        for target in rule.brands(result):
            yield _Match(rule, target, _digest(rule.id, target_key(target.name), mention), *times)


def _digest(*values: object) -> bytes:
    return hashlib.blake2b(msgspec.msgpack.encode(values), digest_size=10).digest()


def _brand_field(rule: StoredRule, target: Target) -> Field:
    return rule.id, BRAND_PREFIX + target_key(target.name)


class _State:
    """The stored state that some matches touch. What is asked for is taken to have `changed`."""

    def __init__(self, store: Store, rules: Sequence[StoredRule], matches: Sequence[_Match]) -> None:
        self.changed: dict[Field, object] = {}
        self.fingerprints = {match.fingerprint for match in matches}
        self._seen = alerts.known(store.bus, list(self.fingerprints))
        self._outboxes = store.load([(rule.id, OUTBOX) for rule in rules], Outbox)
        brands = {_brand_field(match.rule, match.target) for match in matches if match.target}
        self._brands = store.load(list(brands), Brand)
        with_new_brands = {id for id, _ in brands - self._brands.keys()}
        self._room = {id: MAX_BRANDS - alerts.count_fields(store.bus, id) for id in with_new_brands}

    def outbox(self, rule: StoredRule) -> Outbox:
        if (field := (rule.id, OUTBOX)) not in self._outboxes:
            self._outboxes[field] = Outbox()
        self.changed[field] = self._outboxes[field]
        return self._outboxes[field]

    def brand(self, rule: StoredRule, target: Target) -> Brand | None:
        """None if the rule follows too many brands to take on another."""
        if (field := _brand_field(rule, target)) not in self._brands:
            if self._room[rule.id] <= 0:
                return None
            self._room[rule.id] -= 1
            self._brands[field] = Brand(target.name)
        self.changed[field] = self._brands[field]
        return self._brands[field]

    def is_new(self, match: _Match) -> bool:
        is_new = match.fingerprint not in self._seen
        self._seen.add(match.fingerprint)
        return is_new

    def take(self, match: _Match) -> None:
        rule, outbox = match.rule, self.outbox(match.rule)
        outbox.totals.matched += 1
        if not self.is_new(match):
            outbox.totals.repeats += 1
            return
        is_old = bool(rule.max_age and match.age > rule.max_age)
        outbox.totals.too_old += is_old
        if match.target:
            self._observe(match, match.target, is_old)
        elif not is_old:
            outbox.add_match(match.position, time.time())

    def _observe(self, match: _Match, target: Target, is_old: bool) -> None:
        negative, outbox = target.label == "negative", self.outbox(match.rule)
        if (brand := self.brand(match.rule, target)) is None:
            outbox.totals.missed += 1
        elif not is_old:
            brand.live += 1
            if negative:
                brand.negatives = [*brand.negatives[1 - LISTED_IN_ONE :], match.position]
            if rise := brand.detector.observe(negative, match.scored):
                outbox.add_rise(brand.name, rise, brand.negatives[-rise.negative :], match.scored)
        elif brand.live < TAUGHT_UNTIL_MENTIONS and match.age < LONGEST_BASELINE_DAYS * DAY_SECONDS:
            brand.detector.usual.count(negative, match.published)
