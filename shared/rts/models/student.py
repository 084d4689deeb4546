"""The student: a small recurrent network that imitates the encoder's verdicts at a tenth of the cost."""

from collections.abc import Sequence

import numpy as np

from rts.arrays import Array
from rts.models import heads, runtime
from rts.tables import Logits


class Student:
    def __init__(self, model: bytes | memoryview) -> None:
        self._session, self._tokenizer = runtime.load(model)

    def _read(self, passage: str) -> Array:
        ids = runtime.truncated(self._tokenizer.encode(passage).ids)
        return np.concatenate(self._session.run(["logits", "vector"], {"ids": ids[None]}), axis=None)

    def describe(self, texts: Sequence[str]) -> tuple[Logits, Array]:
        """The logits and the vector of each text, which is read as one passage. There must be some."""
        by_text = np.array(runtime.on_all_cores(self._read, texts), np.float64)
        return Logits(*by_text[:, : heads.OF_TEXT].T), by_text[:, heads.OF_TEXT :]
