"""Finds the passages of a text that hold its opinion, so that pages of fact do not drown a short review.

Every array here is (clauses,). The constants were chosen on reviews from left-out domains, buried in
technical blog posts and package manuals.
"""

from itertools import pairwise

import numpy as np

from rts.arrays import Array, firsts, total

# The weights of a clause's evidence that it is part of such a passage
_OPINION, _SQUARED_SCALE, _TOKEN, _CLAUSE = 0.33, 0.18, -0.14, 0.2
_MOST_A_TOKEN = 1.2  # So that a lone "Enjoy!" is no review
_BETWEEN_PARAGRAPHS, _WITHIN_PARAGRAPH = 0.6, 3.8  # The evidence that it takes to enter or leave a passage
_SHARPNESS = 3.5  # How far the passage with the most evidence outweighs the others
SHORT_TEXT = 200  # Plain sentences are part of a review, and up to this many tokens of them count in full.
_HALF_FADED = 250  # With this many more, they count by half.


def opinion_evidence(opinion: Array, squared_scale: Array, sizes: Array) -> Array:
    """Above zero for a clause that reads as part of an opinion."""
    evidence = _OPINION * opinion + _SQUARED_SCALE * squared_scale + _TOKEN * sizes + _CLAUSE
    capped: Array = np.minimum(evidence, _MOST_A_TOKEN * sizes)
    return capped


def relevance(rows: Array, ends_paragraph: Array, sizes: Array, evidence: Array) -> Array:
    """How much each clause counts, from 0 to 1."""
    new_text = firsts(rows)
    starts, texts = new_text.nonzero()[0], new_text.cumsum() - 1
    margins = max_marginals(
        evidence, np.where(ends_paragraph, _BETWEEN_PARAGRAPHS, _WITHIN_PARAGRAPH), starts
    )

    # A passage counts by its total evidence, so that a review outweighs a passing remark.
    passages = (new_text | firsts(margins > 0)).cumsum() - 1
    passage_evidence = _softplus(np.bincount(passages, evidence))
    log_weights = _SHARPNESS * np.log1p(passage_evidence)[passages] - _softplus(-margins)
    plainness = 1 - np.exp(log_weights - np.maximum.reduceat(log_weights, starts)[texts])
    counted: Array = 1 - plainness * fading(total(texts, plainness * sizes, len(starts)))[texts]
    return counted


def fading(plain_tokens: Array) -> Array:
    """How far a text's plain clauses are discounted, from 0 to 1, by how many tokens they hold."""
    excess = (np.maximum(plain_tokens - SHORT_TEXT, 0) / _HALF_FADED) ** 3
    faded: Array = excess / (1 + excess)
    return faded


def max_marginals(evidence: Array, switch_costs: Array, text_starts: Array) -> Array:
    """For a two-state chain, how much better its best path is with each clause inside a passage than outside.

    `switch_costs` is the cost of changing state after each clause. This is max-product message passing, once
    forward and once back.
    """
    values, margins, costs = evidence.tolist(), evidence.tolist(), switch_costs.tolist()
    for start, end in pairwise([*text_starts.tolist(), len(values)]):
        for order, back in ((range(start, end), 0), (range(end - 1, start - 1, -1), 1)):
            message = 0.0
            for clause in order:
                margins[clause] += message
                message += values[clause]
                most = costs[clause - back]
                message = most if message > most else -most if message < -most else message
    return np.array(margins)


def _softplus(values: Array) -> Array:
    softened: Array = np.logaddexp(0, values)
    return softened
