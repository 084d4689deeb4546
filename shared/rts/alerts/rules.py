"""What a user asks to be told, and where."""

import secrets
import time
from collections.abc import Sequence

import msgspec

from rts.alerts.receivers import Receiver
from rts.bus.topics import LABELS, Filter, matches
from rts.errors import InputError
from rts.names import folded_name
from rts.records import Result, Target

FORMAT = 1
RISE_MAX_AGE_SECONDS = 7 * 86_400
LONGEST_DIGEST_SECONDS = 7 * 86_400


class Rule(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Sends the results that pass a subscription's filters `to` a receiver's URL.

    With `digest`, they are gathered for that many seconds. With `rise`, it fires only when the negative share
    of a `target`, or of any brand if none is given, has risen beyond chance. Posts that were published over
    `max_age` seconds before they were scored are passed over; with `rise`, the default is seven days.
    """

    name: str
    to: str
    pattern: str = "#"
    target: str | Sequence[str] | None = None
    target_label: str | Sequence[str] | None = None
    language: str | Sequence[str] | None = None
    min_intensity: float | None = None
    digest: float | None = None
    rise: bool = False
    max_age: float | None = None

    def __repr__(self) -> str:
        return f"Rule({self.name!r})"  # The receiver's URL is a secret.


class StoredRule(msgspec.Struct, frozen=True, kw_only=True):
    """A checked rule, which applies to the results `after` a position. Its state is kept under its `id`.

    `receiver` describes `to` without its secret. If `remote`, the rule came over HTTP, and may not reach
    private addresses. `revision` counts the times that it was added again.
    """

    name: str
    to: str
    receiver: str
    is_webhook: bool
    filter: Filter
    digest: float | None
    rise: bool
    max_age: float | None
    remote: bool
    created: float
    after: int
    id: str = msgspec.field(default_factory=lambda: secrets.token_hex(8))
    revision: int = 0
    format: int = FORMAT

    def __repr__(self) -> str:
        return f"StoredRule({self.name!r})"

    def admits(self, result: Result) -> bool:
        return matches(self.filter.pattern, result.topic) and self.filter.admits(result)

    def brands(self, result: Result) -> list[Target]:
        """The result's verdicts on the rule's targets, or on any name if it has none."""
        wanted = set(map(folded_name, self.filter.targets))
        return [
            target
            for target in result.targets
            if target.label not in ("absent", "unsupported")
            and (not wanted or folded_name(target.name) in wanted)
        ]


def checked(rule: Rule, receiver: Receiver, *, remote: bool, after: int) -> StoredRule:
    if not 0 < len(rule.name) <= 100 or not rule.name.isprintable() or "://" in rule.name:
        raise InputError("a rule's name must be 1 to 100 printable characters, and no URL")
    if rule.digest is not None and not 1 <= rule.digest <= LONGEST_DIGEST_SECONDS:
        raise InputError("a digest must cover from one second to seven days")
    if rule.max_age is not None and not 0 < rule.max_age < float("inf"):
        raise InputError("the greatest age must be above 0")
    if "://" in rule.pattern:
        raise InputError("the pattern is a URL; give the receiver with `--to`")
    wanted = Filter.checked(rule.pattern, rule.target, rule.min_intensity, rule.target_label, rule.language)
    if rule.rise:
        names_a_label = not set(LABELS).isdisjoint(rule.pattern.split("."))
        if names_a_label or rule.target_label or rule.min_intensity or rule.digest:
            raise InputError(
                "a rise is found among all of a brand's mentions, so it takes no label, intensity or digest"
            )
    return StoredRule(
        name=rule.name,
        to=receiver.url,
        receiver=str(receiver),
        is_webhook=receiver.kind == "webhook",
        filter=wanted,
        digest=rule.digest,
        rise=rule.rise,
        max_age=rule.max_age or (RISE_MAX_AGE_SECONDS if rule.rise else None),
        remote=remote,
        created=time.time(),
        after=after,
    )
