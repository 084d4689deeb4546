"""Judges texts in the other supported languages. The multilingual encoder does it alone."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from msgspec.structs import astuple

from rts.arrays import Array, sigmoid
from rts.batch import Batch
from rts.casebase.segment import JUDGES
from rts.casebase.version import Version
from rts.models import heads
from rts.models.encoder import Pieces
from rts.models.vectors import quantised
from rts.profiles.base import Contributions, Prediction
from rts.profiles.reading import Reader, readers_for
from rts.profiles.windows import spread_windows
from rts.records import Span
from rts.tables import Logits
from rts.text.sentences import sentence_spans

MOST_WINDOWS = 5  # Read of one text
_MOST_SENTENCES = 12  # Read alone, of one window
_SENTENCE_SHARE = 1 / 3  # Of the polarity. Chosen on the foreign reviews among the public corpora.


class Judgement(NamedTuple):
    """What the encoder makes of one text."""

    logits: Array  # float64 (3,): polarity, opinion and mixed
    vector: Array  # (width,)
    sentences: dict[Span, float]  # Those that were read, and each one's part in their polarity


def with_verdicts(predicted: Prediction, batch: Batch, version: Version) -> Prediction:
    """The prediction with the batch's foreign documents filled in."""
    if not (languages := {row: batch.languages[row] for row in batch.foreign}):
        return predicted
    texts = batch.judged_texts
    found: dict[int, Judgement] = {}
    for reader, its in readers_for(languages, version):
        found |= dict(zip(its, judge(reader, [texts[row] for row in its]), strict=True))
    rows = list(found)
    logits, judges, vectors = (
        np.array(astuple(predicted.logits)),
        predicted.judges.copy(),
        predicted.vectors.copy(),
    )
    logits[:, rows] = np.transpose([judgement.logits for judgement in found.values()])
    judges[rows] = JUDGES.index("multilingual")
    vectors[rows] = quantised(np.array([judgement.vector for judgement in found.values()]))
    parts = [predicted.sentences, *(_contributions(row, its.sentences) for row, its in found.items())]
    sentences = Contributions(*map(np.concatenate, zip(*parts, strict=True)))
    return Prediction(Logits(*logits), sentences, judges, vectors)


def _contributions(row: int, sentences: dict[Span, float]) -> Contributions:
    starts, ends = np.array(list(sentences), np.int64).reshape(-1, 2).T
    return Contributions(
        np.full(len(sentences), row), starts, ends, np.array(list(sentences.values()), np.float32)
    )


def judge(reader: Reader, texts: Sequence[str]) -> list[Judgement]:
    """Each window is read whole, and then each of its sentences alone.

    Within a window, feeling spreads to all the word pieces, so it cannot be traced to a sentence.
    """
    chosen = [
        [
            [window, *_longest_sentences(text, window)]
            for window in spread_windows(text, reader.scale, MOST_WINDOWS)
        ]
        for text in texts
    ]
    passages = [text[a:b] for text, its in zip(texts, chosen, strict=True) for spans in its for a, b in spans]
    read = iter(reader.encoder.read(passages))
    return [_pooled(its, [list(islice(read, len(spans))) for spans in its]) for its in chosen]


def _longest_sentences(text: str, window: Span) -> list[Span]:
    return sorted(sentence_spans(text, window), key=lambda span: span[0] - span[1])[:_MOST_SENTENCES]


def _pooled(spans: list[list[Span]], read: list[list[Pieces]]) -> Judgement:
    """Each list has a window, then its sentences. A window counts by its length, and as it holds opinion."""
    windows = [its[0] for its in read]
    logits = _logits(windows)
    weights = _shares(sigmoid(logits[:, 1]) * [len(pieces.spans) for pieces in windows])
    sentences: dict[Span, float] = {}
    for weight, its_spans, its in zip(weights, spans, read, strict=True):
        polarity, opinion, _ = _logits(its[1:]).T
        parts = weight * _shares(sigmoid(opinion)) * polarity
        sentences |= zip(its_spans[1:], parts.tolist(), strict=True)
    pooled = np.average(logits, axis=0, weights=weights)
    pooled[0] += _SENTENCE_SHARE * (sum(sentences.values()) - pooled[0])
    return Judgement(pooled, np.average([pieces.vector for pieces in windows], 0, weights), sentences)


def _logits(read: Sequence[Pieces]) -> Array:
    """float64 (passages, 3): polarity, opinion and mixed."""
    columns = [heads.POLARITY, heads.OPINION, heads.MIXED]
    return np.array([pieces.logits.mean(0)[columns] for pieces in read], np.float64).reshape(-1, 3)


def _shares(weights: Array) -> Array:
    shares: Array = (weights + 1e-12) / (weights + 1e-12).sum()
    return shares
