"""Combines the two models' logits. The weights are fitted on texts that neither model was trained on."""

import msgspec
import numpy as np

from rts.arrays import Array
from rts.tables import Logits

_SHORT_TOKENS = 45  # At this length a text counts as half short.
_MOST_TERM_LOGIT = 4.0  # The term model's opinion and conflict grow without bound, and say no more past this.


def shortness(lengths: Array) -> Array:
    """From 1 for a few words down to 0 for a long text. Each model is trusted differently at either end."""
    shares: Array = 1 / (1 + (lengths / _SHORT_TOKENS) ** 2)
    return shares


def polarity_features(terms: Logits, encoder: Logits, short: Array) -> Array:
    """float64 (features, texts), as are the other two kinds."""
    return np.array(
        [
            terms.polarity * (1 - short),
            terms.polarity * short,
            encoder.polarity * (1 - short),
            encoder.polarity * short,
            np.ones_like(short),
        ]
    )


def opinion_features(terms: Logits, encoder: Logits, short: Array, polarity: Array) -> Array:
    either = np.array(
        [np.ones_like(short), _capped(terms.opinion), encoder.opinion, _capped(np.abs(polarity))]
    )
    return np.concatenate([either * (1 - short), either * short])


def mixed_features(terms: Logits, encoder: Logits, short: Array, polarity: Array) -> Array:
    return np.array([np.ones_like(short), short, _capped(terms.mixed), encoder.mixed, np.abs(polarity)])


def weighted_sum(weights: Array, features: Array) -> Array:
    """Added strictly in order. The rounding of a matrix product would depend on how many texts there are."""
    sums: Array = (weights[:, None] * features).cumsum(0)[-1]
    return sums


def _capped(logits: Array) -> Array:
    return logits.clip(-_MOST_TERM_LOGIT, _MOST_TERM_LOGIT)


class Calibration(msgspec.Struct, frozen=True):
    """Three logistic regressions, each with a weight for each of its features."""

    polarity: Array
    opinion: Array
    mixed: Array
    target_polarity: float  # What the encoder's logit is multiplied by
    target_opinion: float  # What is added to the encoder's logit

    def combine(self, terms: Logits, encoder: Logits, lengths: Array) -> Logits:
        short = shortness(lengths)
        polarity = weighted_sum(self.polarity, polarity_features(terms, encoder, short))
        return Logits(
            polarity,
            weighted_sum(self.opinion, opinion_features(terms, encoder, short, polarity)),
            weighted_sum(self.mixed, mixed_features(terms, encoder, short, polarity)),
        )

    def term_shares(self, lengths: Array) -> Array:
        """What the term model's polarity is multiplied by."""
        short = shortness(lengths)
        return weighted_sum(self.polarity[:2], np.array([1 - short, short]))
