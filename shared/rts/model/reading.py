"""Reads whole texts with the term model, clause by clause.

A clause counts by its relevance and by its gate. The gate is learned, apart for praise and for complaint,
from cues such as the word that opens the clause, the word that opens the next ("but"), and its place.
"""

from typing import NamedTuple

import numpy as np

from rts.arrays import Array, locate, offsets_by, offsets_of, sizes_of, total
from rts.batch import Leaning
from rts.model.relevance import relevance
from rts.model.terms import Charges, TermModel
from rts.text.grams import Grams
from rts.text.tokens import Tokens

DAMPING = 8.0  # Added to a text's energy, so that one faint word is not a sure verdict
# Each time plain fact doubles a text, opinion and conflict lose this: some passage stands out by chance.
_DOUBT = 0.3
_OUTSPOKEN = 0.4  # Only what a clause says beyond this counts as conflict.
_PLACES, _EIGHTHS, _LENGTHS, _GRADES = 5, 8, 8, 8


class Sums(NamedTuple):
    """One entry a text, counting each clause by its relevance."""

    energy: Array
    opinion: Array
    length: Array


class Clauses(NamedTuple):
    polarity: Array  # Each token's part of the logit, before its clause's gate
    rows: Array
    lean: Array  # Each clause's polarity
    cues: Array  # A row for each kind of cue, holding columns of TermModel.gates
    sums: Sums


def cue_count(openers: Array) -> int:
    return 3 * (len(openers) + 1) + 2 * _PLACES + _EIGHTHS + _LENGTHS + _GRADES


def clauses_of(tokens: Tokens, grams: Grams, charges: Charges, openers: Array) -> Clauses:
    count, starts = len(tokens.offsets) - 1, grams.openers
    ends = np.append(starts, len(grams.rows))[1:]
    rows, sizes = grams.rows[starts], ends - starts

    def by_clause(values: Array) -> Array:
        return np.add.reduceat(values.sum(0), starts)

    opinions = by_clause(charges.opinion)
    relevant = relevance(rows, tokens.breaks[ends - 1], sizes, opinions, by_clause(charges.energy))
    # The repeats of an n-gram in a text share one weight.
    shares = np.tile(relevant.repeat(sizes), (3, 1))
    shares /= np.maximum(np.bincount(charges.repeats.ravel(), shares.ravel()), 1)[charges.repeats]
    energy = total(rows, by_clause(charges.energy * shares), count)
    polarity = (charges.polarity * shares).sum(0) / np.sqrt(energy + DAMPING).repeat(sizes_of(tokens.offsets))
    length = total(rows, relevant * sizes, count)

    edges = np.zeros(2 * len(starts), np.int64)
    found, known = locate(openers, tokens.keys[np.concatenate([starts, ends - 1])])
    edges[found] = known + 1
    opener, closer = edges.reshape(2, -1)
    offsets, counted = offsets_by(rows, count), offsets_of(relevant > 0.5)
    before, after = counted[:-1] - counted[offsets[rows]], counted[offsets[rows + 1]] - counted[1:]
    kinds = [
        (opener, len(openers) + 1),
        (np.append(opener, 0)[1:] * (after > 0), len(openers) + 1),
        (closer, len(openers) + 1),
        (before, _PLACES),
        (after, _PLACES),
        (before * _EIGHTHS // (before + after + 1), _EIGHTHS),
        (np.log2(length + 1)[rows], _LENGTHS),
        (np.maximum(opinions / np.sqrt(sizes) + 3, 0), _GRADES),
    ]
    values, widths = zip(*kinds, strict=True)
    bounds = offsets_of(list(widths))[:, None]
    cues = np.minimum(np.array(values, np.int64) + bounds[:-1], bounds[1:] - 1)
    sums = Sums(energy, total(rows, relevant * opinions, count), length)
    return Clauses(polarity, rows, np.add.reduceat(polarity, starts), cues, sums)


def gates_of(clauses: Clauses, gates: Array) -> Array:
    weights: Array = np.maximum(gates.ravel()[clauses.cues + (clauses.lean > 0) * gates.shape[1]].sum(0), 0)
    return weights


def _sides(rows: Array, lean: Array, count: int, least: float = 0) -> tuple[Array, Array]:
    return total(rows, np.maximum(lean - least, 0), count), total(rows, np.maximum(-lean - least, 0), count)


def opinion_signs(rows: Array, lean: Array, sums: Sums) -> Array:
    """What tells a text with an opinion from one with none, a row for each sign."""
    pro, contra = _sides(rows, lean, len(sums.length))
    length = sums.length + 1
    signs = [sums.opinion / np.sqrt(length), np.sqrt(sums.energy / length), np.log2(length)]
    return np.array([np.ones_like(pro), np.maximum(pro, contra), pro + contra, *signs])


def leaning_of(model: TermModel, rows: Array, lean: Array, sums: Sums, doubt: Array | float = 0) -> Leaning:
    """From the weighted polarity of each clause, and the text or target that it belongs to."""
    count = len(sums.length)
    opinion = (opinion_signs(rows, lean, sums) * model.opinion_weights[:, None]).sum(0)
    conflict = np.minimum(*_sides(rows, lean, count, _OUTSPOKEN))
    return Leaning(total(rows, lean, count), np.full(count, model.bias), opinion - doubt, conflict - doubt)


def read(model: TermModel, tokens: Tokens, grams: Grams, charges: Charges) -> tuple[Leaning, Array]:
    """Each text's leaning, and each token's part of its logit."""
    clauses = clauses_of(tokens, grams, charges, model.openers)
    gates = gates_of(clauses, model.gates)
    doubt = _DOUBT * np.log2((sizes_of(tokens.offsets) + 1) / (clauses.sums.length + 1))
    leaning = leaning_of(model, clauses.rows, clauses.lean * gates, clauses.sums, doubt)
    return leaning, clauses.polarity * gates[grams.clauses]
