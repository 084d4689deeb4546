"""Fits how the models' logits are combined, and the gate, on texts that none was trained on."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from msgspec.structs import astuple, replace
from scipy.optimize import brentq

from rts.arrays import Array, concatenate, sigmoid
from rts.models import calibration, gate, logistic
from rts.models.calibration import Calibration, Combiner, CombinerInput
from rts.models.encoder import Encoder
from rts.models.masking import mask
from rts.models.student import Student
from rts.models.terms.model import TermModel
from rts.models.terms.sentences import sentences_of
from rts.profiles import targets
from rts.profiles.consulting import consult
from rts.profiles.reading import Reader
from rts.tables import Logits
from rts.training.corpus import HELD_OUT_SOURCES, PROSE_SOURCES
from rts.training.examples import Example

_TEXTS_OF_A_LABEL = 300  # From each group of sources
_LONG_REVIEW = 1_500  # Characters
_LONG_TEXTS, _PARAGRAPHS = 120, (6, 36)  # Pages of fact are made, with and without a review in them.
# Sources that were held out whole are the best guide to new text. The others count this much.
_SEEN_SOURCE_WEIGHT = 0.4
_MIXED_SHARE = 0.15  # The weight of mixed reviews against all others, which sets how readily `mixed` is said
# How much more a neutral text weighs, and a neutral target. The models see opinion too readily in unfamiliar
# text, so these are about the most that costs the held-out sources no macro-F1.
_NEUTRAL_TEXT, _NEUTRAL_TARGET = 1.5, 2.2
_PENALTY, _DOUBT_PENALTY, _GATE_PENALTY = 1.0, 30.0, 0.1
_SURE = 5.0  # Logits beyond this size do not differ in any way that matters.


def calibrate(
    held_out: Sequence[Example], terms: TermModel, encoder: Encoder, student: Student, seed: int
) -> Calibration:
    texts = sample(held_out, random.Random(seed))
    with_targets = [example for example in held_out if example.targets and example.source != "dmaste"]
    full, quick = (predict([example.text for example in texts], terms, its) for its in (encoder, student))
    with_encoder, with_student = (Combiner(*fit_documents(texts, its)) for its in (full, quick))
    doubt = fit_doubt(quick, full)
    gate_weights = fit_gate(quick, doubt, with_student.combine(quick), with_encoder.combine(full))
    return Calibration(with_encoder, with_student, doubt, gate_weights, *fit_targets(with_targets, encoder))


def sample(held_out: Sequence[Example], rng: random.Random) -> list[Example]:
    """Labelled texts, with `source` changed to the group that each is weighed in."""
    groups: defaultdict[tuple[str, str], list[Example]] = defaultdict(list)
    for example in held_out:
        group = example.source if example.source in HELD_OUT_SOURCES else example.source.partition("/")[0]
        if example.is_review and len(example.text) > _LONG_REVIEW:
            group = "long reviews"
        if example.label and not example.targets:
            groups[group, example.label].append(replace(example, source=group))
    chosen = [e for its in groups.values() for e in rng.sample(its, min(len(its), _TEXTS_OF_A_LABEL))]
    prose = [example.text for example in held_out if example.source in PROSE_SOURCES]
    reviews = [e for e in chosen if e.source in HELD_OUT_SOURCES and e.is_review and e.label != "mixed"]

    def page(*inserted: str) -> str:
        paragraphs = [*inserted, *rng.choices(prose, k=rng.randint(*_PARAGRAPHS))]
        return "\n\n".join(rng.sample(paragraphs, len(paragraphs)))

    plain = [Example(text=page(), source="pages", label="neutral") for _ in range(_LONG_TEXTS)]
    buried = [replace(e, text=page(e.text), source="pages") for e in rng.sample(reviews, _LONG_TEXTS)]
    return chosen + plain + buried


def predict(texts: list[str], terms: TermModel, network: Encoder | Student) -> CombinerInput:
    sentences = concatenate([sentences_of(reading) for reading in terms.read_all(texts)])
    return consult(network, texts, terms.predict(texts), sentences, np.arange(len(texts))).found


def label_weights(sources: Sequence[str], labels: Sequence[str | None]) -> Array:
    """Each label of each source weighs the same, unless it has too few texts to say much."""
    pairs = list(zip(sources, labels, strict=True))
    counts = Counter(pairs)
    unseen = np.array(
        [source in HELD_OUT_SOURCES or source in ("pages", "long reviews") for source in sources]
    )
    evened = np.array([_TEXTS_OF_A_LABEL / max(counts[pair], _LONG_TEXTS) for pair in pairs])
    weights: Array = evened * np.where(unseen, 1, _SEEN_SOURCE_WEIGHT)
    return weights


def fit_documents(examples: Sequence[Example], predictions: CombinerInput) -> tuple[Array, Array, Array]:
    """The weights of polarity, opinion and mixed."""
    labels = np.array([example.label for example in examples])
    weights = label_weights([example.source for example in examples], labels.tolist())
    polar, opinionated, mixed = task_weights(labels, weights)

    def fit(features: Array, label: Array, weights: Array) -> Array:
        return logistic.fit(features.T, label, weights, _PENALTY, steps=300)

    features = calibration.polarity_features(predictions)
    polarity = fit(features, labels == "positive", polar)
    logits = calibration.weighted_sum(polarity, features)
    return (
        polarity,
        fit(calibration.opinion_features(predictions, logits), labels != "neutral", opinionated),
        fit(calibration.mixed_features(predictions, logits), labels == "mixed", mixed),
    )


def fit_doubt(quick: CombinerInput, full: CombinerInput) -> Array:
    """(3, width): ridge regression from the student's vector to how far its logits are from the encoder's."""
    by_student, by_encoder = (np.clip(astuple(its.network), -_SURE, _SURE) for its in (quick, full))
    centred = quick.vectors - quick.vectors.mean(0)
    gram = centred.T @ centred + _DOUBT_PENALTY * np.eye(centred.shape[1])
    return np.ascontiguousarray(np.linalg.solve(gram, centred.T @ np.abs(by_student - by_encoder).T).T)


def fit_gate(found: CombinerInput, doubt: Array, quick: Logits, full: Logits) -> Array:
    """(3, features). Where the encoder turns a logit round, the gain is how much surer than even it is."""
    before, after = np.array(astuple(quick)), np.array(astuple(full))
    gains = (before * after < 0) * np.tanh(np.abs(after) / 2)
    pairs = zip(gate.features(found, quick, doubt), gains, strict=True)
    return np.array(
        [logistic.fit(its.T, gain, np.ones(len(gain)), _GATE_PENALTY, steps=300) for its, gain in pairs]
    )


def task_weights(labels: Array, weights: Array) -> tuple[Array, Array, Array]:
    """How much each text weighs in fitting polarity, opinion and mixed."""
    is_mixed, one_sided = labels == "mixed", np.isin(labels, ["positive", "negative"])
    boost = _MIXED_SHARE * weights[one_sided].sum() / weights[is_mixed].sum()
    opinion = np.where(labels == "neutral", _NEUTRAL_TEXT, one_sided)
    return weights * one_sided, weights * opinion, weights * (one_sided + boost * is_mixed)


def fit_targets(examples: Sequence[Example], encoder: Encoder) -> tuple[float, float]:
    """The scale of a target's polarity, and the shift of its opinion."""
    texts = [mask(e.text, [target.spans for target in e.targets if target.is_name]) for e in examples]
    logits = targets.read_targets(Reader(encoder, 1), texts, [[t.spans for t in e.targets] for e in examples])
    sources = [example.source.partition("/")[0] for example in examples for _ in example.targets]
    labels = np.array([target.label for example in examples for target in example.targets])
    weights = label_weights(sources, labels.tolist()) * (labels != "mixed")
    polar = weights * (labels != "neutral")
    (scale,) = logistic.fit(logits.polarity[:, None], labels == "positive", polar, _PENALTY)
    # Only a source that has neutral targets can say where opinion begins.
    weights *= np.isin(sources, np.array(sources)[labels == "neutral"])
    weights[labels == "neutral"] *= _NEUTRAL_TARGET
    shift = brentq(lambda by: weights @ (sigmoid(logits.opinion + by) - (labels != "neutral")), -10, 10)
    return float(scale), float(shift)
