"""Finds the passages of a text that hold its opinion, so that pages of fact do not drown a short review."""

from itertools import pairwise

import numpy as np

from rts.arrays import Array, firsts, total

# These were chosen on reviews from unseen domains, buried in technical blog posts and package manuals.
_OPINION, _ENERGY, _TOKEN, _CLAUSE = 0.33, 0.18, -0.14, 0.2  # A clause's evidence of being in such a passage
_MOST_A_TOKEN = 1.2  # So that a lone "Enjoy!" is no review
_BETWEEN_PARAGRAPHS, _WITHIN_PARAGRAPH = 0.6, 3.8  # The evidence that it takes to enter or leave a passage
_RIVALRY = 3.5  # How sharply the passage with the most evidence wins
# Plain sentences are part of a review, and pages of them are not. Up to the first figure in tokens they
# count in full, and that many more count by half.
SHORT_TEXT, _FADE = 200, 250


def relevance(rows: Array, breaks: Array, sizes: Array, opinion: Array, energy: Array) -> Array:
    """How much each clause counts, up to 1, from its text, whether it ends a paragraph, and its sums."""
    evidence = _OPINION * opinion + _ENERGY * energy + _TOKEN * sizes + _CLAUSE
    evidence = np.minimum(evidence, _MOST_A_TOKEN * sizes)
    new = firsts(rows)
    heads, texts = new.nonzero()[0], new.cumsum() - 1
    margins = _smooth(evidence, np.where(breaks, _BETWEEN_PARAGRAPHS, _WITHIN_PARAGRAPH), heads)
    # A passage counts by its total evidence, so that a review outweighs a passing remark.
    passages = (new | firsts(margins > 0)).cumsum() - 1
    totals = np.logaddexp(0, np.bincount(passages, evidence))
    likely = _RIVALRY * np.log1p(totals)[passages] - np.logaddexp(0, -margins)
    left_out = 1 - np.exp(likely - np.maximum.reduceat(likely, heads)[texts])
    excess = (np.maximum(total(texts, left_out * sizes, len(heads)) - SHORT_TEXT, 0) / _FADE) ** 3
    counted: Array = 1 - left_out * (excess / (1 + excess))[texts]
    return counted


def _smooth(evidence: Array, switches: Array, heads: Array) -> Array:
    """Each clause's evidence with what its neighbours pass on: the max-marginals of a two-state chain.

    `switches` is the cost of changing state after each clause.
    """
    values, margins, costs = evidence.tolist(), evidence.tolist(), switches.tolist()
    for start, end in pairwise([*heads.tolist(), len(values)]):
        for order, back in ((range(start, end), 0), (range(end - 1, start - 1, -1), 1)):
            carried = 0.0
            for clause in order:
                margins[clause] += carried
                carried += values[clause]
                most = costs[clause - back]
                carried = most if carried > most else -most if carried < -most else carried
    return np.array(margins)
