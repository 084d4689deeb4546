"""A clause's gate: how much it counts in its text's verdict.

The gate is a sum of learned weights, one for each of the clause's cues. Praise and complaint have separate
weights, so the model can learn that a complaint after "but" outweighs the praise before it.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from rts.arrays import Array, locate, offsets_by, offsets_of
from rts.models.terms.clauses import Clauses
from rts.tables import Tokens
from rts.text.ngrams import Ngrams

_PLACES, _EIGHTHS, _LENGTHS, _OPINION_GRADES = 5, 8, 8, 8  # How many values each cue tells apart
_MIDDLE_GRADE = 3  # Of a clause that reads neither as opinion nor as fact


class Cues(NamedTuple):
    """Each is (clauses,). A word is its place among the cue words, from 1, or 0 for any other word."""

    first_word: Array
    last_word: Array
    next_word: Array  # The first word of the next clause
    clauses_before: Array
    clauses_after: Array
    eighth: Array  # Which eighth of the text the clause is in
    log_length: Array  # Of the text
    opinion_grade: Array


@cache
def _cue_offsets(words: int) -> Array:
    """int64 (cues + 1, 1): the first column of each cue, in the order of Cues."""
    return offsets_of([words + 1] * 3 + [_PLACES, _PLACES, _EIGHTHS, _LENGTHS, _OPINION_GRADES])[:, None]


def column_count(cue_words: Array) -> int:
    """The number of gate weights, for complaint and praise together."""
    return 2 * int(_cue_offsets(len(cue_words))[-1, 0])


def cues_of(tokens: Tokens, ngrams: Ngrams, clauses: Clauses, cue_words: Array) -> Cues:
    starts, rows = ngrams.clause_starts, clauses.rows
    edge_words = np.zeros((3, len(starts)), np.int64)
    found, places = locate(cue_words, tokens.keys[np.concatenate([starts, starts + clauses.sizes - 1])])
    edge_words.ravel()[found] = places + 1
    first_word, last_word, next_word = edge_words

    # Places are counted among the relevant clauses, so a review keeps its opening amid pages of other text.
    offsets, counted = offsets_by(rows, len(tokens.offsets) - 1), offsets_of(clauses.relevance > 0.5)
    before, after = counted[:-1] - counted[offsets[rows]], counted[offsets[rows + 1]] - counted[1:]
    next_word[:-1] = first_word[1:] * (after[:-1] > 0)
    return Cues(
        first_word,
        last_word,
        next_word,
        clauses_before=before,
        clauses_after=after,
        eighth=before * _EIGHTHS // (before + after + 1),
        log_length=np.log2(clauses.sums.length + 1)[rows],
        opinion_grade=np.maximum(clauses.opinion / np.sqrt(clauses.sizes) + _MIDDLE_GRADE, 0),
    )


def columns_of(cues: Cues, polarity: Array, cue_words: Array) -> Array:
    """int64 (cues, clauses): the gate weights that each clause uses. A cue is capped at its last value."""
    offsets = _cue_offsets(len(cue_words))
    columns = np.minimum(np.array(cues).astype(np.int64) + offsets[:-1], offsets[1:] - 1)
    with_side: Array = columns + (polarity > 0) * offsets[-1]
    return with_side


def gates_of(columns: Array, gate_weights: Array) -> Array:
    """float64 (clauses,). A gate can silence a clause, but never reverse it."""
    gates: Array = np.maximum(gate_weights[columns].sum(0), 0)
    return gates
