"""Spreadsheets: xlsx, xls and ods."""

import datetime
import functools
import itertools
import re
import zipfile
from collections.abc import Iterator

import python_calamine as calamine

from rts.errors import InputError
from rts.readers import tables
from rts.readers.options import ReadOptions, Row, note
from rts.readers.sources import BLOCK, Source

MAX_WORKBOOK_BYTES = 500_000_000  # unpacked; a sheet is held in memory
# calamine takes 32 bytes for every cell from a sheet's first to its last, filled or not.
MAX_CELLS, MAX_CELLS_PER_FILLED = 5_000_000, 50

_XLSX_CELL = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Z]{1,3})(\d+)["'][^<>]*+(?<!/)>\s*<(?!/)""")
_ODS_TAG = re.compile(rb"<table:(?:covered-)?table(-row|-cell)?(\s[^<>]*+)?>")
_ODS_REPEATS = re.compile(rb"""-repeated=["'](\d+)""")

# The furthest row and column among some filled cells, and how many they are.
Filled = tuple[int, int, int]


def _text(cell: object) -> str:
    """What the cell would be in a CSV file."""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return cell.isoformat() if isinstance(cell, datetime.date) else str(cell).replace("\r\n", "\n")


def _cells(sheet: calamine.CalamineSheet) -> Iterator[tuple[int, list[str]]]:
    for number, row in enumerate(sheet.iter_rows() if sheet.height else (), 1):
        if row.count("") < len(row) and "".join(cells := [_text(cell) for cell in row]).strip():
            yield number, cells


def _pieces(archive: zipfile.ZipFile, name: str) -> Iterator[bytes]:
    """An XML file in pieces that end between tags."""
    with archive.open(name) as file:
        rest = b""
        while block := file.read(16 * BLOCK):
            piece, _, rest = (rest[:BLOCK] + block).rpartition(b">")
            yield piece + b">"


@functools.cache
def _column_number(letters: bytes) -> int:
    return functools.reduce(lambda number, letter: 26 * number + letter - 64, letters, 0)


def _filled_in_xlsx(pieces: Iterator[bytes]) -> Iterator[Filled]:
    for piece in pieces:
        if cells := _XLSX_CELL.findall(piece):
            letters, rows = zip(*cells, strict=True)
            yield max(map(int, rows)), max(map(_column_number, letters)), len(cells)


def _filled_in_ods(pieces: Iterator[bytes]) -> Iterator[Filled]:
    row = column = 0
    for piece in pieces:
        for part, attributes in _ODS_TAG.findall(piece):
            repeats = int(found[1]) if (found := _ODS_REPEATS.search(attributes)) else 1
            if part == b"-cell":
                column += repeats
                if b"value-type" in attributes:
                    yield row, column, 1
            else:
                row, column = row + repeats if part else 0, 0


def _check_size(archive: zipfile.ZipFile) -> None:
    """Before calamine, which would claim the memory first."""
    if sum(info.file_size for info in archive.infolist()) > MAX_WORKBOOK_BYTES:
        raise InputError(f"over {MAX_WORKBOOK_BYTES:,} bytes unpacked, the limit; save it as CSV")
    for name in archive.namelist():
        if name == "content.xml" or re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
            scan = _filled_in_ods if name == "content.xml" else _filled_in_xlsx
            rows = columns = filled = 0
            for row, column, count in scan(_pieces(archive, name)):
                rows, columns, filled = max(rows, row), max(columns, column), filled + count
            if rows * columns > max(MAX_CELLS, MAX_CELLS_PER_FILLED * filled):
                raise InputError(
                    f"a nearly empty sheet reaches row {rows:,} and column {columns:,}, past the limit of "
                    f"{MAX_CELLS:,} cells; delete the stray cells there (Ctrl+End finds them)"
                )


def workbook(source: Source, options: ReadOptions) -> Iterator[Row]:
    """The rows of every visible sheet that has a text column."""
    file = source.file if source.head().startswith(b"PK") else source.seekable_file()
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as archive:
            _check_size(archive)
    file.seek(0)
    try:
        with calamine.load_workbook(file) as book:
            yield from _sheets(source, book, options)
    except calamine.CalamineError as error:
        raise InputError(f"not a workbook that can be read ({error}); save it again, or as CSV") from None


def _sheets(source: Source, book: calamine.CalamineWorkbook, options: ReadOptions) -> Iterator[Row]:
    if options.sheet is None:
        titles = [s.name for s in book.sheets_metadata if s.visible == calamine.SheetVisibleEnum.Visible]
    elif not (titles := [s for s in book.sheet_names if s.casefold() == options.sheet.casefold()]):
        raise InputError(f"no sheet {options.sheet!r} among {book.sheet_names}; check --sheet")
    skipped: dict[str, InputError] = {}
    name, read = source.name, []
    for title in titles:
        rows = _cells(sheet := book.get_sheet_by_name(title, load_merged_cells=False))
        if not (top := list(itertools.islice(rows, tables.HEADER_WITHIN))):
            continue
        if options.columns:
            header = list(options.columns)
        elif found := tables.find_header([cells for _, cells in top], options.fields):
            yield from tables.above_header(found[1])
            header, top = top[found[1]][1], top[found[1] + 1 :]
        else:
            skipped[title] = tables.no_header([cells for _, cells in top], options.fields)
            continue
        read.append(title)
        source.position.announce(sheet.height)
        for number, record in tables.records(name, header, itertools.chain(top, rows), options.fields):
            yield f"{number} (sheet {title})" if len(titles) > 1 else number, record
    if skipped and not read:
        raise next(iter(skipped.values()))
    if skipped or len(read) > 1:
        note(f"{name}: read the sheets with a text column, {read}; to choose one, set --sheet")
