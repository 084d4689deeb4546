"""Reads whole texts with the term model, clause by clause.

A clause counts by its relevance and by its gate. The gate is learned, apart for praise and for complaint,
from cues such as the word that opens the clause, the word that opens the next ("but"), and its place.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from rts.arrays import Array, locate, offsets_by, offsets_of, sizes_of, total
from rts.batch import Leaning
from rts.model.relevance import SHORT_TEXT, relevance
from rts.model.terms import Charges, TermModel
from rts.text.grams import Grams
from rts.text.tokens import Tokens

DAMPING = 8.0  # Added to a text's energy, so that one faint word is not a sure verdict
# In pages of plain fact some passage stands out by chance. Each doubling of a text by fact or repetition
# costs half this much conflict, and this much opinion: less as the logit nears the second figure.
_DOUBT, _BEYOND_DOUBT = 0.45, 8.0
_OUTSPOKEN = 0.4  # Only what a clause says beyond this counts as conflict.
_BRIEF = 25  # In fewer tokens conflict counts up to threefold: it is the whole text, not an aside.
_PLACES, _EIGHTHS, _LENGTHS, _GRADES = 5, 8, 8, 8


class Sums(NamedTuple):
    """One entry a text, counting each clause by its relevance and each n-gram once."""

    energy: Array
    opinion: Array
    length: Array


class Clauses(NamedTuple):
    polarity: Array  # Each token's part of the logit, before its clause's gate
    rows: Array
    lean: Array  # Each clause's polarity
    cues: Array  # A row for each kind of cue, holding columns of TermModel.gates
    sums: Sums
    padding: Array  # How many times plain fact and repetition double each text


@cache
def _cue_bounds(openers: int) -> Array:
    """Where each kind of cue starts among the columns of the gates."""
    return offsets_of([openers + 1] * 3 + [_PLACES, _PLACES, _EIGHTHS, _LENGTHS, _GRADES])[:, None]


def cue_count(openers: Array) -> int:
    return int(_cue_bounds(len(openers))[-1, 0])


def clauses_of(tokens: Tokens, grams: Grams, charges: Charges, openers: Array) -> Clauses:
    count, starts, sizes = len(tokens.offsets) - 1, grams.openers, grams.clause_sizes()
    rows, lasts, lengths = grams.rows[starts], starts + sizes - 1, sizes_of(tokens.offsets)

    def by_token(values: Array) -> Array:
        sums: Array = values[0] + values[1] + values[2]
        return sums

    opinions = np.add.reduceat(by_token(charges.opinion), starts)
    relevant = np.ones(len(starts), np.float32)
    if len(long := (lengths > SHORT_TEXT)[rows].nonzero()[0]):
        energies = np.add.reduceat(by_token(charges.energy), starts)
        relevant[long] = relevance(
            *(c[long] for c in (rows, tokens.breaks[lasts], sizes, opinions, energies))
        )
    # The repeats of an n-gram in a text share one weight.
    shares = np.concatenate([relevant.repeat(sizes)] * 3)
    shares /= np.maximum(np.bincount(charges.repeats, shares), 1).astype(np.float32)[charges.repeats]
    shares = shares.reshape(3, -1)
    columns = (by_token(charges.energy * shares), by_token(charges.opinion * shares), shares[1])
    sums = Sums(*(total(rows, np.add.reduceat(column, starts), count) for column in columns))
    polarity = by_token(charges.polarity * shares) / np.sqrt(sums.energy + DAMPING).repeat(lengths)

    bounds = _cue_bounds(len(openers))
    cues = np.zeros((len(bounds) - 1, len(starts)), np.int64)
    found, known = locate(openers, tokens.keys[np.concatenate([starts, lasts])])
    cues.ravel()[found] = known + 1  # The clause's first word, and its last
    offsets, counted = offsets_by(rows, count), offsets_of(relevant > 0.5)
    before, after = counted[:-1] - counted[offsets[rows]], counted[offsets[rows + 1]] - counted[1:]
    cues[2, :-1] = cues[0, 1:] * (after[:-1] > 0)  # The next clause's first word
    cues[3], cues[4], cues[5] = before, after, before * _EIGHTHS // (before + after + 1)
    cues[6], cues[7] = np.log2(sums.length + 1)[rows], np.maximum(opinions / np.sqrt(sizes) + 3, 0)
    cues = np.minimum(cues + bounds[:-1], bounds[1:] - 1)
    padding = np.log2((lengths + 1) / (sums.length + 1))
    return Clauses(polarity, rows, np.add.reduceat(polarity, starts), cues, sums, padding)


def gates_of(clauses: Clauses, gates: Array) -> Array:
    weights: Array = np.maximum(gates.ravel()[clauses.cues + (clauses.lean > 0) * gates.shape[1]].sum(0), 0)
    return weights


def _sides(rows: Array, lean: Array, count: int, least: float = 0) -> tuple[Array, Array]:
    return total(rows, np.maximum(lean - least, 0), count), total(rows, np.maximum(-lean - least, 0), count)


def opinion_signs(rows: Array, lean: Array, sums: Sums) -> Array:
    """What tells a text with an opinion from one with none, a row for each sign."""
    pro, contra = _sides(rows, lean, len(sums.length))
    length = sums.length + 1
    signs = [
        sums.opinion / np.sqrt(length),
        np.sqrt(sums.energy / length),
        np.log2(length),
    ]
    return np.array([np.ones(len(pro)), np.maximum(pro, contra), pro + contra, *signs])


def leaning_of(model: TermModel, rows: Array, lean: Array, sums: Sums, doubt: Array | float = 0) -> Leaning:
    """From the weighted polarity of each clause, and the text or target that it belongs to."""
    count = len(sums.length)
    opinion = (opinion_signs(rows, lean, sums) * model.opinion_weights[:, None]).sum(0)
    conflict = np.minimum(*_sides(rows, lean, count, _OUTSPOKEN))
    conflict *= 1 + 2 / (1 + (sums.length / _BRIEF) ** 4)
    terms = total(rows, lean, count)
    opinion -= doubt * np.maximum(1 - np.abs(terms) / _BEYOND_DOUBT, 0)
    return Leaning(terms, np.full(count, model.bias), opinion, conflict - doubt / 2)


def read(model: TermModel, tokens: Tokens, grams: Grams, charges: Charges) -> tuple[Leaning, Array]:
    """Each text's leaning, and each token's part of its logit."""
    clauses = clauses_of(tokens, grams, charges, model.openers)
    gates = gates_of(clauses, model.gates)
    leaning = leaning_of(model, clauses.rows, clauses.lean * gates, clauses.sums, _DOUBT * clauses.padding)
    return leaning, clauses.polarity * gates.repeat(grams.clause_sizes())
