"""Groups the wordings of aspects by what they mean.

Wordings are taken commonest first. Each joins an earlier group, by its spelling, by a part of it or by its
vector, or else starts one. A vector is compared only with each group's first wording, so groups do not drift.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping

import numpy as np

from rts.arrays import Array

Embed = Callable[[list[str]], Array]

_SYNONYM = 0.6  # The cosine from which two wordings mean the same
# The share of a word's uses that follow "this", from which it is the subject. In reviews of hotels "this
# hotel" is common, and "this breakfast" is not. A synonym of the subject, as "flight" is of "airline", needs
# less, but some: "food" is as near to "restaurant".
_SUBJECT_SHARE, _SYNONYM_SHARE = 0.12, 0.02

_DEMONSTRATIVES = frozenset({"this", "these"})
_FILLERS = _DEMONSTRATIVES | {"the", "a", "an", "my", "our", "their", "its", "of", "and", "overall"}
# These name a side of something else: "sound quality" is about the sound.
_FACETS = frozenset(
    {"quality", "life", "level", "process", "experience", "issue", "problem", "area", "system"}
    | {"handling", "policy", "situation"}
)
# These stand for the subject, whatever that is. They are too vague to have synonyms.
_ANY_SUBJECT = frozenset(
    {"", "it", "they", "one", "thing", "everything", "stuff", "product", "item", "purchase", "buy"}
    | {"company", "brand", "place", "experience", "work", "worked"}
)
_SEPARATOR = re.compile(r"['’]s\b|[\s_/-]+")
_PLURAL = re.compile(r"(?<=[^aeiou])ies$|(?<=ss|ch|sh)es$|(?<=x)es$|(?<=\w\w[^su])s$")


class Grouping:
    """A group is known by its first wording. `subjects` are those for the thing reviewed as a whole."""

    def __init__(self, embed: Embed) -> None:
        self.groups: dict[str, str] = {}  # For each wording
        self.subjects: set[str] = set()
        self._embed = embed
        self._by_spelling: dict[str, str] = {}
        self._leaders: list[str] = []
        self._vectors = embed([])  # A row for each leader, and room for more

    def add(self, documents: Mapping[str, int]) -> None:
        """Place the wordings that are new. `documents` says how common each is."""
        words = {key: _words(key) for key in documents if key not in self.groups}
        spellings = {key: "".join(its) for key, its in words.items()}
        uses, pointed_at = Counter[str](), Counter[str]()
        for key, spelling in spellings.items():
            uses[spelling] += documents[key]
            pointed_at[spelling] += documents[key] * (name_of(key) != key)
        subjects = {each for each in uses if _is_subject(each, pointed_at[each], uses[each])}

        def rank(key: str) -> tuple[bool, int, int, str]:
            return spellings[key] not in subjects, -uses[spellings[key]], -documents[key], key

        keys = sorted(words, key=rank)
        vectors = self._embed([" ".join(words[key]) for key in keys])
        self._vectors = np.concatenate([self._vectors[: len(self._leaders)], np.zeros_like(vectors)])
        for key, vector in zip(keys, vectors, strict=True):
            spelling = spellings[key]
            may_be_subject = pointed_at[spelling] >= _SYNONYM_SHARE * uses[spelling]
            group = self._by_part(words[key]) or self._by_vector(vector, may_be_subject)
            if group is None:
                group, self._vectors[len(self._leaders)] = key, vector * (spelling not in _ANY_SUBJECT)
                self._leaders.append(key)
                if spelling in subjects:
                    self.subjects.add(key)
            self.groups[key] = self._by_spelling.setdefault(spelling, group)

    def _by_part(self, words: list[str]) -> str | None:
        """The last word says what a thing is: a "beach hotel" is the subject, but a "hotel bar" is not."""
        for part, is_last in _parts(words):
            if (group := self._by_spelling.get(part)) and (is_last or group not in self.subjects):
                return group
        return None

    def _by_vector(self, vector: Array, may_be_subject: bool) -> str | None:
        cosines = self._vectors[: len(self._leaders)] @ vector
        near = sorted((cosines >= _SYNONYM).nonzero()[0].tolist(), key=lambda number: -cosines[number])
        leaders = (self._leaders[number] for number in near)
        return next((leader for leader in leaders if may_be_subject or leader not in self.subjects), None)


def name_of(key: str) -> str:
    """A wording without its "this"."""
    first, _, rest = key.partition(" ")
    return rest if rest and first in _DEMONSTRATIVES else key


def _is_subject(spelling: str, pointed_at: int, uses: int) -> bool:
    """A standard deviation is taken off the count, so that a stray "this" or two decide nothing."""
    return spelling in _ANY_SUBJECT or pointed_at - math.sqrt(pointed_at) >= _SUBJECT_SHARE * uses


def _words(key: str) -> list[str]:
    """In the singular, and without those that do not change what the wording is about."""
    written = [word for word in _SEPARATOR.split(key) if word and word not in _FILLERS]
    words = [_PLURAL.sub(lambda ending: "y" if ending[0] == "ies" else "", word) for word in written]
    return [word for word in words if word not in _FACETS] or words


def _parts(words: list[str]) -> Iterator[tuple[str, bool]]:
    """Each run of the words, joined, and whether it ends with the last one. Those that do come first."""
    for end in range(len(words), 0, -1):
        for start in range(end):
            yield "".join(words[start:end]), end == len(words)
