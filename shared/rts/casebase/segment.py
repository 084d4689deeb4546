"""A segment is an immutable set of cases: the public or starter ones, or the user's own."""

import msgspec
import numpy as np

from rts.arrays import Array
from rts.models.words import WordCounts
from rts.records import ProfileName


class Lexicon(msgspec.Struct, frozen=True):
    """The sorted keys of the terms in a user's cases, and how much each counts in a query."""

    keys: Array
    weights: Array


class Taught(msgspec.Struct, frozen=True):
    """What is learned from a user's cases."""

    lexicon: Lexicon
    # For each learned profile, float64 (3, cases): what each case adds to the logits of an identical text
    weights: dict[ProfileName, Array]
    # The same shape: each case's logits without teaching, kept because the encoder's are slow to get
    untaught: dict[ProfileName, Array]
    fingerprints: Array  # uint64 (cases,): a hash of each case's text
    words: WordCounts
    stems: WordCounts


class Segment(msgspec.Struct, frozen=True):
    """What a result shows of each case. The postings that find them are stored apart."""

    domain_names: list[str]
    domains: Array
    stars: Array
    offsets: Array  # Into `strings`, where each case has its id, a NUL and its excerpt in UTF-8
    strings: Array
    taught: Taught | None = None


def describe(segments: list[Segment], places: Array, cases: Array) -> list[str]:
    """For cases of the segments at `places`: each one's id and then its excerpt."""
    starts, ends = np.empty((2, len(cases)), np.int64)
    for place, segment in enumerate(segments):
        here = places == place
        starts[here], ends[here] = segment.offsets[cases[here]], segment.offsets[cases[here] + 1]
    strings = [segment.strings.data for segment in segments]
    spans = zip(places.tolist(), starts.tolist(), ends.tolist(), strict=True)
    return (
        b"\0".join([strings[place][start:end] for place, start, end in spans])
        .decode()
        .split("\0")[: 2 * len(cases)]
    )
