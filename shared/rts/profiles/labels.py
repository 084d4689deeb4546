"""From logits to the labels and scores that results show."""

import numpy as np

from rts.arrays import Array, rounded
from rts.records import Label
from rts.tables import Logits

_LABELS: list[Label] = ["negative", "positive", "mixed", "neutral"]


def labels_of(logits: Logits) -> list[Label]:
    numbers = np.where(logits.opinion < 0, 3, np.where(logits.mixed > 0, 2, logits.polarity >= 0))
    return [_LABELS[number] for number in numbers.tolist()]


def scores_of(polarity: Array) -> list[float]:
    """tanh(logit / 2), which is twice the probability less one. Rounding never takes away the sign."""
    sizes = np.maximum(rounded(np.tanh(np.abs(polarity) / 2), 6), 1e-6)
    scores: list[float] = np.copysign(sizes, polarity).tolist()
    return scores
