"""A segment is an immutable set of cases: the public or starter ones, or the user's own."""

from typing import Literal, get_args

import msgspec
import numpy as np

from rts.arrays import Array
from rts.models.words import WordCounts

# What judged a text: the term model alone, or a network with it
Judge = Literal["terms", "student", "encoder", "multilingual"]
JUDGES: tuple[Judge, ...] = get_args(Judge)


class Regression(msgspec.Struct, frozen=True):
    """What the user's cases of one domain add to the three logits of one judge, as a linear model."""

    domain: str
    digest: str  # Of the cases that it was fitted to. It is fitted again only when they change.
    keys: Array  # uint32 (terms,), sorted
    term_weights: Array  # float32 (terms, 3)
    vector_weights: Array  # float64 (dimensions, 3)
    bias: Array  # float64 (3,)
    case_weights: Array  # float64 (its cases,): as in Judged


class Judged(msgspec.Struct, frozen=True):
    """One judge's view of the user's cases."""

    logits: Array  # float64 (3, cases), before teaching; NaN for a case that it does not judge
    regressions: list[Regression]
    # float64 (cases,). A regression equals the sum of its cases' similarities to a text, times these.
    case_weights: Array


class Taught(msgspec.Struct, frozen=True, kw_only=True):
    """What is learned from a user's cases. Arrays run over the cases."""

    fingerprints: Array  # uint64, sorted: of the texts, whatever their capitals and spacing
    by_fingerprint: Array  # The case of each. Of those that share one, the last prevails.
    digests: Array  # uint64: of each case's exact text and target
    targets: list[str]  # Folded; empty where the label is the whole text's
    subject_vectors: Array  # int8 (cases, dimensions)
    encoder_vectors: Array  # int8 (cases, width), kept so that each case is encoded only once
    judged: dict[Judge, Judged]
    words: WordCounts
    stems: WordCounts


class Segment(msgspec.Struct, frozen=True):
    """What a result shows of each case. The postings that find them are stored apart."""

    domain_names: list[str]
    # One entry a case
    domains: Array
    stars: Array
    labels: Array  # uint8: the label's number in profiles/labels.py
    excerpt_offsets: Array  # Which excerpts are each case's
    # One entry an excerpt
    vectors: Array  # int8 (excerpts, dimensions)
    offsets: Array  # Into `strings`, where each has its case's id, a NUL and its text in UTF-8
    strings: Array
    taught: Taught | None = None

    def columns_in(self, names: list[str]) -> Array:
        """Where each of its domains stands in `names`, or -1."""
        return np.array([names.index(name) if name in names else -1 for name in self.domain_names], np.int64)

    def describe(self, excerpts: Array) -> list[str]:
        """For each excerpt, its case's id and then its text."""
        data = self.strings.data
        spans = zip(self.offsets[excerpts].tolist(), self.offsets[excerpts + 1].tolist(), strict=True)
        return b"\0".join([data[start:end] for start, end in spans]).decode().split("\0")[: 2 * len(excerpts)]
