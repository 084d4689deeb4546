"""Which words are used alike: a truncated SVD of their positive pointwise mutual information with neighbours.

Only training uses this. It lets a rare word borrow weight from common words of the same kind.
"""

import numpy as np
from scipy import sparse

from rts.arrays import Array

DIMENSIONS = 200
_CONTEXTS = 5_000
_WINDOWS = ((1,), (-1,), (2, 3, 4), (-2, -3, -4))


def word_vectors(words: Array, count: int, rng: np.random.Generator) -> Array:
    """Unit vectors for `count` words, from running text as word numbers, with -1 for unknown words."""
    common = np.bincount(words[words >= 0], minlength=count).argsort(kind="stable")[::-1][:_CONTEXTS]
    context_of = np.full(count + 1, -1, np.int32)
    context_of[common] = np.arange(len(common))
    contexts = context_of[words]
    blocks = []
    for window in _WINDOWS:
        pairs = sparse.csr_array((count, len(common)), dtype=np.float32)
        for step in window:
            near = np.roll(contexts, step)
            both = (words >= 0) & (near >= 0)
            pairs += sparse.csr_array(
                (np.ones(both.sum(), np.float32), (words[both], near[both])), pairs.shape
            )
        cells = pairs.tocoo()
        by_word, by_context = pairs.sum(1), pairs.sum(0) ** 0.75
        cells.data = np.maximum(
            np.log(cells.data / by_word[cells.row] / by_context[cells.col] * by_context.sum()), 0
        )
        cells.eliminate_zeros()
        blocks.append(cells)
    matrix = sparse.hstack(blocks, format="csr", dtype=np.float32)
    # Randomised SVD: seeded, and several times faster than ARPACK at this rank.
    basis = rng.standard_normal((matrix.shape[1], DIMENSIONS + 20), np.float32)
    for _ in range(3):
        basis = np.linalg.qr(matrix.T @ (matrix @ basis))[0]
    left, strengths, _ = np.linalg.svd(matrix @ basis, full_matrices=False)
    vectors = (left * np.sqrt(strengths))[:, :DIMENSIONS]
    unit: Array = vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)
    return unit
