"""Reasoning Through Search: sentiment in any domain, with the cases behind each verdict."""

import importlib
from typing import TYPE_CHECKING, Any

from rts.errors import RtsError
from rts.records import Document, Result, Watched

if TYPE_CHECKING:
    from rts.alerts.client import Alerts
    from rts.alerts.rules import Rule
    from rts.archive.client import ArchiveClient
    from rts.archive.scope import Scope
    from rts.bus.publisher import Publisher
    from rts.bus.subscriber import Subscriber
    from rts.classifier import Classifier
    from rts.reports.making import report
    from rts.watchlist import WatchList

__all__ = [
    "Alerts",
    "ArchiveClient",
    "Classifier",
    "Document",
    "Publisher",
    "Result",
    "RtsError",
    "Rule",
    "Scope",
    "Subscriber",
    "WatchList",
    "Watched",
    "report",
]

# A publisher should not pay for NumPy's import, nor a classifier for Redis's.
_LAZY = {
    "report": "rts.reports.making",
    "Scope": "rts.archive.scope",
    "ArchiveClient": "rts.archive.client",
    "Alerts": "rts.alerts.client",
    "Rule": "rts.alerts.rules",
    "Classifier": "rts.classifier",
    "Publisher": "rts.bus.publisher",
    "Subscriber": "rts.bus.subscriber",
    "WatchList": "rts.watchlist",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'rts' has no attribute {name!r}")
    return getattr(importlib.import_module(_LAZY[name]), name)
