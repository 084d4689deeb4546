"""Queries over a user's own cases. They match on all words and pairs, also those that the model never saw."""

import numpy as np

from rts.arrays import Array, distinct_pairs, locate, offsets_by, strongest, total
from rts.casebase.engine import quantise
from rts.casebase.segment import Lexicon
from rts.tables import Bags, Queries
from rts.text.ngrams import Ngrams

TERMS, CASES = 128, 200
# These two were chosen by teaching left-out public domains.
_DOMAIN_EXPONENT = 0.5
_UNKNOWN_TERM = 0.1  # The squared weight of a term that no case holds


def presence(ngrams: Ngrams) -> tuple[Array, Array]:
    """The distinct (term, text) pairs, sorted by term."""
    return distinct_pairs(ngrams.keys[:2].ravel(), np.tile(ngrams.rows, 2))


def domain_weights(log_probabilities: Array) -> Array:
    """(texts, domains): how far each domain's cases bear on each text, from 1 for its nearest down to 0.

    Teaching one domain would otherwise shift the verdicts in all the others.
    """
    weights: Array = np.exp(_DOMAIN_EXPONENT * (log_probabilities - log_probabilities.max(1, keepdims=True)))
    return weights


def queries(ngrams: Ngrams, count: int, lexicon: Lexicon) -> Queries:
    """Unit vectors of each text's weightiest terms. Terms that no case holds make it less like every case."""
    keys, rows = presence(ngrams)
    found, entries = locate(lexicon.keys, keys)
    unknown = np.bincount(rows, minlength=count) - np.bincount(rows[found], minlength=count)
    best = strongest(rows[found], lexicon.weights[entries], TERMS)
    keys, rows, sizes = keys[found[best]], rows[found[best]], lexicon.weights[entries[best]]
    norms = np.sqrt(total(rows, sizes**2, count) + _UNKNOWN_TERM * np.minimum(unknown, TERMS))
    return Queries(Bags(offsets_by(rows, count), keys, quantise(sizes / norms[rows])), CASES)
