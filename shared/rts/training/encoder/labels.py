"""Turns examples into word pieces, and labels into the probabilities that the encoder should give."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from rts.arrays import Array
from rts.models import heads
from rts.models.encoder import overlapping
from rts.models.runtime import truncated
from rts.training.examples import Example, Sentiment

# The probability of positive, and of mixed, by stars. A review with a bare label counts as 4.5 or 1.5.
_STARS = [1, 2, 3, 4, 5]
_POSITIVE_BY_STARS, _MIXED_BY_STARS = [0.0, 0.03, 0.5, 0.97, 1.0], [0.0, 0.2, 0.9, 0.15, 0.0]
# How far each source's "neutral" means that the writer gives no opinion; 1 unless listed.
_OPINION_TRUST = {
    "goemotions": 0.4,
    "sst": 0.2,
    "sentfin": 0.25,
    "newsmtsc": 0.5,
    "isarcasm": 0.5,
    "oats": 0.4,
    "xlmt": 0.8,
}
_REVIEW_OPINION_TRUST = 0.4
# These mark every aspect that is judged.
_WRITTEN_WITH_ASPECTS = ("aspects", "events", "incidents", "mentions", "scales")
_ASPECT_SOURCES = ("mams", "dmaste", "oats", *(f"written/{name}" for name in _WRITTEN_WITH_ASPECTS))
_UNMARKED_NEUTRALS = 2.5
_ASPECT_WEIGHT = 0.05


class Goal(NamedTuple):
    """One term of the loss: the mean of a head over some word pieces should give this probability."""

    head: int
    pieces: Array | slice
    probability: float
    weight: float
    offset: float = 0.0  # Added to the logit in training only


class Offsets(NamedTuple):
    polarity: float = 0.0
    opinion: float = 0.0


class Encoded(NamedTuple):
    ids: Array  # int64 (pieces,)
    goals: list[Goal]
    aspects: Array  # float32 (pieces,): 1 where an aspect is judged
    aspect_weight: float


def encode(examples: Sequence[Example], tokenizer: Tokenizer) -> list[Encoded]:
    of_texts = _offsets([(e.source, e.label) for e in examples if e.label])
    of_targets = _offsets([(e.source, t.label) for e in examples for t in e.targets])
    # This source marks no neutral aspects, which must not teach that every aspect of a product is judged.
    of_targets["oats"] = of_targets["oats"]._replace(opinion=_UNMARKED_NEUTRALS)
    encoded = []
    for example in examples:
        encoding = tokenizer.encode(example.text)
        ids, spans = truncated(encoding.ids), truncated(encoding.offsets)
        goals = _text_goals(example, of_texts[example.source])
        aspects = np.zeros(len(ids), np.float32)
        for target in example.targets:
            inside = overlapping(spans, target.spans)
            if inside.any():
                weight = len(example.targets) ** -0.25
                goals += _target_goals(target.label, inside.nonzero()[0], weight, of_targets[example.source])
                aspects[inside] = target.label != "neutral"
        encoded.append(Encoded(ids, goals, aspects, _ASPECT_WEIGHT * _marks_aspects(example)))
    return encoded


def _marks_aspects(example: Example) -> bool:
    """A model-written line in another language marks all of its aspects, or none."""
    if example.source.startswith("written/languages/"):
        return any(not target.is_name for target in example.targets)
    return example.source in _ASPECT_SOURCES


def _offsets(labels: list[tuple[str, Sentiment]]) -> defaultdict[str, Offsets]:
    """Each source's log odds of positive, and of an opinion (logit adjustment; Menon et al. 2021).

    Sources differ in how common each label is. The offsets explain that, so the encoder need not learn to
    tell them apart by style, and it treats the three labels as equally likely.
    """
    counts = Counter(labels)
    offsets: defaultdict[str, Offsets] = defaultdict(Offsets)
    for source in {source for source, _ in labels if not source.startswith("written/")}:
        positive, negative, neutral = (counts[source, label] for label in ("positive", "negative", "neutral"))
        offsets[source] = Offsets(
            _log_ratio(positive, negative), _log_ratio(positive + negative, 2 * neutral)
        )
    return offsets


def _log_ratio(first: int, second: int) -> float:
    """Zero for a source that has only one side, which is what it is there to teach."""
    return math.log(first / second) if first and second else 0.0


def _text_goals(example: Example, offsets: Offsets) -> list[Goal]:
    if example.label is None:
        return []
    whole = slice(None)
    trust = _REVIEW_OPINION_TRUST if example.is_review else _OPINION_TRUST.get(example.source, 1)
    opinion = Goal(heads.OPINION, whole, example.label != "neutral", trust, offsets.opinion)
    if example.label == "neutral":
        return [opinion, Goal(heads.POLARITY, whole, 0.5, 0.1)]
    bare = 4.5 if example.is_review else 5
    stars = example.rating or {"positive": bare, "negative": 6 - bare, "mixed": 3}[example.label]
    positive, mixed = (float(np.interp(stars, _STARS, by)) for by in (_POSITIVE_BY_STARS, _MIXED_BY_STARS))
    weight = (0.4 if example.label == "mixed" else 1) * (1.5 if example.is_review else 1)
    return [
        opinion,
        Goal(heads.POLARITY, whole, positive, weight, offsets.polarity),
        Goal(heads.MIXED, whole, mixed, 0.5),
    ]


def _target_goals(label: Sentiment, pieces: Array, weight: float, offsets: Offsets) -> list[Goal]:
    positive = {"positive": 1.0, "negative": 0.0}.get(label, 0.5)
    return [
        Goal(heads.TARGET_OPINION, pieces, label != "neutral", weight, offsets.opinion),
        Goal(
            heads.TARGET_POLARITY,
            pieces,
            positive,
            weight * (0.1 if positive == 0.5 else 1.2),
            offsets.polarity,
        ),
    ]
