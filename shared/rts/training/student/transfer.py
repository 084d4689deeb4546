"""The transfer set: the texts that the student learns from, and what the encoder says of each."""

import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rts.arrays import Array, offsets_of
from rts.casebase.files import digest_of
from rts.models.encoder import Encoder
from rts.models.runtime import truncated
from rts.training.encoder.mixture import joined, vary
from rts.training.examples import Example

# From each domain, so many characters of whole reviews, and so many of excerpts from any of its reviews
_WHOLE, _EXCERPTS = 3_200_000, 2_000_000
_FRAGMENTS = 90_000
_TEXTS_A_CHECKPOINT = 20_000
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")


class Lesson(NamedTuple):
    ids: Array  # int32 (pieces,)
    logits: Array  # float16 (pieces, heads): the encoder's


def transfer_set(examples: Sequence[Example], rng: random.Random) -> list[str]:
    """Every short text, some reviews, and unlabelled parts of both. Parts show which words mattered."""
    domains = defaultdict(list)
    for example in examples:
        domains[example.source if example.is_review else ""].append(example)
    short = domains.pop("")
    chosen = [*short, *joined(examples, rng), *(_fragment(rng.choice(short), rng) for _ in range(_FRAGMENTS))]
    for reviews in domains.values():
        rng.shuffle(reviews)
        chosen += _up_to(_WHOLE, iter(reviews))
        chosen += _up_to(_EXCERPTS, (part for review in reversed(reviews) for part in _excerpts(review, rng)))
    varied = [vary(example, rng).text for example in {example.text: example for example in chosen}.values()]
    rng.shuffle(varied)
    return varied


def _up_to(characters: int, examples: Iterator[Example]) -> Iterator[Example]:
    while characters > 0 and (example := next(examples, None)):
        characters -= len(example.text)
        yield example


def _excerpts(review: Example, rng: random.Random) -> Iterator[Example]:
    """The review, cut into runs of one or two sentences."""
    sentences = _SENTENCE_END.split(review.text)
    while sentences:
        count = rng.choice([1, 1, 2])
        yield Example(text=" ".join(sentences[:count]), source="excerpts")
        del sentences[:count]


def _fragment(example: Example, rng: random.Random) -> Example:
    words = example.text.split()
    size = rng.randint(1, min(len(words), 24) or 1)
    start = rng.randint(0, max(len(words) - size, 0))
    return Example(text=" ".join(words[start : start + size]), source="fragments")


def lessons(
    texts: Sequence[str], encoder: Encoder, checkpoints: Path, report: Callable[[str], None]
) -> Iterator[Lesson]:
    """The encoder's reading of each text. Checkpoints of the same texts and encoder are used again."""
    checkpoints.mkdir(parents=True, exist_ok=True)
    for start in range(0, len(texts), _TEXTS_A_CHECKPOINT):
        some = texts[start : start + _TEXTS_A_CHECKPOINT]
        sample = encoder.read(some[:1])[0].logits.tobytes()
        path = checkpoints / f"lessons-{digest_of(sample + ' '.join(some).encode())[:12]}.npz"
        if not path.exists():
            report(f"The encoder has read {start:,} of {len(texts):,} texts")
            ids = [truncated(its.ids) for its in encoder.tokenizer.encode_batch(list(some))]
            np.savez(
                draft := path.with_suffix(".new.npz"),
                offsets=offsets_of([len(its) for its in ids]),
                ids=np.concatenate(ids).astype(np.int32),
                logits=np.concatenate([pieces.logits for pieces in encoder.read(some)]).astype(np.float16),
            )
            draft.replace(path)
        with np.load(path) as saved:
            cuts = saved["offsets"][1:-1]
            yield from map(Lesson, np.split(saved["ids"], cuts), np.split(saved["logits"], cuts))
