"""Queries over the public cases, and their vote. A case is indexed just as a document is asked about."""

import numpy as np

from rts.arrays import Array, leading, offsets_by, rows_of, total
from rts.casebase.engine import quantise
from rts.tables import Bags, Queries, Terms
from rts.text.tokens import combine

CASES = 10  # Retrieved for each document
# Chosen on left-out domains: how many terms are repeated as terms of one domain, and what a repeat weighs.
_DOMAIN_TERMS, _DOMAIN_WEIGHT = 4, 0.6
_VOTE = 0.3  # What unanimous, identical cases add to the logit. More than this costs accuracy.


def bags(terms: Terms, domains: Array) -> Bags:
    """Unit vectors of the terms. The strongest recur as terms of one domain, to draw its cases closer."""
    count, rows = len(domains), rows_of(terms.offsets)
    again = leading(rows, _DOMAIN_TERMS)
    sizes = np.sqrt(np.abs(terms.weights))
    keys = np.concatenate([terms.keys, combine(terms.keys[again], domains[rows[again]].astype(np.uint32))])
    sizes = np.concatenate([sizes, _DOMAIN_WEIGHT * sizes[again]])
    rows = np.concatenate([rows, rows[again]])
    weights = quantise(sizes / np.sqrt(total(rows, sizes**2, count) + 1e-9)[rows])
    order = rows.argsort(kind="stable")
    return Bags(offsets_by(rows, count), keys[order], weights[order])


def queries(terms: Terms, nearest_domains: Array) -> Queries:
    return Queries(bags(terms, nearest_domains), CASES)


def votes(similarities: Array, stars: Array) -> Array:
    """What each case adds to the logit."""
    added: Array = similarities * (stars - 3) * (_VOTE / 2 / CASES)
    return added
