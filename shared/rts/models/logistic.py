"""Weighted logistic regression with soft targets, an offset, and a penalty for each coefficient."""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.optimize import minimize

from rts.arrays import Array, sigmoid

Linear = Callable[[Array], Array]


def solve(
    forward: Linear,
    backward: Linear,
    curvature: Array,
    targets: Array,
    weights: Array,
    penalty: Array | float,
    offset: Array | float = 0.0,
    steps: int = 30,
) -> Array:
    """Fit logits = forward(coefficients) + offset. `backward` is the transpose of `forward`.

    `curvature` estimates the diagonal of the loss's Hessian; scaling by it makes a few dozen steps enough.
    """
    scale = 1 / np.sqrt(curvature + penalty)

    def loss(scaled: Array) -> tuple[float, Array]:
        coefficients = scaled * scale
        logits = forward(coefficients) + offset
        pull = penalty * coefficients
        value = weights @ (np.logaddexp(0, logits) - targets * logits) + pull @ coefficients / 2
        return float(value), (backward(weights * (sigmoid(logits) - targets)) + pull) * scale

    options = {"maxiter": steps, "maxcor": 6}
    fitted: Array = (
        minimize(loss, np.zeros(len(scale)), jac=True, method="L-BFGS-B", options=options).x * scale
    )
    return fitted


def curvature_of(features: sparse.csr_array, weights: Array) -> Array:
    curvature: Array = 0.1 * (features.power(2).T @ weights.astype(np.float32))
    return curvature


def fit(
    features: sparse.csr_array | Array,
    targets: Array,
    weights: Array,
    penalty: Array | float,
    offset: Array | float = 0.0,
    steps: int = 100,
) -> Array:
    matrix = sparse.csr_array(features, dtype=np.float64)
    return solve(
        matrix.__matmul__,
        matrix.T.__matmul__,
        curvature_of(matrix, weights),
        targets,
        weights,
        penalty,
        offset,
        steps,
    )
