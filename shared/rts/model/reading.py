"""Reads whole texts with the term model, clause by clause.

A clause counts for more or less by two factors. Its relevance is how much the passage around it reads as
opinion, so that pages of fact do not drown a short review. Its gate is learned from cues such as the word
that opens it, the word that opens the next ("but"), and its place in the text.
"""

from itertools import pairwise

import msgspec
import numpy as np

from rts.arrays import Array, firsts, locate, offsets_of, sizes_of, total
from rts.batch import Leaning
from rts.model.terms import PRECISION, Charges, TermModel
from rts.text.grams import Grams
from rts.text.tokens import Tokens

DAMPING = 4.0  # Added to a text's energy, so that one faint word is not a sure verdict
REACH = 20  # Tokens on either side of a clause that make its passage
SLOPE, FLOOR, SWITCH, PLAIN, SHORT, DOUBT = 1.0, 0.5, 4.0, 300, 6, 0.5
_PLACES, _EIGHTHS, _LENGTHS, _GRADES = 5, 8, 8, 8


class Clauses(msgspec.Struct, frozen=True):
    """One entry a clause, except `peak` and `length`, which have one a text."""

    rows: Array
    scale: Array  # Relevance over the text's norm: turns a charge into a logit, before the gate
    lean: Array  # Scaled polarity
    cues: Array  # A row for each kind of cue, holding columns of TermModel.gates
    opinion: Array
    length: Array
    padding: Array


def cue_count(openers: Array) -> int:
    return 3 * (len(openers) + 1) + 2 * _PLACES + _EIGHTHS + _LENGTHS + _GRADES


def _smooth(evidence: Array, heads: Array) -> Array:
    """Each clause's evidence with what its neighbours pass on: a two-state chain that pays SWITCH to change."""
    values, margins = evidence.tolist(), evidence.tolist()
    for start, end in pairwise([*heads.tolist(), len(values)]):
        for order in (range(start, end), range(end - 1, start - 1, -1)):
            carried = 0.0
            for clause in order:
                margins[clause] += carried
                carried += values[clause]
                carried = SWITCH if carried > SWITCH else -SWITCH if carried < -SWITCH else carried
    return np.array(margins)


def clauses_of(tokens: Tokens, grams: Grams, charges: Charges, openers: Array) -> Clauses:
    count, starts = len(tokens.offsets) - 1, grams.openers
    ends = np.append(starts, len(grams.rows))[1:]
    rows = grams.rows[starts]
    heads = firsts(rows).nonzero()[0]

    sizes = ends - starts
    opinions = np.add.reduceat(charges.opinion, starts) / PRECISION
    own = opinions / np.sqrt(sizes)
    lengths = sizes_of(tokens.offsets)
    margins = _smooth(SLOPE * (own - FLOOR) * np.minimum(sizes / SHORT, 1), heads)
    likely = -np.logaddexp(0, -margins)
    likely -= np.maximum.reduceat(likely, heads).repeat(np.diff(heads, append=len(rows)))
    relevance = np.exp(likely)
    # A few plain sentences are part of a review; pages of them are not.
    plain = lengths - total(rows, relevance * sizes, count)
    relevance += (1 - relevance) / (1 + (plain[rows] / PLAIN) ** 4)
    length = total(rows, relevance * sizes, count)
    opinion = total(rows, relevance * opinions, count)
    padding = np.log2((lengths + 1) / (length + 1))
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
    kinds = [
        (opener, len(openers) + 1),
        (np.append(opener, 0)[1:] * (after > 0), len(openers) + 1),
        (words(ends - 1), len(openers) + 1),
        (before, _PLACES),
        (after, _PLACES),
        (before * _EIGHTHS // sizes[rows], _EIGHTHS),
        (np.log2(length + 1)[rows], _LENGTHS),
        (np.maximum(own + 3, 0), _GRADES),
    ]
    cues = np.empty((len(kinds), len(rows)), np.int64)
    base = 0
    for cue, (values, size) in zip(cues, kinds, strict=True):
        cue[:] = np.minimum(values, size - 1) + base
        base += size
    return Clauses(
        rows, scale, scale * np.add.reduceat(charges.polarity, starts), cues, opinion, length, padding
    )


def gates_of(clauses: Clauses, gates: Array) -> Array:
    weights: Array = np.maximum(gates.ravel()[clauses.cues + (clauses.lean > 0) * gates.shape[1]].sum(0), 0)
    return weights


def sides(clauses: Clauses, gates: Array) -> tuple[Array, Array]:
    """Each text's evidence for and against, both as positive logits."""
    lean, count = clauses.lean * gates, len(clauses.length)
    return total(clauses.rows, np.maximum(lean, 0), count), total(clauses.rows, np.maximum(-lean, 0), count)


def opinion_signs(pro: Array, contra: Array, opinion: Array, length: Array) -> Array:
    """What tells a text with an opinion from one with none, a row for each sign."""
    signs = [opinion / np.sqrt(length + 1), np.maximum(pro, contra), pro + contra, np.log2(length + 1)]
    return np.array([np.ones_like(pro), *signs])


def _leaning(
    model: TermModel, pro: Array, contra: Array, opinion: Array, length: Array, doubt: Array | float
) -> Leaning:
    logits = (opinion_signs(pro, contra, opinion, length) * model.opinion_weights[:, None]).sum(0) - doubt
    return Leaning(pro - contra, np.full(len(pro), model.bias), logits, np.minimum(pro, contra))


def lean_passages(
    model: TermModel, pro: Array, contra: Array, energy: Array, opinion: Array, length: Array
) -> Leaning:
    """The leaning of passages that the caller has cut out and summed."""
    scale = 1 / np.sqrt(energy + DAMPING)
    return _leaning(model, pro * scale, contra * scale, opinion, length, 0)


def read(model: TermModel, tokens: Tokens, grams: Grams, charges: Charges) -> tuple[Leaning, Array]:
    """Each text's leaning, and the factor that turns each token's polarity into its part of the logit."""
    clauses = clauses_of(tokens, grams, charges, model.openers)
    gates = gates_of(clauses, model.gates)
    leaning = _leaning(
        model, *sides(clauses, gates), clauses.opinion, clauses.length, DOUBT * clauses.padding
    )
    return leaning, (clauses.scale * gates)[grams.clauses]
