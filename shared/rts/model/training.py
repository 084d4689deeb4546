"""Trains the model. The same reviews and seed give the same model."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse

from rts.arrays import Array
from rts.errors import InputError
from rts.model import logistic, reading
from rts.model.counting import count_words
from rts.model.examples import FOLDS, Examples, gather
from rts.model.model import Model
from rts.model.reading import Clauses
from rts.model.terms import GramTable, TermModel
from rts.model.weights import Learner
from rts.records import Review
from rts.text.grams import grams_of
from rts.text.tokens import split, split_all

_OPENERS = 400
_GATE_PENALTY = 30.0
_PLAIN_WEIGHT = 0.9
_VOTE = 0.3


def train(
    reviews: Sequence[Review], seed: int = 0, report: Callable[[str], None] = lambda step: None
) -> Model:
    """Train both profiles' statistics on labelled reviews and sentences."""
    words = count_words(reviews, least=5)
    if len(words["rts"].domains) < FOLDS:
        raise InputError(f"training needs reviews from {FOLDS} domains or more, to calibrate on unseen ones")
    return Model(train_terms(reviews, seed, report), words)


def train_terms(reviews: Sequence[Review], seed: int, report: Callable[[str], None]) -> TermModel:
    rng = np.random.default_rng(seed)
    examples = gather(reviews, rng)
    report(f"Counting n-grams in {len(examples.texts):,} texts")
    tokens = split_all(examples.texts)
    grams = grams_of(tokens)
    edges = np.concatenate([tokens.keys[grams.openers], tokens.keys[grams.openers - 1]])
    keys, counts = np.unique(edges, return_counts=True)
    openers = np.sort(keys[counts.argsort(kind="stable")[-_OPENERS:]])
    learner = Learner(examples, tokens, grams, rng)
    del tokens, grams

    # Gates and calibration are fitted on what the weights say of domains that they never saw.
    unseen = []
    for fold in range(FOLDS):
        report(f"Fitting without domain group {fold + 1} of {FOLDS}")
        table = learner.fit(examples.folds != fold)
        rows = (examples.folds == fold).nonzero()[0]
        for start in range(0, len(rows), 2_000):
            part = rows[start : start + 2_000]
            unseen.append((part, _clauses(table, [examples.texts[row] for row in part], openers)))
    gates, bias = _fit_gates(examples, unseen, reading.cue_count(openers))
    opinion = _fit_opinion(examples, unseen, gates)
    report("Fitting on every domain")
    return TermModel(learner.fit(examples.folds >= 0), openers, gates, bias, opinion, _VOTE)


def _clauses(table: GramTable, texts: list[str], openers: Array) -> Clauses:
    tokens = split(texts)
    grams = grams_of(tokens)
    return reading.clauses_of(tokens, grams, table.charges(grams), openers)


def _fit_gates(examples: Examples, unseen: list[tuple[Array, Clauses]], cues: int) -> tuple[Array, float]:
    blocks = []
    for rows, clauses in unseen:
        columns = clauses.cues + (clauses.lean > 0) * cues
        cells = (np.tile(clauses.lean, len(columns)), (np.tile(clauses.rows, len(columns)), columns.ravel()))
        blocks.append(sparse.csr_array(cells, (len(rows), 2 * cues)))
    by_cue = sparse.vstack(blocks)
    kinds = len(unseen[0][1].cues)
    # One weight that every clause shares, and the bias, go unpenalised.
    shared = np.stack([by_cue.sum(1) / kinds, np.ones(by_cue.shape[0])], axis=1)
    rows = np.concatenate([rows for rows, _ in unseen])
    penalty = np.append(np.full(2 * cues, _GATE_PENALTY), [1e-3, 1e-3])
    targets = (examples.signs[rows] + 1) / 2
    fitted = logistic.fit(sparse.hstack([by_cue, shared]), targets, examples.polarity_weights[rows], penalty)
    return (fitted[:-2] + fitted[-2] / kinds).reshape(2, cues), float(fitted[-1])


def _fit_opinion(examples: Examples, unseen: list[tuple[Array, Clauses]], gates: Array) -> Array:
    signs = [
        reading.opinion_signs(clauses.rows, clauses.lean * reading.gates_of(clauses, gates), clauses.sums)
        for _, clauses in unseen
    ]
    rows = np.concatenate([rows for rows, _ in unseen])
    # Plain fact is weighed up to fit the n-grams, as there is little of it. The threshold must not lean so.
    weights = np.where(examples.signs == 0, _PLAIN_WEIGHT, examples.opinion_weights)[rows]
    return logistic.fit(np.hstack(signs).T, examples.signs[rows] != 0, weights, 1.0)
