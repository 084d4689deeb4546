"""From logits to the labels and scores that results show."""

import numpy as np

from rts.arrays import Array, rounded
from rts.records import Label
from rts.tables import Logits

LABELS: list[Label] = ["negative", "positive", "mixed", "neutral"]
NEGATIVE, POSITIVE, MIXED, NEUTRAL = range(4)


def label_numbers(logits: Logits) -> Array:
    numbers: Array = np.where(
        logits.opinion < 0, NEUTRAL, np.where(logits.mixed > 0, MIXED, logits.polarity >= 0)
    )
    return numbers


def labels_of(logits: Logits) -> list[Label]:
    return [LABELS[number] for number in label_numbers(logits).tolist()]


def scores_of(polarity: Array) -> list[float]:
    """tanh(logit / 2), which is twice the probability less one. Rounding never takes away the sign."""
    sizes = np.maximum(rounded(np.tanh(np.abs(polarity) / 2), 6), 1e-6)
    scores: list[float] = np.copysign(sizes, polarity).tolist()
    return scores
