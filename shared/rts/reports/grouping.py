"""Groups the wordings of aspects by what they mean.

Wordings are taken commonest first. Each joins an earlier group, by its spelling, by a word of it or by its
vector, or else starts one. Since it is only ever compared with a group's first wording, groups do not drift.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping

import numpy as np

from rts.arrays import Array

Embed = Callable[[list[str]], Array]

_SAME_MEANING = 0.68  # The cosine from which two words are taken for synonyms
# In reviews of hotels "this hotel" is common, and "this breakfast" is not.
_SUBJECT_SHARE, _SUBJECT_DOCUMENTS = 0.12, 2

_DEMONSTRATIVES = frozenset({"this", "these"})
_FILLERS = _DEMONSTRATIVES | {"the", "a", "an", "my", "our", "their", "its", "of", "and", "overall"}
# These name a side of something else: "sound quality" is about the sound.
_FACETS = frozenset({"quality", "life", "level", "process", "procedure", "experience", "issue", "problem"})
# These stand for the whole subject, whatever that is.
_GENERAL = frozenset(
    {"", "it", "they", "one", "thing", "everything", "product", "item", "purchase", "company", "brand"}
    | {"experience", "place", "stuff", "overall"}
)
_SEPARATOR = re.compile(r"['’]s\b|[\s_/-]+")
_PLURAL = re.compile(r"(?<=[^aeiou])ies$|(?<=ss|ch|sh)es$|(?<=x)es$|(?<=\w\w[^su])s$")


class Grouping:
    """`documents` gives the number of documents for each wording."""

    def __init__(self, documents: Mapping[str, int], embed: Embed) -> None:
        self._embed = embed
        self._groups: dict[str, str] = {}  # For each wording, its group's first wording
        self._spellings: dict[str, str] = {}  # The same for each spelling that a group is known by
        self._leaders: list[str] = []
        self._vectors = embed([])  # One row for each of the leaders
        self._documents: Counter[str] = Counter()
        self._pointed_at: Counter[str] = Counter()
        self.add(documents)

    def add(self, documents: Mapping[str, int]) -> None:
        """Place further wordings. Those that are known stay where they are."""
        new = {key: words_of(key) for key in documents if key not in self._groups}
        by_spelling: Counter[str] = Counter()
        for key, words in new.items():
            by_spelling["".join(words)] += documents[key]
        keys = sorted(new, key=lambda key: (-by_spelling["".join(new[key])], -documents[key], key))
        vectors = self._embed([" ".join(new[key]) for key in keys])
        self._vectors = np.concatenate([self._vectors[: len(self._leaders)], np.zeros_like(vectors)])
        for key, vector in zip(keys, vectors, strict=True):
            group = self._groups[key] = self._place(key, new[key], vector)
            self._documents[group] += documents[key]
            self._pointed_at[group] += documents[key] * (key.split()[0] in _DEMONSTRATIVES)

    def group_of(self, key: str) -> str:
        return self._groups[key]

    def is_general(self, group: str) -> bool:
        """Whether a group stands for the subject itself, and not for something about it."""
        least = max(_SUBJECT_SHARE * self._documents[group], _SUBJECT_DOCUMENTS)
        return "".join(words_of(group)) in _GENERAL or self._pointed_at[group] >= least

    def _place(self, key: str, words: list[str], vector: Array) -> str:
        group = next((self._spellings[part] for part in _parts(words) if part in self._spellings), None)
        if group is None and self._leaders:
            cosines = self._vectors[: len(self._leaders)] @ vector
            group = self._leaders[cosines.argmax()] if cosines.max() >= _SAME_MEANING else None
        if group is None:
            group = key
            self._vectors[len(self._leaders)] = vector
            self._leaders.append(key)
        return self._spellings.setdefault("".join(words), group)


def words_of(key: str) -> list[str]:
    """Its words in the singular, without those that do not change what it is about."""
    written = [word for word in _SEPARATOR.split(key) if word and word not in _FILLERS]
    words = [_PLURAL.sub(lambda ending: "y" if ending[0] == "ies" else "", word) for word in written]
    return [word for word in words if word not in _FACETS] or words


def name_of(key: str) -> str:
    first, _, rest = key.partition(" ")
    return rest if rest and first in _DEMONSTRATIVES else key


def _parts(words: list[str]) -> Iterator[str]:
    """Runs of the words, joined. The last word says what a thing is, so runs that end there come first."""
    yield "".join(words)
    for end in range(len(words), 0, -1):
        for start in range(end):
            yield "".join(words[start:end])
