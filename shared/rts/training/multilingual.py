"""Trains the multilingual encoder, which judges alone and so has its calibration in its own weights."""

import random
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from msgspec.structs import replace

from rts.arrays import Array
from rts.models import heads, logistic
from rts.models.base import Model
from rts.models.encoder import Encoder
from rts.profiles import foreign
from rts.profiles.reading import Reader
from rts.training import calibrate, corpus
from rts.training.encoder.export import export
from rts.training.encoder.finetune import finetune
from rts.training.encoder.mixture import mix
from rts.training.encoder.multilingual_mixture import stages
from rts.training.encoder.network import MultilingualNetwork, Network
from rts.training.examples import Example

# Held-out foreign texts are few, and none is a real review or has a real target. English ones join them.
_ENGLISH_TEXTS, _ENGLISH_WITH_TARGETS = 2_000, 1_500
_FOREIGN_WEIGHT = 3.0
_PENALTY = 1.0
_PRETRAINED_SHARE = 0.25  # Chosen on held-out tweets, and the foreign reviews among the public corpora


def train_multilingual(
    english: Sequence[Example],
    others: Sequence[Example],
    terms: Model,
    seed: int,
    report: Callable[[str], None],
    checkpoints: Path,
) -> bytes:
    """The ONNX file. `terms` only picks out the English reviews that are hard."""
    (english, english_held_out), (others, others_held_out) = corpus.split(english), corpus.split(others)
    mixture = stages(mix(english, terms, seed), others, seed)
    network = finetune(MultilingualNetwork, mixture, seed, checkpoints, report)
    move_toward(network, MultilingualNetwork(), _PRETRAINED_SHARE)
    report("Calibrating the multilingual encoder on the held-out texts")
    return export_calibrated(network, english_held_out, others_held_out, random.Random(seed))


def move_toward(network: Network, pretrained: Network, share: float) -> None:
    """Averaging with the pretrained weights helps on unfamiliar text (Wortsman et al. 2022)."""
    with torch.no_grad():
        for tuned, first in zip(
            network.transformer.parameters(), pretrained.transformer.parameters(), strict=True
        ):
            tuned.lerp_(first, share)


def export_calibrated(
    network: Network, english: Sequence[Example], others: Sequence[Example], rng: random.Random
) -> bytes:
    """Each head is scaled and shifted to fit the held-out texts."""
    encoder = Encoder(export(network))
    texts = rng.sample(calibrate.sample(english, rng), _ENGLISH_TEXTS)
    texts += [replace(example, source="foreign") for example in others]
    scales, shifts = _fit_documents(texts, encoder)
    with_targets = rng.sample(
        [e for e in english if e.targets and e.source != "dmaste"], _ENGLISH_WITH_TARGETS
    )
    scales[heads.TARGET_POLARITY], shifts[heads.TARGET_OPINION] = calibrate.fit_targets(with_targets, encoder)
    with torch.no_grad():
        network.heads.weight *= torch.from_numpy(scales)[:, None]
        network.heads.bias.mul_(torch.from_numpy(scales)).add_(torch.from_numpy(shifts))
    return export(network)


def _fit_documents(examples: Sequence[Example], encoder: Encoder) -> tuple[Array, Array]:
    """A scale and a shift for each head, both float32 (heads,). Polarity gets no shift."""
    judged = foreign.judge(Reader(encoder, 1), [example.text for example in examples])
    polarity, opinion, mixed = np.transpose([judgement.logits for judgement in judged])
    labels = np.array([example.label for example in examples])
    weights = np.array([_FOREIGN_WEIGHT if example.source == "foreign" else 1 for example in examples])
    polar, opinionated, mixed_ones = calibrate.task_weights(labels, weights)

    def fit(logits: Array, label: Array, weights: Array) -> Array:
        return logistic.fit(np.column_stack([logits, np.ones_like(logits)]), label, weights, _PENALTY)

    scales, shifts = np.ones(heads.COUNT, np.float32), np.zeros(heads.COUNT, np.float32)
    (scales[heads.POLARITY],) = logistic.fit(polarity[:, None], labels == "positive", polar, _PENALTY)
    scales[heads.OPINION], shifts[heads.OPINION] = fit(opinion, labels != "neutral", opinionated)
    scales[heads.MIXED], shifts[heads.MIXED] = fit(mixed, labels == "mixed", mixed_ones)
    return scales, shifts
