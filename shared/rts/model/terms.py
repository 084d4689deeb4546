"""The rts profile's term model: learned n-gram weights, and the weights that combine them."""

import msgspec
import numpy as np

from rts.arrays import Array, firsts, locate, sort_pairs
from rts.text.grams import Grams

PRECISION = 1024  # The table holds whole numbers of this many to the unit.
POLARITY, TERSE, ENERGY, OPINION = range(4)
_TERSE_SHARE, _TERSE_TOKENS = 0.7, 35


class Charges(msgspec.Struct, frozen=True):
    """What each n-gram says before its clause is weighed, laid out as Grams.keys."""

    polarity: Array
    energy: Array  # Squared strength; the root of its sum normalises a text
    opinion: Array  # How much more it reads like opinion than like plain fact
    repeats: Array  # The same number for the same n-gram in the same text; flat


class GramTable(msgspec.Struct, frozen=True):
    """A row of four weights for each of the sorted `keys`.

    TERSE is polarity again, as learned from sentences and short reviews, and as a difference from POLARITY.
    The shorter a text is, the more of it is used.
    """

    keys: Array
    values: Array

    def charges(self, grams: Grams) -> Charges:
        keys, places = sort_pairs(grams.keys.ravel(), np.arange(grams.keys.size, dtype=np.uint32))
        new = firsts(keys)
        distinct = keys[new.nonzero()[0]]
        found, entries = locate(self.keys, distinct)
        values = np.zeros((4, len(distinct)), np.float32)
        values[:, found] = self.values.take(entries, axis=0).T * np.float32(1 / PRECISION)

        numbers, repeats = np.empty((2, len(keys)), np.int64)
        numbers[places] = new.cumsum() - 1
        repeats[places] = (new | firsts(grams.rows.take(places, mode="wrap"))).cumsum() - 1
        polarity, terse, energy, opinion = values.take(numbers, axis=1).reshape(4, *grams.keys.shape)
        lengths = np.bincount(grams.rows)
        polarity += terse * (_TERSE_SHARE / (1 + (lengths / _TERSE_TOKENS) ** 3)).astype(np.float32).repeat(
            lengths
        )
        return Charges(polarity, energy, opinion, repeats)


class TermModel(msgspec.Struct, frozen=True):
    table: GramTable
    openers: Array  # Sorted keys of the words that often open or close a clause
    gates: Array  # For negative and positive clauses, what each cue adds to the clause's weight
    bias: float
    opinion_weights: Array
    vote: float  # What a unanimous vote of identical public cases would add to the logit
