"""The rts profile's term model: learned n-gram weights, and how much each clause counts."""

import msgspec
import numpy as np

from rts.arrays import Array, firsts, locate, sort_pairs, total
from rts.text.grams import Grams

PRECISION = 1024  # The table holds whole numbers of this many to the unit.
POLARITY, ENERGY, OPINION = range(3)


class Charges(msgspec.Struct, frozen=True):
    """What the n-grams that end at each token say, before their clause is weighed."""

    by_order: Array  # Polarity of the word, pair and triple, laid out as Grams.keys
    polarity: Array  # Their sum, where the repeats of an n-gram in a text share one weight
    energy: Array  # Squared strength, shared likewise; the root of its sum normalises a text
    opinion: Array  # How much more like an opinion than like plain fact, in whole 1/PRECISION


class GramTable(msgspec.Struct, frozen=True):
    """A row of POLARITY, ENERGY and OPINION for each of the sorted `keys`."""

    keys: Array
    values: Array

    def charges(self, grams: Grams) -> Charges:
        size = len(grams.rows)
        # Laid out token by token, so that the repeats of an n-gram in one text end up side by side.
        keys, places = sort_pairs(grams.keys.T.ravel(), np.arange(3 * size))
        new = firsts(keys)
        starts = new.nonzero()[0]
        found, entries = locate(self.keys, keys[starts])
        values = np.zeros((3, len(starts)), np.float32)
        values[:, found] = self.values.take(entries, axis=0).T
        distinct = new.cumsum() - 1
        tokens = places // 3
        runs = (new | firsts(grams.rows[tokens])).cumsum() - 1
        share = (1 / PRECISION / np.bincount(runs))[runs]
        polarity, energy, opinion = values.take(distinct, axis=1)
        by_order = np.empty(3 * size, np.float32)
        by_order[places] = polarity / PRECISION
        return Charges(
            by_order.reshape(size, 3).T,
            total(tokens, polarity * share, size),
            total(tokens, energy * share, size),
            total(tokens, opinion, size),
        )


class TermModel(msgspec.Struct, frozen=True):
    table: GramTable
    openers: Array  # Sorted keys of the words that often open a clause
    gates: Array  # For negative and positive clauses, what each cue adds to the clause's weight
    bias: float
    opinion_weights: Array
    vote: float  # What a unanimous vote of identical public cases adds to the logit
