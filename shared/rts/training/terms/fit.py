"""Fits the term model: the n-gram weights, and then the gates and thresholds on top of them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from rts.arrays import Array
from rts.models import logistic
from rts.models.terms import gates
from rts.models.terms.clauses import Clauses
from rts.models.terms.logits import opinion_features
from rts.models.terms.model import TermModel, features_of
from rts.tables import Tokens
from rts.text.ngrams import Ngrams, ngrams_of
from rts.text.tokens import split, split_all
from rts.training.examples import Example
from rts.training.terms.examples import FOLDS, Examples, gather
from rts.training.terms.weights import Learner, identity_keys

# The constants were chosen on left-out domains.
_CUE_WORDS = 400
_GATE_PENALTY = 30.0
_NEUTRAL_WEIGHT = 0.9
_TEXTS_AT_ONCE = 2_000


class _Unseen(NamedTuple):
    """Some examples, as read with weights that were fitted without their domains."""

    rows: Array
    clauses: Clauses
    gate_columns: Array


def train_terms(
    labelled: Sequence[Example], known_words: Array, seed: int, report: Callable[[str], None]
) -> TermModel:
    rng = np.random.default_rng(seed)
    examples = gather(labelled, rng)
    report(f"Counting n-grams in {len(examples.texts):,} texts")
    tokens = split_all(examples.texts)
    ngrams = ngrams_of(tokens)
    cue_words, learner = _cue_words(tokens, ngrams), Learner(examples, tokens, ngrams, rng)
    del tokens, ngrams

    # Gates and thresholds are fitted on what the weights say of domains that they never saw.
    unseen = []
    for fold in range(FOLDS):
        report(f"Fitting without domain group {fold + 1} of {FOLDS}")
        table = learner.fit(examples.folds != fold)
        held_out = (examples.folds == fold).nonzero()[0]
        for start in range(0, len(held_out), _TEXTS_AT_ONCE):
            rows = held_out[start : start + _TEXTS_AT_ONCE]
            features = features_of(split([examples.texts[row] for row in rows]), table, cue_words)
            unseen.append(_Unseen(rows, features.clauses, features.gate_columns))
    gate_weights, bias = _fit_gates(examples, unseen, gates.column_count(cue_words))
    opinion_weights = _fit_opinion(examples, unseen, gate_weights)
    report("Fitting on every domain")
    table = learner.fit(examples.folds >= 0)
    return TermModel(table, known_words, cue_words, gate_weights, bias, opinion_weights)


def _cue_words(tokens: Tokens, ngrams: Ngrams) -> Array:
    """The sorted keys of the tokens that most often open or close a clause."""
    edges = tokens.keys[np.concatenate([ngrams.clause_starts, ngrams.clause_starts - 1])]
    keys, counts = np.unique(edges[~np.isin(edges, identity_keys())], return_counts=True)
    return np.sort(keys[counts.argsort(kind="stable")[-_CUE_WORDS:]])


def _fit_gates(examples: Examples, unseen: list[_Unseen], columns: int) -> tuple[Array, float]:
    """A text's logit is linear in the gate weights. Each one's feature is the polarity of its clauses."""
    cues, blocks = len(gates.Cues._fields), []
    for rows, clauses, gate_columns in unseen:
        cells = (np.tile(clauses.polarity, cues), (np.tile(clauses.rows, cues), gate_columns.ravel()))
        blocks.append(sparse.csr_array(cells, (len(rows), columns)))
    by_cue = sparse.vstack(blocks)
    # One weight that every clause shares, and the bias, go all but unpenalised.
    unpenalised = np.stack([by_cue.sum(1) / cues, np.ones(by_cue.shape[0])], axis=1)
    penalty = np.append(np.full(columns, _GATE_PENALTY), [1e-3, 1e-3])
    rows = np.concatenate([part.rows for part in unseen])
    targets, weights = (examples.signs[rows] + 1) / 2, examples.polarity_weights[rows]
    *own, shared, bias = logistic.fit(sparse.hstack([by_cue, unpenalised]), targets, weights, penalty)
    return np.array(own) + shared / cues, float(bias)


def _fit_opinion(examples: Examples, unseen: list[_Unseen], gate_weights: Array) -> Array:
    features = [
        opinion_features(clauses.rows, clauses.polarity * gates.gates_of(columns, gate_weights), clauses.sums)
        for _, clauses, columns in unseen
    ]
    rows = np.concatenate([part.rows for part in unseen])
    # Plain fact is weighed up to fit the n-grams, as there is little of it. The threshold must not lean so.
    weights = np.where(examples.signs == 0, _NEUTRAL_WEIGHT, examples.opinion_weights)[rows]
    return logistic.fit(np.hstack(features).T, examples.signs[rows] != 0, weights, 1.0)
