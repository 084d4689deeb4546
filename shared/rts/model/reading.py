"""Reads whole texts with the term model, clause by clause.

A clause counts for more or less by two factors. Its relevance is how much the passage around it reads as
opinion, so that pages of fact do not drown a short review. Its gate is learned from cues such as the word
that opens it, the word that opens the next ("but"), and its place in the text.
"""

import msgspec
import numpy as np

from rts.arrays import Array, firsts, locate, offsets_of, sizes_of, total
from rts.batch import Leaning
from rts.model.terms import PRECISION, Charges, TermModel
from rts.text.grams import Grams
from rts.text.tokens import Tokens

DAMPING = 4.0  # Added to a text's energy, so that one faint word is not a sure verdict
REACH = 20  # Tokens on either side of a clause that make its passage
SLOPE, FLOOR = 2.0, 0.0
_PLACES, _EIGHTHS, _LENGTHS, _GRADES = 5, 8, 8, 8


class Clauses(msgspec.Struct, frozen=True):
    """One entry a clause, except `peak` and `length`, which have one a text."""

    rows: Array
    scale: Array  # Relevance over the text's norm: turns a charge into a logit, before the gate
    lean: Array  # Scaled polarity
    cues: Array  # A row for each kind of cue, holding columns of TermModel.gates
    peak: Array  # The opinion logit of the text's most opinionated passage
    length: Array


def cue_count(openers: Array) -> int:
    return 3 * (len(openers) + 1) + 2 * _PLACES + _EIGHTHS + _LENGTHS + _GRADES


def clauses_of(tokens: Tokens, grams: Grams, charges: Charges, openers: Array) -> Clauses:
    count, starts = len(tokens.offsets) - 1, grams.openers
    ends = np.append(starts, len(grams.rows))[1:]
    rows = grams.rows[starts]
    heads = firsts(rows).nonzero()[0]

    sums = offsets_of(charges.opinion.astype(np.int64))
    left = np.maximum(starts - REACH, tokens.offsets[rows])
    right = np.minimum(ends + REACH, tokens.offsets[rows + 1])
    passage = (sums[right] - sums[left]) / np.sqrt(right - left) / PRECISION
    peak = np.zeros(count)
    peak[rows[heads]] = np.maximum.reduceat(passage, heads)
    relevance = np.exp(
        np.logaddexp(0, SLOPE * (FLOOR - peak))[rows] - np.logaddexp(0, SLOPE * (FLOOR - passage))
    )
    energy = total(rows, relevance * np.add.reduceat(charges.energy, starts), count)
    scale = relevance / np.sqrt(energy + DAMPING)[rows]

    def words(places: Array) -> Array:
        numbers = np.zeros(len(places), np.int64)
        found, known = locate(openers, tokens.keys[places])
        numbers[found] = known + 1
        return numbers

    opener = words(starts)
    sizes = np.bincount(rows, minlength=count)
    before = np.arange(len(rows)) - offsets_of(sizes)[rows]
    after = sizes[rows] - 1 - before
    own = (sums[ends] - sums[starts]) / np.sqrt(ends - starts) / PRECISION
    length = np.log2(sizes_of(tokens.offsets) + 1)
    kinds = [
        (opener, len(openers) + 1),
        (np.append(opener, 0)[1:] * (after > 0), len(openers) + 1),
        (words(ends - 1), len(openers) + 1),
        (before, _PLACES),
        (after, _PLACES),
        (before * _EIGHTHS // sizes[rows], _EIGHTHS),
        (length[rows] - 1, _LENGTHS),
        (np.maximum(own + 3, 0), _GRADES),
    ]
    cues = np.empty((len(kinds), len(rows)), np.int64)
    base = 0
    for cue, (values, size) in zip(cues, kinds, strict=True):
        cue[:] = np.minimum(values, size - 1) + base
        base += size
    return Clauses(rows, scale, scale * np.add.reduceat(charges.polarity, starts), cues, peak, length)


def gates_of(clauses: Clauses, gates: Array) -> Array:
    weights: Array = np.maximum(gates.ravel()[clauses.cues + (clauses.lean > 0) * gates.shape[1]].sum(0), 0)
    return weights


def sides(clauses: Clauses, gates: Array) -> tuple[Array, Array]:
    """Each text's evidence for and against, both as positive logits."""
    lean, count = clauses.lean * gates, len(clauses.peak)
    return total(clauses.rows, np.maximum(lean, 0), count), total(clauses.rows, np.maximum(-lean, 0), count)


def opinion_signs(clauses: Clauses, pro: Array, contra: Array) -> Array:
    """What tells a text with an opinion from one with none, a row for each sign."""
    return np.array([np.ones_like(pro), clauses.peak, np.maximum(pro, contra), pro + contra, clauses.length])


def read(model: TermModel, tokens: Tokens, grams: Grams, charges: Charges) -> tuple[Leaning, Array]:
    """Each text's leaning, and the factor that turns each token's polarity into its part of the logit."""
    clauses = clauses_of(tokens, grams, charges, model.openers)
    gates = gates_of(clauses, model.gates)
    pro, contra = sides(clauses, gates)
    opinion = (opinion_signs(clauses, pro, contra) * model.opinion_weights[:, None]).sum(0)
    leaning = Leaning(pro - contra, np.full(len(pro), model.bias), opinion, np.minimum(pro, contra))
    return leaning, (clauses.scale * gates)[grams.clauses]
