"""CSV and TSV."""

import collections
import csv
import itertools
from collections.abc import Iterable, Iterator

from rts.errors import InputError
from rts.readers import tables
from rts.readers.decoding import MAX_ROW, UNDECODED, lines, too_long, undecoded
from rts.readers.options import ReadOptions, Row

DELIMITERS = ",\t;|"
_RETURN = "\ud800"  # A lone carriage return in disguise: it is part of a cell, but csv would end the row.

Lines = Iterator[tuple[int, str | InputError]]


def _top(head: str) -> list[tuple[int, str]]:
    """The numbered lines that may hold the header."""
    numbered = ((number, line) for number, line in enumerate(head.split("\n"), 1) if line.strip(' \t,;|"'))
    return list(itertools.islice(numbered, tables.HEADER_WITHIN))


def _split(top: list[tuple[int, str]], delimiter: str) -> list[list[str]]:
    texts = (line.replace("\r", " ") for _, line in top)
    return [next(csv.reader([text], delimiter=delimiter, skipinitialspace=True)) for text in texts]


def find_header(head: str, options: ReadOptions) -> tuple[int, str, list[str]] | None:
    """The header's line number, delimiter and cells."""
    top = _top(head)
    found = []
    for delimiter in options.delimiter or DELIMITERS:
        rows = _split(top, delimiter)
        if header := tables.find_header(rows, options.fields):
            count, index = header
            # "Review;Text" split on commas is one cell that reads as "reviewtext", so width breaks ties.
            found.append(((count, len(rows[index])), (top[index][0], delimiter, rows[index])))
    return max(found, key=lambda candidate: candidate[0])[1] if found else None


def _likeliest(top: list[tuple[int, str]], options: ReadOptions) -> str:
    def rows_that_agree(delimiter: str) -> int:
        widths = collections.Counter(len(cells) for cells in _split(top, delimiter) if len(cells) > 1)
        return widths[len(options.columns)] if options.columns else max(widths.values(), default=0)

    return max(options.delimiter or DELIMITERS, key=rows_that_agree)


def delimited(name: str, head: str, blocks: Iterable[str], options: ReadOptions) -> Iterator[Row]:
    """`head` is the start of `blocks`."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW))
    if not (top := _top(head)):
        return iter(())
    if options.columns:
        above, delimiter, header = 0, _likeliest(top, options), list(options.columns)
    elif found := find_header(head, options):
        above, delimiter, header = found
    else:
        raise tables.no_header(_split(top, _likeliest(top, options)), options.fields)
    # "id, text, label" says that a space follows each delimiter.
    spaced = bool(above) and all(after[:1] == " " for after in dict(top)[above].split(delimiter)[1:])
    rows = _cells(itertools.islice(lines(blocks), above, None), delimiter, len(header), spaced)
    return tables.records(name, header, rows, options.fields)


def _cells(numbered: Lines, delimiter: str, width: int, spaced: bool) -> Iterator[tables.Cells]:
    """A stray quote costs its own row at most: the lines that it swallowed are read again."""
    again: collections.deque[tuple[int, str | InputError]] = collections.deque()
    taken: list[tuple[int, str | InputError]] = []

    def feed() -> Iterator[str]:
        size = 0
        while item := again.popleft() if again else next(numbered, None):
            line = item[1]
            size = size if taken else 0
            taken.append(item)
            if isinstance(line, InputError) or (size := size + len(line)) > MAX_ROW:
                raise csv.Error("row limit")
            yield line.replace("\r", _RETURN) + "\n"

    while True:
        try:
            for cells in csv.reader(feed(), delimiter=delimiter, strict=True, skipinitialspace=spaced):
                number, line = taken[0]
                if len(cells) > width == 1 and len(taken) == 1:
                    cells = [str(line)]  # With one column, nothing needs quotes.
                taken.clear()
                if (joined := "".join(cells)).strip():
                    if _RETURN in joined:
                        cells = [cell.replace(_RETURN, "\n") for cell in cells]
                    yield number, undecoded() if UNDECODED in joined else cells
            return
        except csv.Error as error:
            (number, line), *swallowed = taken
            taken.clear()
            again.extendleft(reversed(swallowed))
            if isinstance(line, InputError):
                yield number, line
            elif "limit" in str(error) and not swallowed:
                yield number, too_long()
            else:
                yield number, _unquoted(line, delimiter, width)


def _unquoted(line: str, delimiter: str, width: int) -> list[str] | InputError:
    """A line whose quotes are part of its text, as they are in most TSV files."""
    cells = line.split(delimiter) if width > 1 else [line]
    if len(cells) != width or (delimiter != "\t" and line.count('"') % 2):
        return InputError('a quote is stray or never closed; inside quoted text, write each " as ""')
    return undecoded() if UNDECODED in line else cells
