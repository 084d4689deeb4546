"""Runs a network that reads word pieces, in ONNX Runtime."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from rts.arrays import Array
from rts.errors import UnavailableError
from rts.models import heads

# The two libraries are imported when first used, so that a process which needs neither does not pay for them.
if TYPE_CHECKING:
    from onnxruntime import InferenceSession
    from tokenizers import Tokenizer

Given = TypeVar("Given")
Found = TypeVar("Found")
# Of a passage with too many word pieces, this many are read from its start, and the rest from its end.
_OPENING = 86
_MOST_THREADS = 8


def load(model: bytes | memoryview) -> tuple["InferenceSession", "Tokenizer"]:
    """`model` is an ONNX file, which holds its tokenizer as metadata."""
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
    session = onnxruntime.InferenceSession(
        bytes(model), options, ["CPUExecutionProvider"], disabled_optimizers={"SkipLayerNormFusion"}
    )
    return session, _tokenizer(session.get_modelmeta().custom_metadata_map["tokenizer"])


@lru_cache(maxsize=2)  # The encoder and its student have the same one.
def _tokenizer(definition: str) -> "Tokenizer":
    from tokenizers import Tokenizer

    return Tokenizer.from_str(definition)


def truncated(by_piece: Sequence[int] | Sequence[tuple[int, int]]) -> Array:
    """The ids or spans of at most MAX_PIECES word pieces. A verdict usually comes at the start or the end."""
    if len(by_piece) <= heads.MAX_PIECES:
        return np.array(by_piece, np.int64)
    return np.array([*by_piece[:_OPENING], *by_piece[_OPENING - heads.MAX_PIECES :]], np.int64)


def on_all_cores(read: Callable[[Given], Found], passages: Sequence[Given]) -> list[Found]:
    """Each passage runs alone: int8 takes its scale from the input, so a batch would change results."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    threads = min(len(passages), cores, _MOST_THREADS)
    if threads <= 1:
        return list(map(read, passages))
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(read, passages))
