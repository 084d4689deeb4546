"""Tallies of results that are in no archive: those of files, or those behind an alert."""

import heapq
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import date
from itertools import chain
from typing import NamedTuple

from msgspec.structs import replace

from rts.archive import entries
from rts.archive.dates import Dated, dating, day_in
from rts.archive.entries import Stored
from rts.archive.scope import Scope
from rts.records import Result, Target
from rts.reports.records import Days, Side
from rts.reports.source import MOST_TERMS, Daily


class _Row(NamedTuple):
    """A result, with the fields of its entry in an archive."""

    result: Result
    fields: dict[str, str | None]
    targets: dict[str, Target]
    terms: set[str]
    published: float
    dated: Dated

    def labels(self, target_keys: list[str]) -> set[str]:
        """Toward these targets, or with none, of the whole."""
        if not target_keys:
            return {self.result.label}
        return {self.targets[key].label for key in target_keys if key in self.targets}


def _row(result: Result) -> _Row:
    channel, _, domain = result.topic.split(".")
    site = entries.site_of(result.url)
    fields = {"channel": channel, "domain": domain, "site": site, "language": result.language}
    # Only what a quotation needs is kept.
    slim = replace(result, cases=[], passages=[], domains=[], meta={})
    slim = slim if result.aspects else replace(slim, text="", terms=[])
    targets, terms = entries.counted_targets(result), entries.aspect_terms(result)
    return _Row(slim, fields, targets, terms, *dating(result.published, time.time()))


class MemorySource:
    """Gives what `ArchiveSource` would, except that an undated document counts on no day."""

    def __init__(self, results: Iterable[Result]) -> None:
        self._rows = list(map(_row, results))
        self._selected: tuple[Scope | None, list[_Row]] = (None, [])

    def brands(self, scope: Scope) -> list[str]:
        spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for row in self._select(scope):
            for key, target in row.targets.items():
                spellings[key][target.name] += 1
        busiest = sorted(spellings, key=lambda key: (-spellings[key].total(), key))
        return [spellings[key].most_common(1)[0][0] for key in busiest]

    def daily(self, scope: Scope) -> Daily:
        daily: Daily = defaultdict(Counter)
        zone, keys = scope.zone, scope.target_keys
        for row in self._select(scope):
            counts = daily[None if row.dated == "none" else day_in(zone, row.published, row.dated)]
            counts.update(["documents", *row.labels(keys)])
            counts["analysed"] += row.result.aspects is not None
            counts["undated"] += row.dated == "none"
        return daily

    def terms(self, scope: Scope) -> dict[str, int]:
        counts = Counter(chain.from_iterable(row.terms for row in self._select(scope)))
        return dict(heapq.nsmallest(MOST_TERMS, counts.items(), key=lambda item: (-item[1], item[0])))

    def count(self, scope: Scope, groups: Sequence[Sequence[str]]) -> list[int]:
        return list(map(len, self._having(scope, groups)))

    def strongest(
        self, scope: Scope, side: Side, groups: Sequence[Sequence[str]], limit: int
    ) -> list[list[Stored]]:
        pick = heapq.nsmallest if side == "negative" else heapq.nlargest
        return [
            [Stored("", 0, result) for result in pick(limit, results, key=lambda result: result.score or 0)]
            for results in self._having(scope, groups)
        ]

    def _having(self, scope: Scope, groups: Sequence[Sequence[str]]) -> list[list[Result]]:
        """The groups have no term in common."""
        numbers = {term: number for number, group in enumerate(groups) for term in group}
        found: list[list[Result]] = [[] for _ in groups]
        for row in self._select(scope):
            for number in {numbers[term] for term in row.terms if term in numbers}:
                found[number].append(row.result)
        return found

    def _select(self, scope: Scope) -> list[_Row]:
        """A report asks several questions of each scope in a row, so the last selection is kept."""
        if scope != self._selected[0]:
            self._selected = scope, _filtered(self._rows, scope)
        return self._selected[1]


def _filtered(rows: list[_Row], scope: Scope) -> list[_Row]:
    """As `Scope.filters` selects entries of the archive, but with no search by `words`."""
    if keys := scope.target_keys:
        rows = [row for row in rows if not row.targets.keys().isdisjoint(keys)]
    language = scope.language and scope.language.lower()
    fields = {"channel": scope.channel, "domain": scope.domain, "site": scope.site_key, "language": language}
    for field, value in fields.items():
        rows = [row for row in rows if row.fields[field] == value] if value else rows
    if scope.label:
        rows = [row for row in rows if scope.label in row.labels(keys)]
    if terms := set(scope.aspect_terms):
        rows = [row for row in rows if not terms.isdisjoint(row.terms)]
    if scope.since or scope.until or scope.days:
        days, zone, recent = Days(scope.since or date.min, scope.until or date.max), scope.zone, scope.recent
        dated = (row for row in rows if row.dated != "none" and row.published >= recent)
        rows = [row for row in dated if day_in(zone, row.published, row.dated) in days]
    return rows if scope.label == "unsupported" else [row for row in rows if row.result.score is not None]
