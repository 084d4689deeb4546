"""Metrics, as plain functions of true labels and verdicts. One with no rows to judge is None."""

import math
from collections import Counter
from collections.abc import Sequence
from statistics import fmean

import msgspec
from scipy.stats import binomtest

SIGNS = {"positive": 1, "negative": -1}
BINS = 10


class Estimate(msgspec.Struct, frozen=True):
    """A share from 0 to 1, with its 95 % interval."""

    value: float
    low: float
    high: float


class Bin(msgspec.Struct, frozen=True):
    """The verdicts whose confidence is at least `low` and below `high`; the last bin includes 1."""

    low: float
    high: float
    rows: int
    confidence: float
    accuracy: float


def proportion(right: Sequence[bool]) -> Estimate | None:
    """The share that is true, with Wilson's interval."""
    if not len(right):
        return None
    test = binomtest(sum(map(bool, right)), len(right))
    return Estimate(*map(float, (test.statistic, *test.proportion_ci(method="wilson"))))


def mean(estimates: Sequence[Estimate]) -> Estimate:
    """The plain mean of independent estimates. Their margins add in quadrature, as in Newcombe's method."""
    value = fmean(each.value for each in estimates)
    below = math.hypot(*(each.value - each.low for each in estimates)) / len(estimates)
    above = math.hypot(*(each.high - each.value for each in estimates)) / len(estimates)
    return Estimate(value, value - below, value + above)


def sign_is_right(truth: str, score: float | None) -> bool:
    """No score, or a score of zero, takes no side and is wrong."""
    return (score or 0) * SIGNS[truth] > 0


def sign_accuracy(truths: Sequence[str], scores: Sequence[float | None]) -> Estimate | None:
    """How often the score has the right sign. Rows that are truly neutral or mixed are left out."""
    pairs = zip(truths, scores, strict=True)
    return proportion([sign_is_right(truth, score) for truth, score in pairs if truth in SIGNS])


def balanced_accuracy(truths: Sequence[str], scores: Sequence[float | None]) -> Estimate | None:
    """The mean of the sign accuracies on positive and on negative rows. It needs some of each."""
    pairs = list(zip(truths, scores, strict=True))
    positive, negative = (
        proportion([sign_is_right(truth, score) for truth, score in pairs if truth == side]) for side in SIGNS
    )
    return mean([positive, negative]) if positive and negative else None


def _three_way(truths: Sequence[str], labels: Sequence[str]) -> list[tuple[str, str]]:
    folded = (["neutral" if label == "mixed" else label for label in side] for side in (truths, labels))
    return list(zip(*folded, strict=True))


def label_accuracy(truths: Sequence[str], labels: Sequence[str]) -> Estimate | None:
    """How often the label is right, over all rows, with `mixed` counted as neutral."""
    return proportion([truth == label for truth, label in _three_way(truths, labels)])


def macro_f1(truths: Sequence[str], labels: Sequence[str]) -> float | None:
    """The mean F1 of those of positive, negative and neutral that some row truly is; `mixed` is neutral."""
    pairs = _three_way(truths, labels)
    actual, said = Counter(truth for truth, _ in pairs), Counter(label for _, label in pairs)
    agreed = Counter(truth for truth, label in pairs if truth == label)
    return fmean(2 * agreed[label] / (actual[label] + said[label]) for label in actual) if pairs else None


def confusion(truths: Sequence[str], labels: Sequence[str]) -> dict[str, dict[str, int]]:
    """Counts by true label, then by the label given."""
    counts = Counter(zip(truths, labels, strict=True))
    order = ("positive", "negative", "neutral", "mixed", "unsupported")
    present = set(truths)
    return {truth: {label: counts[truth, label] for label in order} for truth in order if truth in present}


def reliability(confidences: Sequence[float], right: Sequence[bool]) -> list[Bin]:
    """Stated confidence beside observed accuracy, in those tenths of the scale that hold a verdict."""
    bins: dict[int, list[tuple[float, bool]]] = {}
    for confidence, correct in zip(confidences, right, strict=True):
        bins.setdefault(min(int(confidence * BINS), BINS - 1), []).append((confidence, correct))
    return [
        Bin(place / BINS, (place + 1) / BINS, len(rows), fmean(c for c, _ in rows), fmean(r for _, r in rows))
        for place, rows in sorted(bins.items())
    ]


def expected_calibration_error(confidences: Sequence[float], right: Sequence[bool]) -> float | None:
    """The gap between confidence and accuracy, averaged over the bins by their rows."""
    if not (bins := reliability(confidences, right)):
        return None
    return fmean([abs(each.confidence - each.accuracy) for each in bins], [each.rows for each in bins])
