"""A segment is an immutable set of cases: the public or starter ones, or the user's own."""

import msgspec

from rts.arrays import Array
from rts.model.words import WordCounts
from rts.records import Profile


class Lexicon(msgspec.Struct, frozen=True):
    """The sorted keys of the terms in a user's cases, and how much each counts in a query."""

    keys: Array
    weights: Array


class Lessons(msgspec.Struct, frozen=True):
    """What a user's cases teach, beyond being found."""

    lexicon: Lexicon
    weights: Array  # Each case's learned weight in the logit
    words: dict[Profile, WordCounts]


class Segment(msgspec.Struct, frozen=True):
    """What a result shows of each case. The postings that find them are stored apart."""

    domain_names: list[str]
    domains: Array
    stars: Array
    offsets: Array  # Into `strings`, where each case has its id, a NUL and its excerpt in UTF-8
    strings: Array
    lessons: Lessons | None = None

    def describe(self, case: int) -> list[str]:
        """A case's id and excerpt."""
        offsets = self.offsets.data
        return str(self.strings.data[offsets[case] : offsets[case + 1]], "utf-8").split("\0", 1)
