"""Learns each n-gram's weights: two logistic regressions, one for polarity and one for opinion."""

import numpy as np
from scipy import sparse

from rts.arrays import Array, distinct_pairs, firsts, locate, offsets_of, ranges, shifted, sizes_of, total
from rts.models import logistic
from rts.models.terms.clauses import norms
from rts.models.terms.table import PRECISION, NgramTable
from rts.tables import Tokens
from rts.text.ngrams import Ngrams
from rts.text.tokens import vocabulary
from rts.training.terms.examples import Examples
from rts.training.terms.lexicon import HINTS, graded_keys
from rts.training.terms.word_vectors import word_vectors
from rts.training.written import identity_words

_LEAST_TEXTS = 4  # An n-gram in fewer texts is left out, which also keeps any one review out of the model.
_POWER = 0.75
_VECTOR, _HINT = 0.3, 0.5  # The scale of a word's vector and of its grade, beside its own feature
_FLOOR = 0.5  # The least strength of a mildly graded word
# Penalty and dropout
_POLARITY_FIT, _SHORT_FIT, _OPINION_FIT = (1 / 12, 0.1), (0.15, 0.3), (0.5, 1.5)


def identity_keys() -> Array:
    return vocabulary(" ".join(word for words in identity_words().values() for word in words))


def without_identities(tokens: Tokens, ngrams: Ngrams) -> Array:
    """The n-grams' keys, with 0 for those that hold a name, sex, race, religion or nationality.

    Those get no weight, so the model cannot tell one such word from another.
    """
    in_word = np.isin(tokens.keys, identity_keys())
    in_pair = in_word | shifted(in_word, False)
    keys: Array = ngrams.keys * ~np.array([in_word, in_pair, in_pair | shifted(in_pair, False)])
    return keys


class Learner:
    """The examples as a matrix of n-gram counts, to fit on any part of them."""

    def __init__(self, examples: Examples, tokens: Tokens, ngrams: Ngrams, rng: np.random.Generator) -> None:
        self._examples = examples
        keys, rows = distinct_pairs(
            without_identities(tokens, ngrams).ravel(), np.tile(ngrams.rows.astype(np.int32), 3)
        )
        starts = firsts(keys).nonzero()[0]
        texts = np.diff(starts, append=len(keys))
        listed, hints, grades = graded_keys()
        distinct = keys[starts]
        self.keys = np.union1d(distinct[(texts >= _LEAST_TEXTS) & (distinct != 0)], listed)
        found, columns = locate(self.keys, distinct)
        rows = rows[ranges(starts[found], texts[found])].astype(np.int32)
        sizes = total(columns, texts[found], len(self.keys)).astype(np.int64)
        cells = (np.ones(len(rows), np.float32), rows, offsets_of(sizes).astype(np.int32))
        self._presence = sparse.csc_array(cells, (len(examples.texts), len(self.keys))).tocsr()
        self._lengths = np.maximum(sizes_of(tokens.offsets), 1)

        self._words = locate(np.union1d(ngrams.keys[0], listed), self.keys)[0]
        running = np.full(len(ngrams.rows), -1, np.int32)
        found, numbers = locate(self.keys[self._words], ngrams.keys[0])
        running[found] = numbers
        self._vectors = np.pad(_VECTOR * word_vectors(running, len(self._words), rng), ((0, 0), (0, HINTS)))
        self._vectors[self.keys[self._words].searchsorted(listed), hints - HINTS] = _HINT
        self._floor = np.zeros(len(self.keys), np.float32)
        self._floor[self.keys.searchsorted(listed)] = _FLOOR * np.sqrt(grades)

    def fit(self, used: Array) -> NgramTable:
        examples = self._examples
        targets, weights = (examples.signs + 1) / 2, examples.polarity_weights * used
        strength = self._strength(weights)
        lengths = norms(self._presence @ strength**2)
        polarity = self._regress(strength, lengths, targets, weights, *_POLARITY_FIT)
        short = self._regress(strength, lengths, targets, examples.short_weights * used, *_SHORT_FIT)
        values = np.stack([polarity, short - polarity, strength**2, self._opinion(used, strength)], axis=1)
        return NgramTable(self.keys, np.rint(values * PRECISION).clip(-32767, 32767).astype(np.int16))

    def _strength(self, weights: Array) -> Array:
        """Each n-gram is scaled by the size of its naive Bayes log ratio."""
        signs = self._examples.signs
        pro, contra = (self._presence.T @ (weights * (signs == sign)).astype(np.float32) for sign in (1, -1))
        ratio = np.log((pro + 1) / (contra + 1) * (contra.sum() + 1) / (pro.sum() + 1))
        strength: Array = np.maximum(np.abs(ratio) ** _POWER * (pro + contra > 0), self._floor)
        return strength

    def _opinion(self, used: Array, strength: Array) -> Array:
        examples = self._examples
        scales = (1 + strength / 2).astype(np.float32)
        return self._regress(
            scales,
            np.sqrt(self._lengths),
            examples.signs != 0,
            examples.opinion_weights * used,
            *_OPINION_FIT,
        )

    def _regress(
        self, scales: Array, divisors: Array, targets: Array, weights: Array, penalty: float, dropout: float
    ) -> Array:
        """A word's weight is its own coefficient plus a linear function of its vector."""
        rows = weights.nonzero()[0]
        matrix = self._presence[rows]
        matrix.data = scales[matrix.indices] / divisors[rows].astype(np.float32).repeat(
            sizes_of(matrix.indptr)
        )
        size, words, vectors = len(self.keys), self._words, self._vectors

        def merge(coefficients: Array) -> Array:
            merged = coefficients[:size].astype(np.float32)
            merged[words] += vectors @ coefficients[size:].astype(np.float32)
            return merged

        def backward(errors: Array) -> Array:
            gradient = matrix.T @ errors.astype(np.float32)
            return np.concatenate([gradient, gradient[words] @ vectors])

        curvature = logistic.curvature_of(matrix, weights[rows])
        # A penalty that grows with curvature is, to second order, training with features dropped at random.
        penalties = np.concatenate([penalty + dropout * curvature, np.full(vectors.shape[1], penalty)])
        curvature = np.concatenate([curvature, 3 * curvature[words] @ vectors**2])
        coefficients = logistic.solve(
            lambda values: matrix @ merge(values),
            backward,
            curvature,
            targets[rows],
            weights[rows],
            penalties,
        )
        fitted: Array = merge(coefficients) * scales
        return fitted
