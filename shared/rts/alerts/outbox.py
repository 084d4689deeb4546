"""What a rule has yet to send, and when to send it.

It holds results' positions, never their text, so a document that is forgotten is gone from here too.
"""

import secrets

import msgspec

from rts.alerts.detector import Rise
from rts.alerts.rules import StoredRule

# Matches go singly, up to this many at once and then one a minute. Any more are a flood.
BURST, REFILL_SECONDS = 20, 60
# The time between a flood's digests doubles from the first of these to the second.
FLOOD_SECONDS = (10, 900)
# Matches beyond these are counted in a digest, and not listed.
MAX_LISTED, LISTED_IN_ONE = 1_000, 100
MAX_MESSAGES = 100
RETRY_SECONDS = (2, 900)
GIVE_UP_SECONDS = 86_400
# A receiver that rejects a message as malformed or too large gets this many tries of it.
REJECTED_ATTEMPTS = 5


class Message(msgspec.Struct, kw_only=True):
    """`count` matches, or one rise of a `brand`, and the posts to show. Each attempt has the same `id`."""

    time: float
    count: int = 1
    positions: list[int]
    brand: str | None = None
    rise: Rise | None = None
    id: str = msgspec.field(default_factory=lambda: secrets.token_hex(12))
    rejections: int = 0


class Totals(msgspec.Struct, kw_only=True):
    """Since the rule was added.

    `matched` results passed its filters. Of those, `repeats` had been seen and `too_old` were published
    too long ago. `sent`, `dropped` and `unlisted` count matches or rises: delivered, given up, and delivered
    only as part of a digest's count. `missed` results, of any topic, were gone when it reached them.
    """

    matched: int = 0
    repeats: int = 0
    too_old: int = 0
    sent: int = 0
    unlisted: int = 0
    dropped: int = 0
    missed: int = 0


class Outbox(msgspec.Struct, kw_only=True):
    """Matches are gathered until the messages before them have gone, so an outage makes no long queue."""

    totals: Totals = msgspec.field(default_factory=Totals)
    messages: list[Message] = []
    gathered: int = 0
    positions: list[int] = []
    gathering_since: float = 0
    # A token bucket, kept as the time at which it will be full again.
    full_at: float = 0
    flood_seconds: float = 0
    next_digest_at: float = 0
    failure: str | None = None
    failing_since: float | None = None
    retry_at: float = 0
    tried_revision: int = 0

    @property
    def waiting(self) -> int:
        return self.gathered + sum(message.count for message in self.messages)

    def add_match(self, position: int, now: float) -> None:
        if not self.gathered:
            self.gathering_since = now
        self.gathered += 1
        if len(self.positions) < MAX_LISTED:
            self.positions.append(position)

    def add_rise(self, brand: str, rise: Rise, positions: list[int], time: float) -> None:
        self.messages.append(Message(time=time, positions=positions, brand=brand, rise=rise))
        if len(self.messages) > MAX_MESSAGES:
            self.totals.dropped += self.messages.pop(1).count  # The first may be on its way.

    def is_due(self, rule: StoredRule, now: float) -> bool:
        if self.messages:
            return now >= self.retry_at or rule.revision > self.tried_revision
        if not self.gathered:
            return False
        if rule.digest:
            return now >= self.gathering_since + rule.digest
        return self.gathered <= self._tokens(now) or now >= self.next_digest_at

    def next_message(self, rule: StoredRule, now: float) -> Message:
        """Call when it is due. To a webhook, a long digest is several messages, so that more is listed."""
        self.tried_revision = rule.revision
        if self.messages:
            return self.messages[0]
        if now >= self.full_at:
            self.flood_seconds = 0
        if not rule.digest and self.gathered <= self._tokens(now):
            self.messages = [Message(time=now, positions=[position]) for position in self.positions]
            self.full_at = max(self.full_at, now) + self.gathered * REFILL_SECONDS
        else:
            starts = range(0, len(self.positions) if rule.is_webhook else 1, LISTED_IN_ONE)
            pages = [self.positions[start : start + LISTED_IN_ONE] for start in starts]
            self.messages = [Message(time=now, count=len(page), positions=page) for page in pages]
            self.messages[-1].count += self.gathered - sum(map(len, pages))
            self.full_at = now + BURST * REFILL_SECONDS
            self.flood_seconds = _within(FLOOD_SECONDS, 2 * self.flood_seconds)
            self.next_digest_at = now + self.flood_seconds
        self.gathered, self.positions = 0, []
        return self.messages[0]

    def delivered(self, listed: int, failure: str | None = None) -> None:
        """The first message has gone, with this many posts. A `failure` kept it from some addresses."""
        message = self.messages.pop(0)
        self.totals.sent += message.count
        self.totals.unlisted += max(message.count - listed, 0)
        self.failure, self.failing_since, self.retry_at = failure, None, 0

    def drop(self) -> None:
        self.totals.dropped += self.messages.pop(0).count

    def failed(self, cause: str, now: float, *, rejected: bool = False) -> None:
        """The first message did not go. The wait is a tenth of the outage so far."""
        if self.failing_since is None:
            self.failing_since = now
        self.failure = cause
        self.retry_at = now + _within(RETRY_SECONDS, (now - self.failing_since) / 10)
        self.messages[0].rejections += rejected
        if self.messages[0].rejections >= REJECTED_ATTEMPTS:
            self.drop()
        while self.messages and now - max(self.messages[0].time, self.failing_since) >= GIVE_UP_SECONDS:
            self.drop()

    def _tokens(self, now: float) -> float:
        return BURST - max(self.full_at - now, 0) / REFILL_SECONDS


def _within(bounds: tuple[float, float], value: float) -> float:
    return min(max(value, bounds[0]), bounds[1])
