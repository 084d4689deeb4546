"""Spreadsheets: xlsx, xls and ods."""

import datetime
import itertools
import zipfile
from collections.abc import Iterator

import python_calamine as calamine

from rts.errors import InputError
from rts.readers import tables
from rts.readers.options import ReadOptions, Row, note
from rts.readers.sources import Source

MAX_WORKBOOK_BYTES = 500_000_000  # unpacked; a sheet is held in memory


def _text(cell: object) -> str:
    """What the cell would be in a CSV file."""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return cell.isoformat() if isinstance(cell, datetime.date) else str(cell).replace("\r\n", "\n")


def _cells(sheet: calamine.CalamineSheet) -> Iterator[tuple[int, list[str]]]:
    for number, row in enumerate(sheet.iter_rows() if sheet.height else (), 1):
        cells = [_text(cell) for cell in row]
        if "".join(cells).strip():
            yield number, cells


def workbook(source: Source, options: ReadOptions) -> Iterator[Row]:
    """The rows of every visible sheet that has a text column."""
    file = source.file if source.head().startswith(b"PK") else source.seekable_file()
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as archive:
            if sum(info.file_size for info in archive.infolist()) > MAX_WORKBOOK_BYTES:
                raise InputError(f"over {MAX_WORKBOOK_BYTES:,} bytes unpacked, the limit; save it as CSV")
    file.seek(0)
    try:
        with calamine.load_workbook(file) as book:
            yield from _sheets(source.name, book, options)
    except calamine.CalamineError as error:
        raise InputError(f"not a workbook that can be read ({error}); save it again, or as CSV") from None


def _sheets(name: str, book: calamine.CalamineWorkbook, options: ReadOptions) -> Iterator[Row]:
    if options.sheet is None:
        titles = [s.name for s in book.sheets_metadata if s.visible == calamine.SheetVisibleEnum.Visible]
    elif not (titles := [s for s in book.sheet_names if s.casefold() == options.sheet.casefold()]):
        raise InputError(f"no sheet {options.sheet!r} among {book.sheet_names}; check --sheet")
    skipped: dict[str, InputError] = {}
    read = []
    for title in titles:
        rows = _cells(book.get_sheet_by_name(title, load_merged_cells=False))
        if not (top := list(itertools.islice(rows, tables.HEADER_WITHIN))):
            continue
        if options.columns:
            header = list(options.columns)
        elif found := tables.find_header([cells for _, cells in top], options.fields):
            header, top = top[found[1]][1], top[found[1] + 1 :]
        else:
            skipped[title] = tables.no_header([cells for _, cells in top], options.fields)
            continue
        read.append(title)
        for number, record in tables.records(name, header, itertools.chain(top, rows), options.fields):
            yield f"{number} (sheet {title})" if len(titles) > 1 else number, record
    if skipped and not read:
        raise next(iter(skipped.values()))
    if skipped or len(read) > 1:
        note(f"{name}: read the sheets with a text column, {read}; to choose one, set --sheet")
