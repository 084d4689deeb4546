"""Dates as people write them, in ISO 8601."""

import contextlib
import datetime
import functools
import pickle
import re
import tempfile
from collections.abc import Iterable, Iterator
from typing import Any

from rts.errors import InputError
from rts.readers.fields import Key, first, is_exported, layout_of, value_at
from rts.readers.options import DateOrder, Fields, Noted, Row, note
from rts.readers.sources import Source

_DAY_AND_MONTH = re.compile(r"(?<![\d:./-])(\d\d?)[./ -]+(\d\d?)[./, -]+(\d\d|\d{4})(?![\d:])")
_UNIX_TIME = re.compile(r"1\d{9}(\d{3})?(\.\d+)?")
_SERIAL = re.compile(r"[34]\d{4}(\.\d+)?")  # a spreadsheet's count of days, from 1982 to 2036
# The zones that e-mail and feeds may name (RFC 5322), in hours. Any other name is ignored.
_ZONES = {"EDT": -4, "EST": -5, "CDT": -5, "CST": -6, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8}
# Whatever a date leaves out is filled from a default, so it shows as a difference between these two.
_DEFAULTS = (datetime.datetime(2000, 1, 1, 0), datetime.datetime(2004, 3, 2, 1))
_SPOOL_IN_MEMORY = 8_000_000
_UNREAD = Noted("kept dates as written, since they cannot be read; their documents count as undated")


def iso_date(value: Any) -> str | None:
    """None unless it names one day: "last week" and "01/02/2024" do not. A number is a Unix time."""
    if isinstance(value, str) and _UNIX_TIME.fullmatch(value):
        value = float(value)
    if isinstance(value, int | float) and 1e8 < value < 1e13:
        value = datetime.datetime.fromtimestamp(value if value < 1e11 else value / 1000, datetime.UTC)
    if isinstance(value, datetime.date):
        return value.isoformat()
    found = set(_readings(value[:100]).values()) if isinstance(value, str) else set()
    return found.pop() if len(found) == 1 else None


def unix_time(published: str | None) -> float | None:
    """When a document was published, if its date says. A time with no zone is taken as UTC."""
    if not (written := iso_date(published)):
        return None
    moment = datetime.datetime.fromisoformat(written)
    return moment.replace(tzinfo=moment.tzinfo or datetime.UTC).timestamp()


@functools.lru_cache(maxsize=4096)
def _readings(text: str) -> dict[DateOrder, str]:
    """What the date is in each order that makes sense of it."""
    if _SERIAL.fullmatch(text := text.strip()):
        text = (datetime.date(1899, 12, 30) + datetime.timedelta(int(float(text)))).isoformat()
    with contextlib.suppress(ValueError):
        datetime.datetime.fromisoformat(text)
        return {"dmy": text, "mdy": text}
    if not (numbers := _DAY_AND_MONTH.search(text)):
        return {"dmy": read, "mdy": read} if (read := _parse(text, "mdy")) else {}
    months: dict[DateOrder, str] = {"dmy": numbers[2], "mdy": numbers[1]}
    return {order: read for order in months if int(months[order]) <= 12 and (read := _parse(text, order))}


def _parse(text: str, order: DateOrder) -> str | None:
    from dateutil.parser import parse

    def zone(name: str | None, offset: int | None) -> Any:
        return 3600 * _ZONES[name] if offset is None and name in _ZONES else offset

    text = re.sub("(GMT|UTC)(?=[-+])", "", text)  # dateutil would reverse the sign, as POSIX does.
    with contextlib.suppress(ValueError, ArithmeticError):
        one, other = (
            parse(text, default=default, dayfirst=order == "dmy", fuzzy=True, tzinfos=zone)
            for default in _DEFAULTS
        )
        if one.date() == other.date():
            return one.isoformat() if one.hour == other.hour else one.date().isoformat()
    return None


def in_one_order(
    rows: Iterable[Row], fields: Fields, given: DateOrder | None = None, source: Source | None = None
) -> Iterator[Row]:
    """The rows, with day and month read the same way in all the dates that could be either.

    From a date such as 01/02/2024 on, rows wait for one such as 26/01/2024 that shows the order. If none
    comes, the rows of a `source` are refused, since its user can be asked. Others keep theirs as written.
    """
    shown: set[DateOrder] = set()
    order, waiting = given, 0
    doubt: tuple[int | str, str] | None = None  # the first date that could be either, and its place
    with tempfile.SpooledTemporaryFile(_SPOOL_IN_MEMORY) as spool:

        def release() -> Iterator[Row]:
            spool.seek(0)
            for _ in range(waiting):
                row, key, text = pickle.load(spool)
                yield from _in_order(row, key, text, order)

        for row in rows:
            key, text = _date_of(row[1], fields)
            readings = _readings(text) if text else {}
            if not given and len(readings) == 1 and not shown.issuperset(readings):
                shown.update(readings)
                if order and doubt and source:
                    cause = f"{text!r} is not in the order {order}, in which {doubt[1]!r} was read"
                    yield row[0], InputError(f"{cause}; write all the dates one way")
                order = next(iter(shown)) if len(shown) == 1 else None
                yield from release()
                waiting = 0
            if not doubt and len(set(readings.values())) > 1:
                doubt = row[0], text
                if source and not (given or shown or source.file.seekable()):
                    note(f"{source.name}: waiting for a date that settles {text!r}; or set --date-order")
            if doubt and not (given or shown):
                spool.write(_pickled(row, key, text))
                waiting += 1
            else:
                yield from _in_order(row, key, text, order) if text else (row,)
        if waiting and doubt and source:
            cause = f"no date shows whether {doubt[1]!r} starts with the day or the month"
            yield doubt[0], InputError(f"{cause}; set --date-order dmy or mdy (no row from here on was read)")
        else:
            yield from release()


def _pickled(row: Row, key: Key, text: str) -> bytes:
    try:
        return pickle.dumps((row, key, text))
    except RecursionError:
        return _pickled((row[0], InputError("the item is nested too deeply; flatten it")), (), "")


def _date_of(record: Any, fields: Fields) -> tuple[Key, str]:
    if isinstance(record, dict) and not is_exported(record, fields):
        for key in layout_of(tuple(record), fields).roles.get("published", ()):
            if value := first(value_at(record, key)):
                written = isinstance(value, str) and not _UNIX_TIME.fullmatch(value)
                return key, value[:100].strip() if written else ""
    return (), ""


def _in_order(row: Row, key: Key, text: str, order: DateOrder | None) -> Iterator[Row]:
    where, record = row
    readings = _readings(text) if text else {}
    if order and order in readings:
        record = _replaced(record, key, readings[order])
    elif text and not iso_date(text):
        yield where, _UNREAD
    yield where, record


def _replaced(record: Any, key: Key, value: str) -> Any:
    return record | {key[0]: _replaced(record[key[0]], key[1:], value)} if key else value
