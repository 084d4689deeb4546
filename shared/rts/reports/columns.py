"""The brand and the date in an export whose columns have none of the readers' usual names."""

import functools
import re
from collections.abc import Iterator

from msgspec.structs import replace

from rts.names import name_of
from rts.readers.fields import layout_of, plain
from rts.readers.files import File
from rts.readers.options import Fields, Row, note
from rts.records import Document

# These match a name without its case, spaces and punctuation.
_BRAND = re.compile(r"(brand|company|business|airline|hotel|restaurant)(name)?")
_WHEN = "date|time|created|posted|published|submitted|reviewed"
_DATE = re.compile(rf"(?=.*({_WHEN}))({_WHEN}|stamp|reviews?|post|tweet|comment|of|at|on|utc)+")


def with_brand(document: Document) -> Document:
    for column, value in document.meta.items() if not document.about else ():
        if _BRAND.fullmatch(plain(column)) and isinstance(value, str) and name_of(value):
            note(
                f"each row is taken to be about the name in its {column!r}; --field about=NAME picks another"
            )
            return replace(document, about=(value,))
    return document


def dated_rows(file: File) -> Iterator[Row]:
    """Rows, and not documents, so that the file's dates are all read in one order of day and month."""
    for where, record in file.rows():
        if isinstance(record, dict) and (column := _date_column(tuple(record), file.fields)):
            note(f"each row is dated by its {column!r}; --field published=NAME picks another")
            yield where, record | {"published": record[column]}
        else:
            yield where, record


@functools.lru_cache(maxsize=512)
def _date_column(columns: tuple[str, ...], fields: Fields) -> str | None:
    if fields.names("published") or "published" in layout_of(columns, fields).roles:
        return None
    kept = set(map(plain, fields.keep))
    found = [column for column in columns if _DATE.fullmatch(plain(column)) and plain(column) not in kept]
    # Beside a date, a column such as `time` holds the time of day.
    return min(found, key=lambda column: "date" not in plain(column), default=None)
