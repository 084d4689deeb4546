"""The names that every document is judged for."""

from rts.watchlist.edits import watched_as
from rts.watchlist.file import saved
from rts.watchlist.shared import WatchList, for_scoring

__all__ = ["WatchList", "for_scoring", "saved", "watched_as"]
