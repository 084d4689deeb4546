"""Fits the regressions that profiles/own_cases.py applies."""

import numpy as np
from scipy import sparse

from rts.arrays import Array, sigmoid, sizes_of
from rts.casebase.embedded import Postings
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
# These bound the time that many cases take. The commonest n-grams are kept.
_MOST_NGRAMS, _STEPS = 50_000, 30
_PRECISION = 2.0**20  # Weights that are multiples of its inverse sum exactly, in whatever order.


def fit(domain: str, digest: str, labels: Array, logits: Array, bags: Bags, vectors: Array) -> Regression:
    """`logits` is (3, cases)."""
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
    by_terms, case_weights = (by_terms / UNIT).astype(np.float32), errors[:, 0] / penalties[0]
    return Regression(domain, digest, keys, by_terms, by_vectors, bias * CONSTANT**0.5, case_weights)


def _term_matrix(bags: Bags) -> tuple[Array, sparse.csr_array]:
    """The sorted keys of the n-grams that are kept, and float32 (cases, those n-grams)."""
    postings = Postings.invert(bags)
    shape = (len(bags.offsets) - 1, len(postings.keys))
    matrix = sparse.csc_array((postings.weights / np.float32(UNIT), postings.cases, postings.offsets), shape)
    kept = np.sort((-sizes_of(postings.offsets)).argsort(kind="stable")[:_MOST_NGRAMS])
    return postings.keys[kept], matrix[:, kept].tocsr()


def _penalties(goals: Array, logits: Array) -> Array:
    """One for each logit. Both arrays are (cases, 3)."""
    sided = goals != 0.5  # A neutral case has no polarity to get wrong.
    wrong = sided & ((logits > 0) != goals)
    error_rates = (wrong.sum(0) + 1) / (sided.sum(0) + 5)  # As if five more cases had one error
    penalties: Array = _PENALTY * np.maximum(_HIGH_ERROR_RATE / error_rates, 1) ** 3
    return penalties
