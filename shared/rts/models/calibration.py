"""Combines the term model's logits with a network's. The weights are fitted on texts that neither saw."""

from typing import NamedTuple

import msgspec
import numpy as np

from rts.arrays import Array
from rts.tables import Logits

_SHORT_TOKENS, _LONG_TOKENS = 45, 300  # At these lengths a text counts as half short, and as half long.
_CAP = 4.0  # Some inputs grow without bound, and say no more past this size.


class CombinerInput(NamedTuple):
    """What both models make of some texts. Each array is (texts,), unless it says otherwise."""

    terms: Logits
    network: Logits  # The encoder's or the student's
    support: Array  # The log of the total weight of a long text's passages; 0 for a text read whole
    lengths: Array  # In tokens
    vectors: Array  # (texts, width): the network's


def length_classes(lengths: Array) -> Array:
    """(3, texts): how far each text is short, middling and long. The three sum to 1."""
    short, long = 1 / (1 + (lengths / _SHORT_TOKENS) ** 2), 1 - 1 / (1 + (lengths / _LONG_TOKENS) ** 4)
    return np.array([short, 1 - short - long, long])


def _by_length(features: list[Array], lengths: Array) -> Array:
    """(3 * features, texts): each feature once for each length class, since each model is best at some."""
    return np.concatenate([feature * length_classes(lengths) for feature in features])


def polarity_features(found: CombinerInput) -> Array:
    """There is no constant, so that a text of which neither model says anything has no sign."""
    return _by_length([found.terms.polarity, found.network.polarity], found.lengths)


def opinion_features(found: CombinerInput, polarity: Array) -> Array:
    terms, support, strength = np.clip([found.terms.opinion, found.support, np.abs(polarity)], -_CAP, _CAP)
    by_length = _by_length([np.ones_like(polarity), found.network.opinion, terms], found.lengths)
    return np.array([*by_length, support, strength * length_classes(found.lengths)[0]])


def mixed_features(found: CombinerInput, polarity: Array) -> Array:
    return np.array([*length_classes(found.lengths), found.network.mixed, np.abs(polarity)])


def weighted_sum(weights: Array, features: Array) -> Array:
    """Added strictly in order. The rounding of a matrix product would depend on how many texts there are."""
    sums: Array = (weights[:, None] * features).cumsum(0)[-1]
    return sums


class Combiner(msgspec.Struct, frozen=True):
    """Three logistic regressions, each with a weight for each of its features."""

    polarity: Array
    opinion: Array
    mixed: Array

    def combine(self, found: CombinerInput) -> Logits:
        polarity = weighted_sum(self.polarity, polarity_features(found))
        opinion = weighted_sum(self.opinion, opinion_features(found, polarity))
        return Logits(polarity, opinion, weighted_sum(self.mixed, mixed_features(found, polarity)))

    def term_shares(self, lengths: Array) -> Array:
        """What the term model's polarity is multiplied by."""
        return weighted_sum(self.polarity[:3], length_classes(lengths))


class Calibration(msgspec.Struct, frozen=True):
    encoder: Combiner
    student: Combiner
    doubt: Array  # (3, width): from the student's vector, how far off each of its logits is likely to be
    gate: Array  # (3, features): the weights of gate.features
    target_polarity: float  # What the encoder's logit is multiplied by
    target_opinion: float  # What is added to the encoder's logit
