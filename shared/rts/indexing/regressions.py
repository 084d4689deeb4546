"""Fits the regressions that profiles/own_cases.py applies."""

import numpy as np
from scipy import sparse

from rts.arrays import Array, sigmoid
from rts.casebase.engine import UNIT
from rts.casebase.segment import Regression
from rts.models import logistic
from rts.profiles.own_cases import CONSTANT, feature_scales
from rts.tables import Bags

# For each label in order, the probability of positive, of an opinion, and of a mixed one
_GOALS = np.array([(0, 1, 0), (1, 1, 0), (0.5, 1, 1), (0.5, 0, 0)])
# The constants were chosen by teaching left-out public domains.
_PENALTY = 0.025
_HIGH_ERROR_RATE = 0.25  # Below this, mistakes are mostly noise, so the penalty rises.
_MOST_NGRAMS, _STEPS = (
    50_000,
    30,
)  # These bound the time that many cases take. The commonest n-grams are kept.
_PRECISION = 2.0**20  # Weights that are multiples of its inverse sum exactly, in whatever order.


def fit(domain: str, labels: Array, logits: Array, bags: Bags, vectors: Array) -> tuple[Regression, Array]:
    """The regression, and each case's weight in its polarity. `logits` is (3, cases)."""
    goals = _GOALS[labels]
    keys, terms = _term_matrix(bags)
    scales = feature_scales(vectors.shape[1])
    dense = np.column_stack(
        [vectors * scales.astype(np.float32), np.full(len(labels), CONSTANT**0.5, np.float32)]
    )

    def forward(flat: Array) -> Array:
        weights = flat.reshape(-1, 3).astype(np.float32)
        sums: Array = terms @ weights[: len(keys)] + dense @ weights[len(keys) :]
        return sums.ravel()

    def backward(flat: Array) -> Array:
        errors = flat.reshape(-1, 3).astype(np.float32)
        return np.vstack([terms.T @ errors, (errors.T @ dense).T]).ravel()

    # The three logits are fitted at once, since each pass over the features then serves them all.
    penalties = _penalties(goals, logits.T)
    curvature = np.append(logistic.curvature_of(terms, np.ones(len(labels))), 0.1 * (dense**2).sum(0))
    offsets, each_penalty = logits.T.ravel(), np.tile(penalties, len(curvature))
    fitted = logistic.solve(
        forward,
        backward,
        curvature.repeat(3),
        goals.ravel(),
        np.ones(goals.size),
        each_penalty,
        offsets,
        _STEPS,
    )
    errors = goals - sigmoid(forward(fitted) + offsets).reshape(-1, 3)
    by_terms, by_vectors, (bias,) = np.split(fitted.reshape(-1, 3), [len(keys), -1])
    by_vectors = np.rint(by_vectors * scales[:, None] * _PRECISION) / _PRECISION
    regression = Regression(
        domain, keys, (by_terms / UNIT).astype(np.float32), by_vectors, bias * CONSTANT**0.5
    )
    return regression, errors[:, 0] / penalties[0]


def _term_matrix(bags: Bags) -> tuple[Array, sparse.csr_array]:
    """The sorted keys of the n-grams that are kept, and float32 (cases, those n-grams)."""
    keys, columns, counts = np.unique(bags.keys, return_inverse=True, return_counts=True)
    values = bags.weights / np.float32(UNIT)
    matrix = sparse.csr_array((values, columns, bags.offsets), (len(bags.offsets) - 1, len(keys)))
    kept = np.sort((-counts).argsort(kind="stable")[:_MOST_NGRAMS])
    return keys[kept], matrix[:, kept]


def _penalties(goals: Array, logits: Array) -> Array:
    """One for each logit. Both arrays are (cases, 3)."""
    sided = goals != 0.5  # A neutral case has no polarity to get wrong.
    wrong = sided & ((logits > 0) != goals)
    error_rates = (wrong.sum(0) + 1) / (sided.sum(0) + 5)  # As if five more cases had one error
    penalties: Array = _PENALTY * np.maximum(_HIGH_ERROR_RATE / error_rates, 1) ** 3
    return penalties
