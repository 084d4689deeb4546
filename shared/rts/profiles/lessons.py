"""Queries over a user's own cases. They match on all words and pairs, also those that the model never saw."""

import numpy as np

from rts.arrays import Array, distinct_pairs, locate, offsets_by, strongest, total
from rts.casebase.engine import Bags, Queries, quantise
from rts.casebase.segment import Lexicon
from rts.text.grams import Grams

TERMS, CASES = 128, 200
_REACH = 0.5


def presence(grams: Grams) -> tuple[Array, Array]:
    """The distinct (term, text) pairs, sorted by term."""
    return distinct_pairs(grams.keys[:2].ravel(), np.tile(grams.rows, 2))


def reach(domains: Array) -> Array:
    """How far each domain's cases bear on each text, from 1 for its nearest domain down to 0.

    Teaching one domain would otherwise shift the verdicts in all the others.
    """
    weights: Array = np.exp(_REACH * (domains - domains.max(1, keepdims=True)))
    return weights


def queries(grams: Grams, count: int, lexicon: Lexicon) -> Queries:
    keys, rows = presence(grams)
    found, entries = locate(lexicon.keys, keys)
    # Terms that no case holds still make a text less like every case.
    unknown = np.bincount(rows, minlength=count) - np.bincount(rows[found], minlength=count)
    best = strongest(rows[found], lexicon.weights[entries], TERMS)
    keys, rows, sizes = keys[found[best]], rows[found[best]], lexicon.weights[entries[best]]
    norms = np.sqrt(total(rows, sizes**2, count) + 0.1 * np.minimum(unknown, TERMS))
    return Queries(Bags(offsets_by(rows, count), keys, quantise(sizes / norms[rows])), CASES)
