"""The interface that every profile keeps, and what it judges from and hands back."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import msgspec

from rts.arrays import Array
from rts.batch import Batch
from rts.casebase.engine import IndexName
from rts.casebase.version import Version
from rts.records import Evidence, Label, Passage
from rts.tables import Hits, Logits, Queries, Tokens

SHOWN_CASES = 3
PUBLIC, OWN = 0, 1  # Where each segment stands among a version's
Search = Callable[[list[Queries]], list[Hits]]  # One Queries for each segment, and its Hits


class Contributions(NamedTuple):
    """What each sentence adds to its document's polarity. Each array is (sentences,)."""

    rows: Array
    starts: Array
    ends: Array
    weights: Array


class Prediction(NamedTuple):
    """What the models make of a batch, before any case is heard."""

    logits: Logits
    sentences: Contributions
    judges: Array  # (documents,): the place in JUDGES of what judged each
    vectors: Array  # int8 (documents, width): the encoder's, or zero where it was not asked


class Precedents(NamedTuple):
    """Cases that were found for a batch, in order of document. Each array is (precedents,)."""

    rows: Array  # The document that the case was found for
    segments: Array  # PUBLIC or OWN
    cases: Array
    excerpts: Array  # Which of the case's own excerpts is quoted
    similarities: Array  # Up to 1
    weights: Array  # What the case added to the evidence

    def where(self, kept: Array) -> "Precedents":
        return Precedents(*(column[kept] for column in self))


class Labelled(NamedTuple):
    """A verdict that one of the user's cases decided."""

    label: Label
    score: float
    is_correction: bool  # Whether it is this very text, in the domain of corrections


class Verdicts(msgspec.Struct, frozen=True):
    # One entry a document
    labels: list[Label]
    scores: list[float]
    confidences: list[float] | list[None]
    intensities: list[float] | list[None]
    evidence: list[Evidence]
    passages: list[list[Passage]]
    shown: Precedents
    # By row, and by folded target or "" for the whole document
    labelled: dict[tuple[int, str], Labelled] = {}


class Profile(Protocol):
    """What differs between the profiles: one method for each stage."""

    index: IndexName  # Which index of the cases it searches
    languages: frozenset[str]  # Those that it judges
    hides_names: bool  # Whether it reads a text with the names of its targets masked

    def tokenize(self, texts: Sequence[str], version: Version) -> Tokens: ...

    def rank_domains(self, batch: Batch, tokens: Tokens, version: Version) -> Batch:
        """The batch with its `domains` and their names."""

    def form_query(self, batch: Batch, tokens: Tokens, domains: Array, version: Version) -> Batch:
        """The batch with its `terms` and `queries`, and whatever else `judge` will need."""

    def retrieve(self, queries: list[Queries], search: Search) -> list[Hits]: ...

    def judge(self, batch: Batch, version: Version) -> Verdicts: ...
