"""The encoder: a small transformer, fine-tuned to judge passages and targets, and run by ONNX Runtime."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

import numpy as np

from rts.arrays import Array
from rts.errors import UnavailableError
from rts.models import heads
from rts.records import Span
from rts.tables import Logits

# Of a passage with too many word pieces, this many are read from its start, and the rest from its end.
_OPENING = 86
_MOST_THREADS = 8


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


def truncated(ids: Sequence[int], spans: Sequence[Span]) -> tuple[Array, Array]:
    """At most MAX_PIECES word pieces, with their spans. A verdict usually comes at the start or the end."""
    kept = np.r_[:_OPENING, _OPENING - heads.MAX_PIECES : 0] if len(ids) > heads.MAX_PIECES else slice(None)
    return np.array(ids, np.int64)[kept], np.array(spans, np.int64)[kept]


def overlapping(pieces: Array, spans: Sequence[Span]) -> Array:
    """bool (pieces,): which of the word pieces, given by their spans, lie in any of `spans`."""
    starts, ends = np.array(spans).T
    inside: Array = ((pieces[:, :1] < ends) & (pieces[:, 1:] > starts)).any(1)
    return inside


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Encoder:
    def __init__(self, model: bytes | memoryview) -> None:
        """`model` is an ONNX file, which holds its tokenizer as metadata."""
        # These are imported here so that a process which needs no encoder does not pay for them.
        from tokenizers import Tokenizer

        try:
            import onnxruntime
        except ModuleNotFoundError:
            raise UnavailableError(
                "the encoder needs onnxruntime, which Intel Macs have only up to Python 3.13; "
                "use that, or the profile `fast` with no targets"
            ) from None

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # Whole passages in parallel scale better.
        # The fused SkipLayerNormalization is several times slower than the two operators that it replaces.
        self._session = onnxruntime.InferenceSession(
            bytes(model), options, ["CPUExecutionProvider"], disabled_optimizers={"SkipLayerNormFusion"}
        )
        self.tokenizer = Tokenizer.from_str(self._session.get_modelmeta().custom_metadata_map["tokenizer"])

    def read(self, passages: Sequence[str]) -> list[Pieces]:
        read = _remembered.get({}).setdefault(self, {})
        unread = [passage for passage in dict.fromkeys(passages) if passage not in read]
        threads = min(len(unread), _usable_cores(), _MOST_THREADS)
        if threads > 1:
            with ThreadPoolExecutor(threads) as pool:
                read.update(zip(unread, pool.map(self._read, unread), strict=True))
        else:
            read.update({passage: self._read(passage) for passage in unread})
        return [read[passage] for passage in passages]

    def _read(self, passage: str) -> Pieces:
        """Each passage runs alone: int8 takes its scale from the input, so a batch would change results."""
        encoding = self.tokenizer.encode(passage)
        ids, spans = truncated(encoding.ids, encoding.offsets)
        logits, hidden = self._session.run(["logits", "hidden"], {"ids": ids[None]})
        return Pieces(spans, logits[0], hidden[0].mean(0))

    def predict(self, texts: Sequence[str]) -> Logits:
        """Each text is read as one passage."""
        return self.describe(texts)[0]

    def describe(self, texts: Sequence[str]) -> tuple[Logits, list[Array]]:
        """The logits and the vector of each text."""
        read = self.read(texts)
        by_text = [pieces.logits.mean(0) for pieces in read]
        means = np.array(by_text, np.float64).reshape(-1, heads.COUNT).T
        logits = Logits(means[heads.POLARITY], means[heads.OPINION], means[heads.MIXED])
        return logits, [pieces.vector for pieces in read]
