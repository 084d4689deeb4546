"""Chooses what the encoder reads of a text: all of a short one, and passages from anywhere in a long one.

The constants were chosen on held-out reviews, long ones and ones buried in technical prose.
"""

from typing import NamedTuple

import numpy as np

from rts.arrays import Array
from rts.models.terms.relevance import max_marginals
from rts.records import Span
from rts.tables import Sentences

PASSAGE_CHARACTERS = 1_100  # About what the encoder reads at once
MOST_PASSAGES = 5  # Besides the one of the text's two ends
_BUDGET = 2_400  # Characters. No further passage is taken once this many are.
_OPENING = 370  # Characters, of the passage that holds the two ends
_FULL_SIZE = 250  # Characters. A shorter passage counts for less.
_LEAST_EVIDENCE = 0.1  # A floor, since the encoder may find opinion where terms find none
_PER_TOKEN = 0.025  # Evidence added to all text, so that a review's plain ones stay with it
_BETWEEN_PARAGRAPHS, _WITHIN_PARAGRAPH = 0.6, 2.5  # The evidence that it takes to start or end a passage


class Candidate(NamedTuple):
    """A passage that the encoder may read."""

    spans: list[Span]  # Read as one text
    evidence: float  # That it holds opinion, by the term model

    @property
    def size(self) -> int:
        return sum(end - start for start, end in self.spans)

    @property
    def promise(self) -> float:
        """How likely it is to hold a long text's verdict. A heading or a passing remark seldom does."""
        return float(np.logaddexp(_LEAST_EVIDENCE, self.evidence)) * min(self.size / _FULL_SIZE, 1)

    def text_in(self, text: str) -> str:
        return " ".join(text[start:end] for start, end in self.spans)


def choose(length: int, sentences: Sentences, row: int) -> list[Candidate]:
    """The passages of one text of the batch, which is `length` characters long."""
    if length <= PASSAGE_CHARACTERS:
        return [Candidate([(0, length)], 0.0)]
    its = slice(*sentences.offsets[row : row + 2])
    evidence = sentences.evidence[its] + _PER_TOKEN * sentences.sizes[its]
    bounds = np.append(sentences.starts[its], sentences.ends[its][-1])  # Each sentence runs up to the next.
    chosen, size = [], 0
    for passage in sorted(segments(bounds, sentences.breaks[its], evidence), key=lambda p: -p.promise):
        chosen.append(passage)
        size += passage.size
        if size >= _BUDGET or len(chosen) == MOST_PASSAGES:
            break
    # A verdict often comes first or last, in words that the term model does not know.
    ends = _shortened(int(bounds[0]), int(bounds[-1]))
    in_ends = (bounds[:-1] < ends[0][1]) | (bounds[1:] > ends[-1][0])
    return [*chosen, Candidate(ends, float(evidence[in_ends].sum()))]


def segments(bounds: Array, ends_paragraph: Array, evidence: Array) -> list[Candidate]:
    """Cut a text into runs of sentences that hold opinion, and into the plain paragraphs between them."""
    costs = np.where(ends_paragraph, _BETWEEN_PARAGRAPHS, _WITHIN_PARAGRAPH)
    opinion = (max_marginals(evidence, costs, np.zeros(1, int)) > 0).tolist()
    edges, breaks, values = bounds.tolist(), ends_paragraph.tolist(), evidence.tolist()
    found, first = [], 0
    for following in range(1, len(values) + 1):
        if (
            following == len(values)
            or opinion[following] != opinion[first]
            or (breaks[following - 1] and not opinion[first])
            or edges[following + 1] - edges[first] > PASSAGE_CHARACTERS
        ):
            found.append(Candidate(_shortened(edges[first], edges[following]), sum(values[first:following])))
            first = following
    return found


def _shortened(start: int, end: int) -> list[Span]:
    """The span, or its two ends if it is too long for a passage."""
    if end - start <= PASSAGE_CHARACTERS:
        return [(start, end)]
    return [(start, start + _OPENING), (end - PASSAGE_CHARACTERS + _OPENING, end)]
