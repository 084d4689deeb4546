"""What both profiles judge from, and what they hand back."""

import msgspec
import numpy as np

from rts.arrays import Array, leading, rows_of
from rts.casebase.engine import Hits
from rts.casebase.version import Version
from rts.records import Label


class Neighbours(msgspec.Struct, frozen=True):
    """The retrieved cases of all segments, by document and then best first."""

    rows: Array
    scores: Array
    segments: Array
    cases: Array
    stars: Array
    domains: Array
    learned: Array  # The case's learned weight; NaN for a public case, which has none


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
    order: Array  # The order to show them in


def neighbours(hits: list[Hits], version: Version, limit: int | None = None) -> Neighbours:
    parts = [
        (
            rows_of(found.offsets),
            found.scores,
            np.full(len(found.cases), place),
            found.cases,
            segment.stars[found.cases].astype(np.float64),
            version.domain_columns[name][segment.domains[found.cases]],
            segment.lessons.weights[found.cases] if segment.lessons else np.full(len(found.cases), np.nan),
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
