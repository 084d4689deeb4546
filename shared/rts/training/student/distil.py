"""Trains the student to give the encoder's logits (Hinton et al. 2015)."""

import random
from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.nn.functional import smooth_l1_loss

from rts.arrays import Array
from rts.models import heads
from rts.training.student.network import StudentNetwork
from rts.training.student.transfer import Lesson

_PASSES, _BATCH_PIECES = 4, 4_000
_LEARNING_RATE, _OWN_VECTOR_RATE, _WEIGHT_DECAY, _WARM_UP_STEPS = 3e-3, 6e-3, 0.05, 100
_TEMPERATURE = 2.0
_HEAD_WEIGHTS, _PIECE_WEIGHT = (1.0, 0.5, 0.3), 0.1  # Of polarity, opinion and mixed; of the other heads
_STEPS_A_REPORT = 1_000


def distil(
    lessons: Sequence[Lesson], features: Array, seed: int, report: Callable[[str], None]
) -> StudentNetwork:
    torch.manual_seed(seed)
    rng, network = random.Random(seed), StudentNetwork(features)
    batches = [batch for _ in range(_PASSES) for batch in _batches(lessons, rng)]
    dense = dict(network.named_parameters())
    optimisers = [
        torch.optim.SparseAdam([dense.pop("embedding.own.weight")], _OWN_VECTOR_RATE),
        torch.optim.AdamW(
            dense.values(), _LEARNING_RATE, (0.9, 0.98), weight_decay=_WEIGHT_DECAY, fused=True
        ),
    ]
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda step: min((step + 1) / _WARM_UP_STEPS, 1 - step / len(batches))
        )
        for optimiser in optimisers
    ]
    losses = []
    for step, batch in enumerate(batches, 1):
        loss = _loss(network, batch)
        loss.backward()
        losses.append(loss.item())
        torch.nn.utils.clip_grad_norm_(dense.values(), 1.0)
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
        if step % _STEPS_A_REPORT == 0:
            report(f"Student, step {step:,} of {len(batches):,}: loss {np.mean(losses):.3f}")
            losses = []
    network.eval()
    return network


def _batches(lessons: Sequence[Lesson], rng: random.Random) -> list[list[Lesson]]:
    """A batch holds texts of just one length, so there is no padding."""
    by_length = defaultdict(list)
    for lesson in rng.sample(lessons, len(lessons)):
        by_length[len(lesson.ids)].append(lesson)
    batches = []
    for length, its in by_length.items():
        count = -(-len(its) * length // _BATCH_PIECES)
        batches += [its[start::count] for start in range(count)]
    rng.shuffle(batches)
    return batches


def _loss(network: StudentNetwork, batch: list[Lesson]) -> torch.Tensor:
    """A text weighs as the square root of its length."""
    ids = torch.from_numpy(np.stack([lesson.ids for lesson in batch])).long()
    taught = torch.from_numpy(np.stack([lesson.logits for lesson in batch])).float()
    of_texts, _, of_pieces = network(ids)
    goals = (taught[..., : heads.OF_TEXT].mean(1) / _TEMPERATURE).sigmoid()
    by_text = cross_entropy(of_texts / _TEMPERATURE, goals, torch.tensor(_HEAD_WEIGHTS), reduction="sum")
    by_piece = smooth_l1_loss(of_pieces, taught[..., heads.OF_TEXT :], reduction="sum") / ids.shape[1]
    loss: torch.Tensor = _TEMPERATURE**2 * by_text + _PIECE_WEIGHT * by_piece
    return loss * ids.shape[1] ** 0.5 * 9 / _BATCH_PIECES
