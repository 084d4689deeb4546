"""The paper's naive Bayes sentiment classifiers: Table 1, and the two baselines of Table 2."""

from collections.abc import Sequence

import msgspec
import numpy as np
from scipy import sparse

from rts.arrays import Array, firsts
from rts.models.words import add_one, presence
from rts.records import Review
from rts.text.tokens import split_all

FOLDS = 5


class Bayes(msgspec.Struct, frozen=True):
    """Log odds of positive: the prior's, and what each stem adds. A stem never seen in training adds 0."""

    prior: float
    weights: Array


class Corpus:
    """Positive and negative reviews, shuffled, as the stems that each one holds."""

    def __init__(self, reviews: Sequence[Review]) -> None:
        keys, rows = presence(split_all([review.text for review in reviews], stem=True))
        new = firsts(keys)
        cells = (np.ones(len(rows), np.float32), (rows, new.cumsum() - 1))
        self._presence = sparse.csr_array(cells, (len(reviews), int(new.sum())))
        self._positive = np.array([review.label == "positive" for review in reviews])
        domains = np.array([review.domain for review in reviews])
        self.rows = {name: (domains == name).nonzero()[0] for name in sorted({r.domain for r in reviews})}
        self._classifiers = {name: self.fit(rows) for name, rows in self.rows.items()}

    def fit(self, rows: Array) -> Bayes:
        sides = np.stack([~self._positive[rows], self._positive[rows]], axis=1)
        counts = self._presence[rows].T @ sides.astype(np.float32)
        seen = counts.any(1)
        logs = add_one(counts[seen])
        weights = np.zeros(len(counts))
        weights[seen] = logs[:, 1] - logs[:, 0]
        negative, positive = np.log(sides.sum(0) + 1)
        return Bayes(positive - negative, weights)

    def log_odds(self, classifier: Bayes, rows: Array) -> Array:
        odds: Array = self._presence[rows] @ classifier.weights + classifier.prior
        return odds

    def across(self, trained: str, tested: str) -> Array:
        """One domain's classifier on a domain's reviews; on its own, by stratified cross-validation."""
        rows = self.rows[tested]
        if trained != tested:
            return self.log_odds(self._classifiers[trained], rows)
        folds, odds = np.empty(len(rows), int), np.empty(len(rows))
        folds[self._positive[rows].argsort(kind="stable")] = np.arange(len(rows)) % FOLDS
        for fold in range(FOLDS):
            odds[folds == fold] = self.log_odds(self.fit(rows[folds != fold]), rows[folds == fold])
        return odds

    def all_data(self, tested: str) -> Array:
        """Section 4.2: one classifier, from as many reviews of each other domain as the smallest has."""
        others = [rows for name, rows in self.rows.items() if name != tested]
        share = min(map(len, others))
        return self.log_odds(self.fit(np.concatenate([rows[:share] for rows in others])), self.rows[tested])

    def ensemble(self, tested: str) -> Array:
        """Section 4.3: each other domain's classifier has one vote. A tie goes by their summed log odds."""
        odds = np.array([self.across(name, tested) for name in self.rows if name != tested])
        votes = np.sign(odds).sum(0)
        decided: Array = np.where(votes != 0, votes, np.sign(odds.sum(0)))
        return decided
