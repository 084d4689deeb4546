"""The scales and labels of the report's charts, and the words that the table shares with them."""

import math
from collections.abc import Sequence
from datetime import date

from rts.reports.records import Days, Interval, Period

_TIME_LABELS = 6
_FEWEST_FOR_A_SHARE = 5  # Documents. A share of fewer would only be noise in the line.


def percent(count: int, total: int) -> str:
    """Never 0% for some, nor 100% for nearly all."""
    if not total:
        return "–"
    share = round(100 * count / total)
    return "<1%" if count and not share else ">99%" if count < total and share == 100 else f"{share}%"


def day_label(day: date) -> str:
    return f"{day.day} {day:%b %Y}"


def days_label(days: Days | Period) -> str:
    since, until = days.since, days.until
    if since == until:
        return day_label(since)
    same_year = f"{since.day}" if since.month == until.month else f"{since.day} {since:%b}"
    return f"{same_year if since.year == until.year else day_label(since)} to {day_label(until)}"


def scale(highest: float) -> list[int]:
    """Round numbers from zero that reach `highest` in at most four steps."""
    power = 10 ** math.floor(math.log10(max(highest / 4, 1)))
    step = next(factor * power for factor in (1, 2, 5, 10) if 4 * factor * power >= highest)
    return [step * number for number in range(max(math.ceil(highest / step), 1) + 1)]


def time_labels(series: Sequence[Period], interval: Interval) -> list[tuple[float, str]]:
    """Some of the periods' names, each with its place across the chart in percent."""
    step = math.ceil(len(series) / _TIME_LABELS)
    by_month = interval == "month" or series[-1].until.toordinal() - series[0].since.toordinal() > 365
    return [
        (100 * (at + 0.5) / len(series), f"{day:%b %Y}" if by_month else f"{day.day} {day:%b}")
        for at in range(step // 2, len(series), step)
        for day in [series[at].since]
    ]


def negative_shares(series: Sequence[Period]) -> list[tuple[float, float]]:
    """Each period's place across the chart and its negative share, in percent. Empty if most are small."""
    points = [
        (round(100 * (at + 0.5) / len(series), 2), round(100 * period.negative / period.documents, 1))
        for at, period in enumerate(series)
        if period.documents >= _FEWEST_FOR_A_SHARE
    ]
    return points if len(points) > max(len(series) / 2, 1) else []
