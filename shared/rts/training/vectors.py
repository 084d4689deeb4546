"""Fits the static word vectors, so that a text's sum points where a sentence model puts that text."""

import random
import re
from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse

from rts.arrays import Array, locate, rows_of, sizes_of
from rts.models.vectors import DIMENSIONS, WordVectors
from rts.models.words import presence
from rts.text.tokens import WORD, split_all
from rts.training.examples import Example

Embed = Callable[[Sequence[str]], Array]  # From texts to unit vectors

_COUNTED, _EMBEDDED = 8_000, 1_500  # Texts of each source
_LEAST_TEXTS = 4  # That a word must be in, unless the sentence model lists it
_COMMON = 0.02  # A word in this share of texts starts at half length (Arora et al. 2017).
# Chosen on held-out texts. The penalty holds a rare word near what the sentence model makes of it alone.
_PENALTY, _STEPS, _STEP_SIZE, _MOMENTUM = 0.6, 30, 0.5, 0.7
_SENTENCE_END = re.compile(r"[.!?]\s+")


def train_vectors(examples: Sequence[Example], embed: Embed, listed: Sequence[str], seed: int) -> WordVectors:
    """`listed` are the words of the sentence model's own vocabulary."""
    rng, sources = random.Random(seed), defaultdict(list)
    for example in examples:
        sources[example.source].append(example.text)

    def sample(most: int) -> list[str]:
        return [text for texts in sources.values() for text in rng.sample(texts, min(len(texts), most))]

    keys, words, shares = _vocabulary(sample(_COUNTED), listed)
    texts = [_shortened(text, rng) for text in sample(_EMBEDDED)]
    goals, alone = embed(texts), embed(words)
    axes = np.linalg.eigh(goals.T @ goals)[1][:, ::-1][:, :DIMENSIONS]
    start = _unit((alone - alone.mean(0)) @ axes) * (_COMMON / (_COMMON + shares))[:, None]

    held, rows = presence(split_all(texts))
    found, columns = locate(keys, held)
    bags = sparse.csr_array((np.ones(len(found)), (rows[found], columns)), (len(texts), len(keys)))
    fitted = _fit(bags, _unit(goals @ axes), start)
    lengths = np.linalg.norm(fitted, axis=1)
    table = np.rint(np.pad(fitted, ((0, 1), (0, 0))) * (127 / np.abs(fitted).max())).astype(np.int8)
    return WordVectors(keys, table, np.ceil(lengths * (255 / lengths.max())).clip(1, 255).astype(np.uint8))


def _vocabulary(texts: list[str], listed: Sequence[str]) -> tuple[Array, list[str], Array]:
    """The sorted keys of the words, a spelling of each, and the share of the texts that hold it."""
    tokens = split_all(texts)
    seen, counts = np.unique(presence(tokens)[0], return_counts=True)
    distinct, first = np.unique(tokens.keys, return_index=True)
    first = first[np.isin(distinct, seen[counts >= _LEAST_TEXTS])]
    places = zip(rows_of(tokens.offsets)[first], tokens.starts[first], tokens.ends[first], strict=True)
    words = sorted({*listed, *(texts[row][start:end].lower() for row, start, end in places)})

    alone = split_all(words)
    single = (sizes_of(alone.offsets) == 2).nonzero()[0]  # The word and its STOP
    single = single[alone.kinds[alone.offsets[single]] == WORD]
    keys, first = np.unique(alone.keys[alone.offsets[single]], return_index=True)
    shares = np.zeros(len(keys))
    found, entries = locate(keys, seen)
    shares[entries] = counts[found] / len(texts)
    return keys, [words[place] for place in single[first]], shares


def _shortened(text: str, rng: random.Random) -> str:
    """The opening of a text, as long as a short review, or a part of it as long as a case's excerpt."""
    if len(text) < 250 or rng.random() < 0.4:
        return text[:600]
    start = rng.choice([0, *(match.end() for match in _SENTENCE_END.finditer(text[:-100]))])
    return text[start : start + 200].rsplit(" ", 1)[0]


def _fit(bags: sparse.csr_array, goals: Array, start: Array) -> Array:
    """Gradient ascent on the cosines, with each word's step scaled by an estimate of its curvature."""
    vectors, velocity = start.copy(), np.zeros_like(start)
    for _ in range(_STEPS):
        sums = bags @ vectors
        lengths = np.linalg.norm(sums, axis=1, keepdims=True) + 1e-3
        sums /= lengths
        pull = (goals - sums * (sums * goals).sum(1, keepdims=True)) / lengths
        curvature = bags.T @ (np.sqrt(bags.sum(1))[:, None] / lengths**2) + _PENALTY
        velocity = _MOMENTUM * velocity + (bags.T @ pull - _PENALTY * (vectors - start)) / curvature
        vectors += _STEP_SIZE * velocity
    return vectors


def _unit(vectors: Array) -> Array:
    unit: Array = vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)
    return unit
