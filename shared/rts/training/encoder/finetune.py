"""The training loop. It saves a checkpoint every few minutes, and carries on from one if it finds it."""

import random
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from tokenizers import Tokenizer
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from rts.casebase.files import digest_of
from rts.models import heads
from rts.training.encoder.labels import Encoded, encode
from rts.training.encoder.network import Network
from rts.training.examples import Example

_BATCH_PIECES = 900
_BATCHES_A_STEP = 2  # A batch holds texts of one length, so a step takes several to mix its sources.
_LEARNING_RATE, _WEIGHT_DECAY, _WARM_UP = 1.2e-4, 0.01, 0.03
_LOWEST_LAYER_RATE = 0.4  # The learning rate rises from this share at the bottom to all of it at the top.
_TEXTS_A_STEP = 40  # About. The loss is divided by this, so that a text counts alike in any batch.
_STEPS_A_CHECKPOINT = 250


def finetune(
    kind: Callable[[], Network],
    stages: Sequence[Sequence[Example]],
    seed: int,
    checkpoints: Path,
    report: Callable[[str], None],
) -> Network:
    """The stages are gone through in order. The learning rate falls to zero during the last."""
    torch.manual_seed(seed)
    network = kind()
    tokenizer = Tokenizer.from_str(network.tokenizer_json)
    staged = [_batches(encode(examples, tokenizer), random.Random(seed)) for examples in stages]
    batches = [batch for stage in staged for batch in stage]
    steps, first_steps, last_steps = (len(its) // _BATCHES_A_STEP for its in (batches, staged[0], staged[-1]))
    optimiser = _optimiser(network)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (_WARM_UP * first_steps), 1, (steps - step) / last_steps)
    )
    state = {"network": network, "optimiser": optimiser, "schedule": schedule}
    checkpoint = checkpoints / f"encoder-{_fingerprint(batches)}.pt"
    if checkpoint.exists():
        for name, saved in torch.load(checkpoint, map_location="cpu").items():
            state[name].load_state_dict(saved)

    first, started, losses = schedule.last_epoch, time.monotonic(), []
    pieces = sum(len(text.ids) for batch in batches for text in batch)
    texts = sum(map(len, stages))
    report(f"Fine-tuning on {texts:,} texts of {pieces:,} word pieces, from step {first:,} of {steps:,}")
    for step in range(first + 1, steps + 1):
        for batch in batches[(step - 1) * _BATCHES_A_STEP : step * _BATCHES_A_STEP]:
            loss = _loss(network, batch) / _TEXTS_A_STEP
            loss.backward()
            losses.append(loss.item() * _BATCHES_A_STEP)
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
        if step % _STEPS_A_CHECKPOINT == 0 or step == steps:
            checkpoints.mkdir(parents=True, exist_ok=True)
            torch.save(
                {name: part.state_dict() for name, part in state.items()}, checkpoint.with_suffix(".new")
            )
            checkpoint.with_suffix(".new").replace(checkpoint)
            minutes = (time.monotonic() - started) / (step - first) * (steps - step) / 60
            report(
                f"Step {step:,} of {steps:,}: loss {np.mean(losses):.3f}, about {minutes:.0f} minutes left"
            )
            losses = []
    network.eval()
    return network


def _batches(texts: list[Encoded], rng: random.Random) -> list[list[Encoded]]:
    """Texts of about one length go together, so that little is padding."""
    rng.shuffle(texts)
    batches: list[list[Encoded]] = [[]]
    for text in sorted(texts, key=lambda text: len(text.ids)):
        if (len(batches[-1]) + 1) * len(text.ids) > _BATCH_PIECES:
            batches.append([])
        batches[-1].append(text)
    rng.shuffle(batches)
    return batches


def _fingerprint(batches: list[list[Encoded]]) -> str:
    """Names a checkpoint after its data, so that a run with other data starts afresh."""
    return digest_of(b"".join(text.ids.tobytes() for batch in batches for text in batch))[:12]


def _optimiser(network: Network) -> torch.optim.Optimizer:
    layers = [*network.transformer.encoder.layer, network.heads]
    rates = _LEARNING_RATE * np.linspace(_LOWEST_LAYER_RATE, 1, len(layers))
    groups = [
        {"params": layer.parameters(), "lr": rate} for layer, rate in zip(layers, rates.tolist(), strict=True)
    ]
    return torch.optim.AdamW(groups, betas=(0.9, 0.99), weight_decay=_WEIGHT_DECAY, fused=True)


def _loss(network: Network, batch: list[Encoded]) -> torch.Tensor:
    """The weighted cross entropy of every goal, and of the aspect marks."""
    shape = (len(batch), max(len(text.ids) for text in batch))
    ids, (aspects, aspect_weights) = np.zeros(shape, np.int64), np.zeros((2, *shape), np.float32)
    goals = [(row, goal) for row, text in enumerate(batch) for goal in text.goals]
    pooling = np.zeros((len(goals), shape[1]), np.float32)
    for row, text in enumerate(batch):
        size = len(text.ids)
        ids[row, :size], aspects[row, :size], aspect_weights[row, :size] = (
            text.ids,
            text.aspects,
            text.aspect_weight,
        )
    for number, (row, goal) in enumerate(goals):
        pooling[number, : len(batch[row].ids)][goal.pieces] = 1
    pooling /= pooling.sum(1, keepdims=True)

    # bfloat16 is three times faster where the processor has it, and far slower where it does not.
    with torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported()):
        logits = network(torch.from_numpy(ids), torch.from_numpy(ids > 0)).float()
    chosen = logits[[row for row, _ in goals], :, [goal.head for _, goal in goals]]
    probabilities, weights, offsets = torch.tensor([goal[2:] for _, goal in goals], dtype=torch.float32).T
    pooled = (chosen * torch.from_numpy(pooling)).sum(1) + offsets
    marks = cross_entropy(
        logits[..., heads.ASPECT],
        torch.from_numpy(aspects),
        torch.from_numpy(aspect_weights),
        reduction="sum",
    )
    return cross_entropy(pooled, probabilities, weights, reduction="sum") + marks
