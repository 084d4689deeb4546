"""When a document counts as published. It has one calendar day in a time zone, whoever asks."""

import datetime
import time
from typing import Literal

from rts.readers.dates import iso_date, unix_time

# A moment, which falls on different days in different zones; a day, which is the same in all; or undated.
Dated = Literal["time", "day", "none"]

_DAY = 86_400


def dating(published: str | None, scored: float) -> tuple[float, Dated]:
    """In Unix time. A day is its midnight in UTC, and a time with no zone is taken as UTC.

    A date that is missing, ambiguous, before 1970 or in the future counts as the time of scoring.
    """
    seconds = unix_time(published)
    if not (seconds and 0 < seconds <= scored + _DAY):
        return scored, "none"
    # Spreadsheets and data frames write a day as its midnight, with no zone.
    is_day = not seconds % _DAY and not datetime.datetime.fromisoformat(str(iso_date(published))).tzinfo
    return seconds, "day" if is_day else "time"


def day_in(zone: datetime.tzinfo, seconds: float, dated: Dated) -> datetime.date:
    """The calendar day of what `dating` gave."""
    return datetime.datetime.fromtimestamp(seconds, datetime.UTC if dated == "day" else zone).date()


def day_of(published: str | None, scored: float | None, zone: datetime.tzinfo) -> datetime.date | None:
    """None for an undated document that has no time of scoring to stand in."""
    seconds, dated = dating(published, scored or time.time())
    return day_in(zone, seconds, dated) if scored or dated != "none" else None
