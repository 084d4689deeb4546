"""Which results a subscription wants."""

import functools

import msgspec

from rts.errors import InputError
from rts.names import folded_name
from rts.records import Result

TOPIC_WORDS = 3


@functools.lru_cache(maxsize=10_000)
def matches(pattern: str, topic: str) -> bool:
    """As in AMQP: between the dots, `*` stands for one word, and `#` for any number, or none."""
    words = topic.split(".")
    reached = {0}
    for part in pattern.split("."):
        if part == "#":
            reached = set(range(min(reached), len(words) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(words) and part in ("*", words[at])}
        if not reached:
            return False
    return len(words) in reached


class Filter(msgspec.Struct, frozen=True, omit_defaults=True):
    """A topic pattern, narrowed to results that mention `target` and reach `min_intensity`, if given."""

    pattern: str = "#"
    target: str | None = None
    min_intensity: float | None = None

    def __post_init__(self) -> None:
        parts = self.pattern.split(".")
        fixed = len(parts) - parts.count("#")
        fits = fixed == TOPIC_WORDS or (fixed < TOPIC_WORDS and "#" in parts)
        words = (part for part in parts if part not in ("*", "#"))
        if not fits or len(self.pattern) > 400 or not all(w and not {"*", "#"} & set(w) for w in words):
            raise InputError(
                f"the pattern {self.pattern[:100]!r} can match no topic; a topic is channel.label.domain, "
                "`*` stands for one whole word and `#` for any number, as in '*.negative.#'"
            )
        if self.min_intensity is not None and not 0 <= self.min_intensity <= 1:
            raise InputError(f"the least intensity must be from 0 to 1, not {self.min_intensity}")

    def admits(self, result: Result) -> bool:
        """The narrowing alone. Match the topic first, which needs no decoding."""
        if self.min_intensity and (result.intensity or 0) < self.min_intensity:
            return False
        if not self.target:
            return True
        name = folded_name(self.target)
        return any(target.spans and target.name.casefold() == name for target in result.targets)

    def __str__(self) -> str:
        target = f", target {self.target!r}" if self.target else ""
        intensity = f", intensity from {self.min_intensity}" if self.min_intensity else ""
        return f"{self.pattern}{target}{intensity}"
