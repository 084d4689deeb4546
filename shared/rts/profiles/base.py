"""The interface that every profile keeps, and what it judges from and hands back."""

from collections.abc import Callable, Sequence
from typing import Protocol

import msgspec
import numpy as np

from rts.arrays import Array, leading, rows_of
from rts.batch import Batch
from rts.casebase.engine import IndexName
from rts.casebase.version import Version
from rts.models.domains import DomainModel
from rts.records import Evidence, Label, Passage
from rts.tables import Hits, Queries, Tokens

SHOWN_CASES = 3
Search = Callable[[list[Queries]], list[Hits]]  # One Queries for each segment, and its Hits


class Neighbours(msgspec.Struct, frozen=True):
    """The retrieved cases of all segments, by document and then best first. Each array is (neighbours,)."""

    rows: Array  # The document that the case was found for
    scores: Array
    segments: Array  # 0 for the public cases, 1 for the user's
    cases: Array
    stars: Array
    domains: Array


class Verdicts(msgspec.Struct, frozen=True):
    # One entry a document
    labels: list[Label]
    scores: list[float]
    confidences: list[float] | list[None]
    intensities: list[float] | list[None]
    evidence: list[Evidence]
    passages: list[list[Passage]]
    # One entry a neighbour
    neighbours: Neighbours
    similarities: Array
    weights: Array  # What the case added to the evidence
    shown: Array  # The neighbours that results show, by document and in order


class Profile(Protocol):
    """What differs between the profiles: one method for each stage."""

    index: IndexName  # Which index of the cases it searches
    hides_names: bool  # Whether it reads a text with the names of its targets masked

    def tokenize(self, texts: Sequence[str], version: Version) -> Tokens: ...

    def domain_model(self, version: Version) -> DomainModel: ...

    def form_query(self, batch: Batch, tokens: Tokens, domains: Array, version: Version) -> Batch:
        """The batch with its `terms` and `queries`, and whatever else `judge` will need."""

    def retrieve(self, queries: list[Queries], search: Search) -> list[Hits]: ...

    def judge(self, batch: Batch, version: Version) -> Verdicts: ...


def neighbours(hits: list[Hits], version: Version, limit: int | None = None) -> Neighbours:
    """The hits of all segments together, and at most `limit` for each document."""
    parts = [
        (
            rows_of(found.offsets),
            found.scores,
            np.full(len(found.cases), place),
            found.cases,
            segment.stars[found.cases].astype(np.float64),
            version.domain_columns[name][segment.domains[found.cases]],
        )
        for place, ((name, segment), found) in enumerate(zip(version.segments.items(), hits, strict=True))
    ]
    if len(parts) == 1:
        return Neighbours(*parts[0])
    joined = Neighbours(*(np.concatenate(column) for column in zip(*parts, strict=True)))
    order = np.lexsort((-joined.scores, joined.rows))
    if limit:
        order = order[leading(joined.rows[order], limit)]
    return Neighbours(*(column[order] for column in msgspec.structs.astuple(joined)))
