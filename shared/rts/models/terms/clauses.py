"""Sums n-gram weights by clause and by text."""

from typing import NamedTuple

import numpy as np

from rts.arrays import Array, sizes_of, total
from rts.models.terms.relevance import SHORT_TEXT, opinion_evidence, relevance
from rts.models.terms.table import NgramWeights, Repeats
from rts.tables import Tokens
from rts.text.ngrams import Ngrams

# Added under the root of a text's norm, so that one faint word is no sure verdict. Chosen on left-out data.
NORM_SMOOTHING = 8.0


class TextSums(NamedTuple):
    """Each is float64 (texts,). A clause counts by its relevance, and a repeated n-gram once."""

    squared_scale: Array
    opinion: Array
    length: Array  # In tokens


class Clauses(NamedTuple):
    token_polarity: Array  # float64 (tokens,): each token's part of the logit, before its clause's gate
    rows: Array  # int64 (clauses,): each clause's text
    sizes: Array  # int64 (clauses,): in tokens
    polarity: Array  # float64 (clauses,)
    opinion: Array  # float32 (clauses,)
    evidence: Array  # float64 (clauses,): that the clause is part of an opinion
    relevance: Array  # float32 (clauses,): from 0 to 1
    sums: TextSums


def norms(squared_scales: Array) -> Array:
    """The smoothed L2 norm of a text's features, from the sum of their squares."""
    lengths: Array = np.sqrt(squared_scales + NORM_SMOOTHING)
    return lengths


def shares_of_repeats(repeats: Repeats, counted: Array) -> Array:
    """How much each n-gram counts, float32 (3, tokens), so that its repeats in a text add up to 1 at most.

    `counted` is float32 (tokens,): how much each token would count if nothing were repeated.
    """
    shares = np.concatenate([counted] * 3)
    repeated = shares.take(repeats.places)
    sums = np.maximum(np.bincount(repeats.groups, repeated), 1).astype(np.float32)
    shares[repeats.places] = repeated / sums.take(repeats.groups)
    return shares.reshape(3, -1)


def _by_token(values: Array) -> Array:
    """The sum over the word, pair and triple that end at each token."""
    sums: Array = values[0] + values[1] + values[2]
    return sums


def clauses_of(tokens: Tokens, ngrams: Ngrams, weights: NgramWeights) -> Clauses:
    starts, sizes, lengths = ngrams.clause_starts, ngrams.clause_sizes(), sizes_of(tokens.offsets)
    rows = ngrams.rows[starts]

    def by_clause(values: Array) -> Array:
        return np.add.reduceat(values, starts)

    def by_text(values: Array) -> Array:
        return total(rows, by_clause(values), len(lengths))

    opinion = by_clause(_by_token(weights.opinion))
    evidence = opinion_evidence(opinion, by_clause(_by_token(weights.squared_scale)), sizes)
    relevant = np.ones(len(starts), np.float32)
    if len(long := (lengths > SHORT_TEXT)[rows].nonzero()[0]):
        ends_paragraph = tokens.breaks[starts + sizes - 1]
        relevant[long] = relevance(rows[long], ends_paragraph[long], sizes[long], evidence[long])

    shares = shares_of_repeats(weights.repeats, relevant.repeat(sizes))
    sums = TextSums(
        squared_scale=by_text(_by_token(weights.squared_scale * shares)),
        opinion=by_text(_by_token(weights.opinion * shares)),
        length=by_text(shares[1]),  # Counted in pairs, since single words recur in any text
    )
    polarity = _by_token(weights.polarity * shares) / norms(sums.squared_scale).repeat(lengths)
    return Clauses(polarity, rows, sizes, by_clause(polarity), opinion, evidence, relevant, sums)
