"""How a classifier does on a set of labelled reviews."""

import heapq
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any

import msgspec

from rts.classifier import Classifier
from rts.evaluation import metrics
from rts.evaluation.metrics import SIGNS, Bin, Estimate
from rts.records import Document, Label, ProfileName, Review

_EXCERPT = 300
_AVERAGES: dict[str, Callable[[list[Any]], Any]] = {
    "sign_accuracy": metrics.mean,
    "balanced_accuracy": metrics.mean,
    "label_accuracy": metrics.mean,
    "macro_f1": fmean,
    "calibration_error": fmean,
}


class Outcome(msgspec.Struct, frozen=True, gc=False):
    """A review's true label beside the verdict on it, or on its target if it has one."""

    id: str
    truth: str
    label: Label
    score: float | None
    confidence: float | None  # None in the paper profile, and for a target
    target: str | None
    excerpt: str


class Summary(msgspec.Struct, frozen=True, kw_only=True):
    rows: int
    signed_rows: int  # Truly positive or negative
    sign_accuracy: Estimate | None
    balanced_accuracy: Estimate | None
    label_accuracy: Estimate | None
    macro_f1: float | None
    calibration_error: float | None
    confusion: dict[str, dict[str, int]]
    calibration: list[Bin]


class Report(Summary, frozen=True, kw_only=True):
    name: str
    mistakes: list[Outcome]


class Evaluation(msgspec.Struct, frozen=True):
    profile: ProfileName
    model: str
    files: list[Report]
    mean: Summary
    notes: list[str]


def outcomes(classifier: Classifier, reviews: Iterable[Review]) -> Iterator[Outcome]:
    """One outcome a review, in order. The classifier is shown only the text and the target."""
    asked, kept = itertools.tee(reviews)
    documents = (Document(text=r.text, id=r.id, targets=(r.target,) if r.target else ()) for r in asked)
    for result, review in zip(classifier.score_many(documents), kept, strict=True):
        verdict = result.targets[0] if result.targets else result
        confidence = None if result.targets else result.confidence
        excerpt = review.text if len(review.text) <= _EXCERPT else f"{review.text[:_EXCERPT]}…"
        # A text says nothing of a target that it does not name.
        label: Label = "neutral" if verdict.label == "absent" else verdict.label
        yield Outcome(review.id, review.label, label, verdict.score, confidence, review.target, excerpt)


def summarise(judged: Sequence[Outcome]) -> Summary:
    truths, labels, scores = [o.truth for o in judged], [o.label for o in judged], [o.score for o in judged]
    signed = [outcome for outcome in judged if outcome.truth in SIGNS]
    confidences = [o.confidence for o in signed if o.confidence is not None]
    right = [metrics.sign_is_right(o.truth, o.score) for o in signed if o.confidence is not None]
    return Summary(
        rows=len(judged),
        signed_rows=len(signed),
        sign_accuracy=metrics.sign_accuracy(truths, scores),
        balanced_accuracy=metrics.balanced_accuracy(truths, scores),
        label_accuracy=metrics.label_accuracy(truths, labels),
        macro_f1=metrics.macro_f1(truths, labels),
        calibration_error=metrics.expected_calibration_error(confidences, right),
        confusion=metrics.confusion(truths, labels),
        calibration=metrics.reliability(confidences, right),
    )


def worst_mistakes(judged: Iterable[Outcome], count: int) -> list[Outcome]:
    """The strongest scores of the wrong sign. Confidence grows with a score's size."""
    wrong = (
        o for o in judged if o.truth in SIGNS and o.score and not metrics.sign_is_right(o.truth, o.score)
    )
    return heapq.nlargest(count, wrong, key=lambda outcome: abs(outcome.score or 0))


def report(name: str, judged: Sequence[Outcome], mistakes: int = 10) -> Report:
    figures = msgspec.structs.asdict(summarise(judged))
    return Report(name=name, mistakes=worst_mistakes(judged, mistakes), **figures)


def mean_of(reports: Sequence[Summary], judged: Sequence[Outcome]) -> Summary:
    """Each metric's mean over the sets that have it. Counts and bins are of all their rows, `judged`."""
    means = {
        name: average(known)
        if (known := [v for r in reports if (v := getattr(r, name)) is not None])
        else None
        for name, average in _AVERAGES.items()
    }
    return msgspec.structs.replace(summarise(judged), **means)


def evaluation(
    classifier: Classifier, sets: Mapping[str, Sequence[Outcome]], mistakes: int = 10
) -> Evaluation:
    reports = [report(name, judged, mistakes) for name, judged in sets.items()]
    judged, notes = list(itertools.chain(*sets.values())), []
    if classifier.profile == "paper" and any(outcome.target for outcome in judged):
        notes.append("The paper has no targets: rows with one were judged by the encoder.")
    return Evaluation(classifier.profile, classifier.version.id, reports, mean_of(reports, judged), notes)
