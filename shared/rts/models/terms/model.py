"""The term model, from tokens to logits."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from rts.arrays import Array, sizes_of, total
from rts.models.terms import gates, logits
from rts.models.terms.clauses import Clauses, clauses_of
from rts.models.terms.table import NgramTable, NgramWeights
from rts.tables import Logits, Tokens
from rts.text.ngrams import Ngrams, ngrams_of
from rts.text.tokens import split

_TEXTS_AT_ONCE = 500  # Bounds the memory that a whole corpus takes.


class Features(NamedTuple):
    """A batch before its clauses are gated. Training fits the gates on these."""

    ngrams: Ngrams
    weights: NgramWeights
    clauses: Clauses
    gate_columns: Array


class Reading(NamedTuple):
    """What the term model makes of a batch."""

    tokens: Tokens
    features: Features
    contributions: Array  # float64 (tokens,): each token's part of its text's logit
    logits: Logits


def features_of(tokens: Tokens, table: NgramTable, cue_words: Array) -> Features:
    ngrams = ngrams_of(tokens)
    weights = table.look_up(ngrams)
    clauses = clauses_of(tokens, ngrams, weights)
    cues = gates.cues_of(tokens, ngrams, clauses, cue_words)
    return Features(ngrams, weights, clauses, gates.columns_of(cues, clauses.polarity, cue_words))


class TermModel(msgspec.Struct, frozen=True):
    table: NgramTable
    known_words: Array  # uint32, sorted: the keys that a stretched word such as "gooood" may be read as
    cue_words: Array  # uint32, sorted: the keys of the words that most often open or close a clause
    gate_weights: Array  # float64 (gates.column_count,)
    bias: float
    opinion_weights: Array  # float64: one for each of logits.opinion_features

    def tokenize(self, texts: Sequence[str]) -> Tokens:
        return split(texts, known=self.known_words)

    def read(self, tokens: Tokens) -> Reading:
        features = features_of(tokens, self.table, self.cue_words)
        clauses, gate = features.clauses, gates.gates_of(features.gate_columns, self.gate_weights)
        found = self._logits(clauses, clauses.polarity * gate, sizes_of(tokens.offsets))
        return Reading(tokens, features, clauses.token_polarity * gate.repeat(clauses.sizes), found)

    def _logits(self, clauses: Clauses, gated: Array, lengths: Array) -> Logits:
        rows, sums = clauses.rows, clauses.sums
        summed, penalty = total(rows, gated, len(lengths)), logits.padding_penalty(lengths, sums.length)
        opinion = (logits.opinion_features(rows, gated, sums) * self.opinion_weights[:, None]).sum(0)
        conflict = logits.conflict(rows, gated, sums.length) - penalty / 2
        polarity = summed + self.bias
        return Logits(
            polarity, opinion - penalty * logits.doubt(summed), logits.mixed_margin(conflict, polarity)
        )

    def read_all(self, texts: Sequence[str]) -> Iterator[Reading]:
        """Read any number of texts, a batch at a time."""
        for start in range(0, len(texts) or 1, _TEXTS_AT_ONCE):
            yield self.read(self.tokenize(texts[start : start + _TEXTS_AT_ONCE]))

    def predict(self, texts: Sequence[str]) -> Logits:
        batches = [msgspec.structs.astuple(reading.logits) for reading in self.read_all(texts)]
        return Logits(*np.concatenate(batches, axis=1))
