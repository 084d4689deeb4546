"""What a user can tell the readers, and what the readers tell the user."""

import functools
import logging
from typing import Any, Literal, get_args

import msgspec

from rts.errors import InputError

Format = Literal["jsonl", "json", "csv", "tsv", "xlsx", "lines", "text", "markdown", "html", "feed", "warc"]
DateOrder = Literal["dmy", "mdy"]
Role = Literal[
    "text", "html", "id", "title", "url", "published", "targets", "about", "rating", "label", "domain"
]


class Noted(msgspec.Struct, frozen=True):
    """What a reader passed over or assumed. A file's note gives the total for each `what`."""

    what: str
    count: int = 1


Record = dict[str, Any] | InputError | Noted
# Where a record stands in its file (usually a line number), and its fields or what is wrong with it.
Row = tuple[int | str, Record]


class Fields(msgspec.Struct, frozen=True, cache_hash=True):
    """Overrides for the usual field names. A dot in a name reaches into nested objects."""

    named: tuple[tuple[str, str], ...] = ()  # (role, field); several text fields are joined in order
    keep: tuple[str, ...] = ()  # fields that go to `meta` whatever they are called

    def __post_init__(self) -> None:
        for role, _ in self.named:
            if role not in get_args(Role):
                raise InputError(f"{role!r} is not a field's role; use one of {', '.join(get_args(Role))}")

    def names(self, role: str) -> list[str]:
        return [name for given, name in self.named if given == role]


class ReadOptions(msgspec.Struct, frozen=True, kw_only=True):
    """Whatever is left unset is worked out from each file."""

    format: Format | None = None
    encoding: str | None = None
    delimiter: str | None = None
    columns: tuple[str, ...] = ()  # for a table with no header row
    sheet: str | None = None
    date_order: DateOrder | None = None  # for dates such as 01/02/2024
    output: str | None = None  # where the results go, which is therefore never read
    fields: Fields = Fields()
    scale: tuple[float, float] | None = None  # the worst and the best rating
    labels: dict[str, str] = {}  # what a file's own labels mean

    def __post_init__(self) -> None:
        try:
            "a".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise InputError(f"unknown encoding {self.encoding!r}; try utf-8, utf-16 or cp1252") from None
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise InputError(f"the delimiter {self.delimiter!r} must be one character, such as ';' or 'tab'")
        if self.date_order not in (None, *get_args(DateOrder)):
            raise InputError(f"the date order {self.date_order!r} must be dmy or mdy")
        if self.scale and self.scale[0] == self.scale[1]:
            raise InputError("the scale needs two different ends, as in --scale 0-10")


@functools.lru_cache(maxsize=256)
def note(message: str) -> None:
    """Say, once, what was assumed about a file."""
    logging.getLogger("rts.readers").warning(message)
