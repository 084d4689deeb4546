"""Finds the passages of a text that hold its opinion, so that pages of fact do not drown a short review."""

from itertools import pairwise

import numpy as np

from rts.arrays import Array, firsts, total

# These were chosen on reviews from unseen domains, buried in technical blog posts and package manuals.
_OPINION, _ENERGY, _TOKEN, _CLAUSE = 0.3, 0.15, -0.13, 0.45  # A clause's evidence of being in such a passage
_MOST_A_TOKEN = 1.2  # So that a lone "Enjoy!" is no review
_BETWEEN_PARAGRAPHS, _WITHIN_PARAGRAPH = 1.4, 4.5  # The evidence that it takes to enter or leave a passage
_RIVALRY = 4.0  # How sharply the passage with the most evidence wins
_PLAIN = 450  # Tokens of plain fact that still count by half


def relevance(rows: Array, breaks: Array, sizes: Array, opinion: Array, energy: Array) -> Array:
    """How much each clause counts, up to 1, from its text, whether it ends a paragraph, and its sums."""
    evidence = np.minimum(
        _OPINION * opinion + _ENERGY * energy + _TOKEN * sizes + _CLAUSE, _MOST_A_TOKEN * sizes
    )
    new = firsts(rows)
    heads, texts = new.nonzero()[0], new.cumsum() - 1
    margins = _smooth(evidence, np.where(breaks, _BETWEEN_PARAGRAPHS, _WITHIN_PARAGRAPH), heads)
    # A passage counts by its total evidence, so that a review outweighs a passing remark.
    passages = (new | firsts(margins > 0)).cumsum() - 1
    totals = np.logaddexp(0, np.bincount(passages, evidence))
    likely = _RIVALRY * np.log1p(totals)[passages] - np.logaddexp(0, -margins)
    weights = np.exp(likely - np.maximum.reduceat(likely, heads)[texts])
    # A few plain sentences are part of a review; pages of them are not.
    plain = total(texts, (1 - weights) * sizes, len(heads))
    counted: Array = weights + (1 - weights) / (1 + (plain / _PLAIN) ** 4)[texts]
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
