"""What both profiles judge from, and what they hand back."""

import msgspec
import numpy as np

from rts.arrays import Array, leading, rows_of
from rts.casebase.engine import Hits
from rts.casebase.version import Version
from rts.records import Label

SHOWN_CASES = 3


class Neighbours(msgspec.Struct, frozen=True):
    """The retrieved cases of all segments, by document and then best first."""

    rows: Array
    scores: Array
    segments: Array  # 0 for the public cases, 1 for the user's
    cases: Array
    stars: Array
    domains: Array
    learned: Array  # The case's learned weight; a public case has none


class Verdicts(msgspec.Struct, frozen=True):
    # One entry a document
    labels: list[Label]
    scores: list[float]
    confidences: list[float] | list[None]
    intensities: list[float] | list[None]
    cases: Array  # What the cases added
    # One entry a neighbour
    similarities: Array
    weights: Array
    order: Array  # Those to show, by document and in order; only the first SHOWN_CASES of each are


def neighbours(hits: list[Hits], version: Version, limit: int | None = None) -> Neighbours:
    parts = [
        (
            rows_of(found.offsets),
            found.scores,
            np.full(len(found.cases), place),
            found.cases,
            segment.stars[found.cases].astype(np.float64),
            version.domain_columns[name][segment.domains[found.cases]],
            segment.lessons.weights[found.cases] if segment.lessons else np.zeros(len(found.cases)),
        )
        for place, ((name, segment), found) in enumerate(zip(version.segments.items(), hits, strict=True))
    ]
    if len(parts) == 1:
        return Neighbours(*parts[0])
    columns = [np.concatenate(column) for column in zip(*parts, strict=True)]
    order = ((columns[0] << 32) - columns[1]).argsort(kind="stable")
    if limit:
        order = order[leading(columns[0][order], limit)]
    return Neighbours(*(column[order] for column in columns))
