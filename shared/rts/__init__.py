"""Reasoning Through Search: sentiment in any domain, with the cases behind each verdict."""

import importlib
from typing import TYPE_CHECKING, Any

from rts.errors import RtsError
from rts.records import Document, Result

if TYPE_CHECKING:
    from rts.bus.publisher import Publisher
    from rts.bus.subscriber import Subscriber
    from rts.classifier import Classifier

__all__ = ["Classifier", "Document", "Publisher", "Result", "RtsError", "Subscriber"]

# A publisher should not pay for NumPy's import, nor a classifier for Redis's.
_LAZY = {"Classifier": "rts.classifier", "Publisher": "rts.bus.publisher", "Subscriber": "rts.bus.subscriber"}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'rts' has no attribute {name!r}")
    return getattr(importlib.import_module(_LAZY[name]), name)
