"""The interface that every model keeps."""

from collections.abc import Sequence
from typing import Protocol

from rts.tables import Logits


class Model(Protocol):
    def predict(self, texts: Sequence[str]) -> Logits:
        """The logits of each text. None depends on the other texts."""
