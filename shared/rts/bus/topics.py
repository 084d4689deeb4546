"""Which results a subscription wants."""

import difflib
import functools
import itertools
import re
from collections.abc import Sequence
from typing import Self, get_args

import msgspec

from rts.errors import InputError
from rts.names import folded_name, name_of
from rts.records import Label, Result

# Only a target can be absent, so no topic holds that label.
LABELS = tuple(label for label in get_args(Label) if label != "absent")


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


def _can_match(parts: list[str]) -> bool:
    """Channels and domains may be any word, so it is enough to try the words that the pattern holds."""
    words = [part for part in parts if part not in ("*", "#")]
    if len(words) > 3 or not all(word and not {"*", "#"} & set(word) for word in words):
        return False
    topics = itertools.product([*words, "any"], LABELS, [*words, "any"])
    return any(matches(".".join(parts), ".".join(topic)) for topic in topics)


def _check_pattern(pattern: str) -> None:
    parts = pattern.split(".")
    # A word after the first could also be a channel or a domain, unless it is plainly meant for a label.
    for word in parts[1:] if "#" in parts else parts[1:2]:
        if word not in LABELS and (near := difflib.get_close_matches(word.lower(), LABELS, 1, 0.85)):
            raise InputError(
                f"the pattern {pattern[:100]!r} holds {word!r}, which is no label; write {near[0]!r}"
            )
    if len(pattern) > 400 or not _can_match(parts):
        raise InputError(
            f"the pattern {pattern[:100]!r} can match no topic; a topic is channel.label.domain, where the "
            f"label is one of {', '.join(LABELS)}; `*` stands for one whole word and `#` for any number, "
            "as in '*.negative.#'"
        )


def _each(given: str | Sequence[str] | None) -> tuple[str, ...]:
    return tuple(sorted(set(filter(None, [given] if isinstance(given, str) else given or ()))))


class Filter(msgspec.Struct, frozen=True, omit_defaults=True):
    """A topic pattern, narrowed by whichever of the other fields are given.

    A result must mention, or be about, some `target`, with a `target_label` as its verdict on that same one.
    """

    pattern: str = "#"
    target: str | tuple[str, ...] | None = None
    min_intensity: float | None = None
    target_label: tuple[str, ...] = ()
    language: tuple[str, ...] = ()

    @classmethod
    def checked(
        cls,
        pattern: str,
        target: str | Sequence[str] | None = None,
        min_intensity: float | None = None,
        target_label: str | Sequence[str] | None = None,
        language: str | Sequence[str] | None = None,
    ) -> Self:
        """Refuses a filter that could admit nothing. A stored one is not checked, so it always opens."""
        _check_pattern(pattern)
        if min_intensity is not None and not 0 <= min_intensity <= 1:
            raise InputError(f"the least intensity must be from 0 to 1, not {min_intensity}")
        targets, labels = _each(target), _each(target_label)
        languages = _each([code.lower() for code in _each(language)])
        if not all(map(name_of, targets)):
            raise InputError("a target has no name; write `Name`")
        for label in labels:
            if label not in LABELS:
                raise InputError(f"{label[:50]!r} is no target's label; choose from {', '.join(LABELS)}")
        for code in languages:
            if not re.fullmatch("[a-z]{2}", code):
                raise InputError(f"the language {code[:50]!r} must be a two-letter ISO 639-1 code, as in de")
        stored = targets[0] if len(targets) == 1 else targets or None
        return cls(pattern, stored, min_intensity, labels, languages)

    @property
    def targets(self) -> tuple[str, ...]:
        return _each(self.target)

    def admits(self, result: Result) -> bool:
        """The narrowing alone, without the pattern."""
        if self.min_intensity and (result.intensity or 0) < self.min_intensity:
            return False
        if self.language and result.language not in self.language:
            return False
        names = {
            folded_name(target.name)
            for target in result.targets
            if target.counts and (not self.target_label or target.label in self.target_label)
        }
        if self.target:
            return not names.isdisjoint(map(folded_name, self.targets))
        return bool(names) or not self.target_label

    def __str__(self) -> str:
        choices = {
            "target": list(map(repr, self.targets)),
            "target label": self.target_label,
            "language": self.language,
        }
        parts = [f"{what} {' or '.join(values)}" for what, values in choices.items() if values]
        intensity = [f"intensity from {self.min_intensity}"] if self.min_intensity else []
        return ", ".join([self.pattern, *parts, *intensity])
