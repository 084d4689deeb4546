"""The days that a report covers, cut into days, weeks or months, and the two periods that it compares."""

from bisect import bisect, bisect_left
from collections import Counter
from collections.abc import Collection, Sequence
from datetime import date, timedelta
from itertools import accumulate
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from rts.reports.records import Counts, Days, Interval, Period
from rts.reports.source import Daily

MOST_PERIODS = 1_100  # Three years by day
EPOCH = date(1970, 1, 1)  # No document counts as older.

_DAY = timedelta(1)
# The longest range, in days, for which each interval is chosen
_LONGEST: dict[Interval, int] = {"day": 45, "week": 7 * 40}
_STRAGGLERS = 0.2  # The share of the documents that may be too old to chart
_LENGTHS = {"month": relativedelta(months=1), "week": relativedelta(weeks=1), "day": relativedelta(days=1)}
_QUARTER, _YEAR = relativedelta(months=3), relativedelta(years=1)


class Calendar(NamedTuple):
    """What all the sections of a report share."""

    covered: Days | None
    interval: Interval
    periods: list[Days]
    compared: tuple[Days, Days] | None  # The latest, and the one before


def calendar_for(daily: Daily, since: date | None, until: date | None, interval: Interval | None) -> Calendar:
    """An end that is not given is that of the documents.

    A range with a given start is compared with as long a time before it. Otherwise its last part is.
    """
    days = sorted(day for day in daily if day)
    if not days and not (since and until):
        return Calendar(None, interval or "day", [], None)
    first = max(since or days[0], EPOCH)
    covered = Days(first, max(min(until or days[-1], date.max - timedelta(366)), first))
    charted = covered if since or interval else Days(_start_of_bulk(daily, days), covered.until)
    length = (charted.until - charted.since).days + 1
    step = interval or next((step for step, longest in _LONGEST.items() if length <= longest), "month")
    latest = covered if since else _last_part(charted, interval)
    return Calendar(covered, step, cut(charted, step), (latest, before(latest)) if latest else None)


def _start_of_bulk(daily: Daily, days: list[date]) -> date:
    """The first day, leaving out documents so old that they would double the length of the chart."""
    totals = list(accumulate(daily[day]["documents"] for day in days))
    stragglers = _STRAGGLERS * totals[-1]
    start = next(day for day, total in zip(days, totals, strict=True) if total > stragglers)
    reach = max(days[-1] - start, timedelta(_LONGEST["day"]))
    return next(day for day in days if start - day <= reach)


def _last_part(days: Days, interval: Interval | None) -> Days | None:
    """The last day, week or month, or with no interval the longest such time that has as much before it."""
    for length in [_LENGTHS[interval]] if interval else [_YEAR, _QUARTER, *_LENGTHS.values()]:
        part = Days(days.until + _DAY - length, days.until)
        needed = part.since - _DAY if interval else part.since - 0.9 * (part.until - part.since + _DAY)
        if days.since <= min(needed, part.since - _DAY):
            return part
    return None


def before(days: Days) -> Days:
    """The same length of time just before. For whole months, as many months."""
    length = relativedelta(days.until + _DAY, days.since)
    step = length if not length.days else days.until + _DAY - days.since
    start = days.since - step if days.until - days.since < days.since - EPOCH else EPOCH - _DAY
    return Days(start, days.since - _DAY)


def cut(days: Days, interval: Interval) -> list[Days]:
    """Calendar periods, of which the outer two may be partial. A week starts on Monday."""
    periods: list[Days] = []
    end = days.until
    while end >= days.since and len(periods) < MOST_PERIODS:
        start = end - timedelta({"day": 0, "week": end.weekday(), "month": end.day - 1}[interval])
        periods.append(Days(max(start, days.since), end))
        end = start - _DAY
    return periods[::-1]


def total(daily: Daily) -> Counts:
    return Counts(**_added(daily.values()))


def series(daily: Daily, periods: Sequence[Days]) -> list[Period]:
    days = sorted(day for day in daily if day)
    return [
        Period(
            since=period.since,
            until=period.until,
            **_added(
                [daily[day] for day in days[bisect_left(days, period.since) : bisect(days, period.until)]]
            ),
        )
        for period in periods
    ]


def _added(tallies: Collection[Counter[str]]) -> dict[str, int]:
    return {field: sum(tally.get(field, 0) for tally in tallies) for field in Counts.__struct_fields__}
