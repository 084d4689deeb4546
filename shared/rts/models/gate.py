"""Decides how far a text goes: from the term model to the student, and from there to the encoder.

The second step is by the regret of not asking: the chance that the encoder would correct the verdict, less
the chance that it would spoil it. Each of the three logits has a logistic regression that estimates this.
"""

import numpy as np
from msgspec.structs import astuple

from rts.arrays import Array, sigmoid
from rts.models.calibration import Calibration, CombinerInput, length_classes, weighted_sum
from rts.tables import Logits

# The constants were chosen on held-out texts. Terms settle a text that is neither a few words, where one turn
# of phrase decides, nor so long that they may have been drawn to the wrong part of it.
_SETTLED_TOKENS = (45, 450)
_SETTLED_POLARITY, _SETTLED_OPINION, _SETTLED_MIXED = 2.5, 1.0, -1.0
_MISTAKE_COSTS = np.array([1.0, 0.5, 0.1])  # Of a wrong polarity, opinion and mixed
# The regret that is put up with grows with what the encoder would cost, up to a text of this many tokens.
_MOST_REGRET, _COSTLY_TOKENS = 0.015, 100
_CAP = 4.0  # Past this size a logit says no more.


def settled(terms: Logits, lengths: Array) -> Array:
    """bool (texts,): where a network would all but never change the term model's sign."""
    fewest, most = _SETTLED_TOKENS
    sure = (np.abs(terms.polarity) >= _SETTLED_POLARITY) & (terms.opinion >= _SETTLED_OPINION)
    found: Array = sure & (terms.mixed <= _SETTLED_MIXED) & (lengths >= fewest) & (lengths <= most)
    return found


def features(found: CombinerInput, verdict: Logits, doubt: Array) -> Array:
    """(3, features, texts), for polarity, opinion and mixed in turn. `verdict` combines what was `found`.

    The doubt is high for wording that the student often misreads, however sure it seems.
    """
    classes, strength = length_classes(found.lengths), np.minimum(np.abs(verdict.polarity), _CAP)
    of_models = np.clip([astuple(found.terms), astuple(found.network)], -_CAP, _CAP)  # (2, 3, texts)
    by_logit = []
    for number, logit in enumerate(astuple(verdict)):
        agreement = np.sign(logit) * of_models[:, number]
        error, size = weighted_sum(doubt[number], found.vectors.T), np.abs(logit)
        by_logit.append(
            [*classes, *(classes * size), *agreement, strength, found.network.mixed, error, error * size]
        )
    return np.array(by_logit)


def is_unsure(found: CombinerInput, calibration: Calibration) -> Array:
    """bool (texts,): where the encoder is worth its cost, by what the term model and the student found."""
    by_logit = features(found, calibration.student.combine(found), calibration.doubt)
    regrets = sigmoid(np.array(list(map(weighted_sum, calibration.gate, by_logit))))
    tolerated = _MOST_REGRET * np.minimum(found.lengths / _COSTLY_TOKENS, 1)
    unsure: Array = weighted_sum(_MISTAKE_COSTS, regrets) > tolerated
    return unsure
