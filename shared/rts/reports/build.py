"""Puts a report together from a source's tallies."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import get_args

from msgspec.structs import asdict, replace

from rts.archive.scope import Scope
from rts.casebase.version import Version
from rts.errors import InputError
from rts.names import folded_name, name_of
from rts.reports import periods
from rts.reports.chance import moved
from rts.reports.periods import Calendar
from rts.reports.records import Change, Comparison, Days, Interval, Period, Report, Section
from rts.reports.source import Daily, Source
from rts.reports.themes import Themes

BUSIEST_BRANDS, MAX_BRANDS = 12, 100
MAX_THEMES, MAX_QUOTES = 50, 10

_COMPARED_THEMES = 40
_FEWEST_COMPARED = 8  # Documents of a theme, in the two periods together
_GENERAL_SHOWN = 5


def check_choices(interval: Interval | None, themes: int, quotes: int, brands: Sequence[str] = ()) -> None:
    if interval not in (None, *get_args(Interval)):
        raise InputError(f"there is no interval {interval!r}; choose from {', '.join(get_args(Interval))}")
    if not (0 <= themes <= MAX_THEMES and 0 <= quotes <= MAX_QUOTES):
        raise InputError(f"a report has up to {MAX_THEMES} themes, each with up to {MAX_QUOTES} quotations")
    if len(brands) > MAX_BRANDS:
        raise InputError(f"a report has up to {MAX_BRANDS} brands, not {len(brands):,}")


def build_report(
    source: Source,
    scope: Scope,
    version: Version,
    *,
    interval: Interval | None = None,
    brands: Sequence[str] | None = None,
    themes: int = 10,
    quotes: int = 3,
) -> Report:
    """With no `brands`, they are the scope's targets, or else the busiest."""
    scope = in_whole_days(scope)
    targets = _distinct(targets_of(scope))
    names = targets if brands is None else _distinct(brands)
    check_choices(interval, themes, quotes, names)
    present = source.brands(scope) if brands is None and not names else []
    names = names or present[:BUSIEST_BRANDS]

    daily = source.daily(scope)
    calendar = periods.calendar_for(daily, scope.since, scope.until, interval)
    writer = _Writer(Themes(source, version), calendar, themes, quotes)
    overall = writer.section(None, scope, daily)
    sections = []
    for name in names:
        if names == targets == [name]:
            sections.append(replace(overall, name=name))
        else:
            its = replace(scope, target=name)
            sections.append(writer.section(name, its, source.daily(its)))

    unscored = (
        0 if scope.label else periods.total(source.daily(replace(scope, label="unsupported"))).documents
    )
    return Report(
        **asdict(overall),
        brands=sections,
        since=calendar.covered.since if calendar.covered else None,
        until=calendar.covered.until if calendar.covered else None,
        interval=calendar.interval,
        timezone=scope.timezone,
        filters=_filters(replace(scope, target=targets)),
        notes=list(_notes(overall, daily, unscored, len(present[BUSIEST_BRANDS:]))),
    )


class _Writer:
    def __init__(self, themes: Themes, calendar: Calendar, limit: int, quotes: int) -> None:
        self.themes, self.calendar, self.limit, self.quotes = themes, calendar, limit, quotes

    def section(self, name: str | None, scope: Scope, daily: Daily) -> Section:
        groups = self.themes.groups(scope) if self.limit else []
        general = dict.fromkeys(group.name for group in groups[: 4 * self.limit] if group.is_general)
        return Section(
            name=name,
            counts=periods.total(daily),
            complaints=self.themes.top(scope, groups, "negative", self.limit, self.quotes),
            praise=self.themes.top(scope, groups, "positive", self.limit, self.quotes),
            general=list(general)[:_GENERAL_SHOWN],
            comparison=self._comparison(scope, daily),
            series=periods.series(daily, self.calendar.periods),
        )

    def _comparison(self, scope: Scope, daily: Daily) -> Comparison | None:
        if not self.calendar.compared:
            return None
        now, then = self.calendar.compared
        earlier = self.themes.source.daily(_during(scope, then)) if scope.since else daily
        (latest,), (previous,) = periods.series(daily, [now]), periods.series(earlier, [then])
        return Comparison(
            latest=latest,
            previous=previous,
            negative=moved(latest.negative, latest.documents, previous.negative, previous.documents),
            changes=self._changes(scope, latest, previous),
        )

    def _changes(self, scope: Scope, latest: Period, previous: Period) -> list[Change]:
        """The largest first. A theme's share is of the documents in which aspects were sought."""
        if not (self.limit and latest.analysed and previous.analysed):
            return []
        found = self.themes.groups(_during(scope, Days(previous.since, latest.until)))
        groups = [group for group in found if not group.is_general][:_COMPARED_THEMES]
        counts = [self.themes.count(_during(scope, days), groups) for days in (latest, previous)]
        # A rare theme could hardly show a change, and testing it would only raise the bar for the others.
        tested = [each for each in zip(groups, *counts, strict=True) if each[1] + each[2] >= _FEWEST_COMPARED]
        changes = [
            Change(
                theme=group.name,
                label=group.side,
                direction=way,
                documents=now,
                previous=then,
                keys=group.keys,
            )
            for group, now, then in tested
            if (way := moved(now, latest.analysed, then, previous.analysed, len(tested)))
        ]
        return sorted(
            changes,
            key=lambda each: -abs(each.documents / latest.analysed - each.previous / previous.analysed),
        )


def _during(scope: Scope, days: Days | Period) -> Scope:
    return replace(scope, since=days.since, until=days.until)


def in_whole_days(scope: Scope) -> Scope:
    """The last so many `days`, as the calendar days that they touch."""
    if not scope.days:
        return scope
    first, today = datetime.fromtimestamp(scope.recent, scope.zone).date(), datetime.now(scope.zone).date()
    return replace(scope, days=None, since=max(first, scope.since or first), until=scope.until or today)


def targets_of(scope: Scope) -> list[str]:
    return list(filter(None, [scope.target] if isinstance(scope.target, str) else scope.target or ()))


def _distinct(targets: Sequence[str]) -> list[str]:
    return list({folded_name(target): name_of(target) for target in targets if name_of(target)}.values())


def _filters(scope: Scope) -> dict[str, str]:
    given = {
        name: value for name, value in asdict(scope).items() if name not in ("since", "until", "timezone")
    }
    return {
        name: value if isinstance(value, str) else ", ".join(value) for name, value in given.items() if value
    }


def _notes(overall: Section, daily: Daily, unscored: int, other_brands: int) -> Iterator[str]:
    counts = overall.counts
    on_no_day = daily[None]["documents"] if None in daily else 0
    too_old = counts.documents - on_no_day - sum(period.documents for period in overall.series)
    facts = [
        (unscored, "Left out, as empty or in a language that is not supported"),
        (on_no_day, "In the totals but not in the charts, having no date" if overall.series else "Undated"),
        (counts.undated - on_no_day, "Counted on the day of scoring, having no date"),
        (too_old, "In the totals, but older than the charts"),
        (counts.documents - counts.analysed, "In no theme, having been scored without aspects"),
    ]
    yield from (f"{what}: {count:,} document{'s' * (count > 1)}." for count, what in facts if count)
    if other_brands:
        yield f"Only the {BUSIEST_BRANDS} busiest brands have a section. Name any of the others as a target."
