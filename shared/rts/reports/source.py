"""The tallies that a report is made from."""

import datetime
from collections import Counter
from collections.abc import Sequence
from typing import Protocol

from rts.archive.entries import Stored
from rts.archive.scope import Scope
from rts.reports.records import Side

LABELS = ("positive", "negative", "mixed", "neutral")
MOST_TERMS = 3_000

# For each day, the fields of `Counts`. A document that counts on no day is under None.
Daily = dict[datetime.date | None, Counter[str]]


class Source(Protocol):
    """Scored documents. A term is an aspect as `entries.aspect_term` writes it."""

    def brands(self, scope: Scope) -> list[str]:
        """The names that the documents count for, busiest first."""

    def daily(self, scope: Scope) -> Daily: ...

    def terms(self, scope: Scope) -> dict[str, int]:
        """The MOST_TERMS commonest terms, in that order and then by spelling, each with its documents."""

    def count(self, scope: Scope, groups: Sequence[Sequence[str]]) -> list[int]:
        """For each group of terms, how many documents have any of them."""

    def strongest(
        self, scope: Scope, side: Side, groups: Sequence[Sequence[str]], limit: int
    ) -> list[list[Stored]]:
        """For each group of terms, those of its documents whose score is furthest to one side."""
