"""The encoder: a small transformer, fine-tuned to judge passages and targets, and run by ONNX Runtime."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

import numpy as np

from rts.arrays import Array
from rts.models import heads, runtime
from rts.records import Span
from rts.tables import Logits


class Pieces(NamedTuple):
    """What the encoder says of each word piece of one passage."""

    spans: Array  # int64 (pieces, 2), in the passage. The marks at either end have empty spans.
    logits: Array  # float32 (pieces, heads)
    vector: Array  # float32 (width,): the mean of the last layer over all the pieces


_remembered: ContextVar[dict["Encoder", dict[str, Pieces]]] = ContextVar("remembered")


@contextmanager
def reading_once() -> Iterator[None]:
    """Within this, a passage is read once, though a verdict, targets and aspects may all ask about it."""
    token = _remembered.set({})
    try:
        yield
    finally:
        _remembered.reset(token)


def overlapping(pieces: Array, spans: Sequence[Span]) -> Array:
    """bool (pieces,): which of the word pieces, given by their spans, lie in any of `spans`."""
    starts, ends = np.array(spans).T
    inside: Array = ((pieces[:, :1] < ends) & (pieces[:, 1:] > starts)).any(1)
    return inside


class Encoder:
    def __init__(self, model: bytes | memoryview) -> None:
        self._session, self.tokenizer = runtime.load(model)

    def read(self, passages: Sequence[str]) -> list[Pieces]:
        read = _remembered.get({}).setdefault(self, {})
        unread = [passage for passage in dict.fromkeys(passages) if passage not in read]
        read.update(zip(unread, runtime.on_all_cores(self._read, unread), strict=True))
        return [read[passage] for passage in passages]

    def _read(self, passage: str) -> Pieces:
        encoding = self.tokenizer.encode(passage)
        return Pieces(runtime.truncated(encoding.offsets), *self.run(runtime.truncated(encoding.ids)))

    def run(self, ids: Array) -> tuple[Array, Array]:
        """The logits of each of these word pieces, and their vector."""
        logits, hidden = self._session.run(["logits", "hidden"], {"ids": ids[None]})
        return logits[0], hidden[0].mean(0)

    def predict(self, texts: Sequence[str]) -> Logits:
        """Each text is read as one passage."""
        return self.describe(texts)[0]

    def describe(self, texts: Sequence[str]) -> tuple[Logits, Array]:
        """The logits and the vector of each text."""
        read = self.read(texts)
        by_text = [pieces.logits.mean(0) for pieces in read]
        means = np.array(by_text, np.float64).reshape(-1, heads.COUNT).T
        logits = Logits(means[heads.POLARITY], means[heads.OPINION], means[heads.MIXED])
        return logits, np.array([pieces.vector for pieces in read]).reshape(-1, heads.WIDTH)
