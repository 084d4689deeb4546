"""CSV and TSV."""

import collections
import csv
import itertools
from collections.abc import Iterable, Iterator

from rts.errors import InputError
from rts.readers import tables
from rts.readers.decoding import MAX_ROW, UNDECODED, lines, too_long, undecoded
from rts.readers.fields import KNOWN, plain
from rts.readers.options import ReadOptions, Row

DELIMITERS = ",\t;|"
_BLANK = DELIMITERS + ' "\r\n'
_RETURN = "\ud800"  # A lone carriage return in disguise: it is part of a cell, but csv would end the row.

Lines = Iterator[tuple[int, str | InputError]]


def _top(head: str) -> list[tuple[int, str]]:
    """The numbered lines that may hold the header."""
    numbered = ((number, line) for number, line in enumerate(head.split("\n"), 1) if line.strip(_BLANK))
    return list(itertools.islice(numbered, tables.HEADER_WITHIN))


def _split(top: list[tuple[int, str]], delimiter: str) -> list[list[str]]:
    texts = (line.replace("\r", " ") for _, line in top)
    return [next(csv.reader([text], delimiter=delimiter, skipinitialspace=True)) for text in texts]


def _find_header(head: str, options: ReadOptions) -> tuple[int, str, list[str]] | None:
    """The header's line number, delimiter and cells."""
    top = _top(head)
    found = []
    for delimiter in options.delimiter or DELIMITERS:
        rows = _split(top, delimiter)
        if header := tables.find_header(rows, options.fields):
            rank, index = header
            found.append((rank, (top[index][0], delimiter, rows[index])))
    return max(found, key=lambda candidate: candidate[0])[1] if found else None


def is_table(head: str, options: ReadOptions) -> bool:
    """Whether text that nothing calls a table has a header, with rows to match. Prose has commas too."""
    if not (top := _top(head)):
        return False
    number, delimiter, cells = _find_header(head, options) or (top[0][0], _likeliest(top, options), [])
    cells = cells or _split(top, delimiter)[0]
    above = [line.strip() for at, line in top if at < number]
    if len(cells) == 1:
        return not above and cells[0].strip().casefold() == "text"
    known = sum(plain(cell) in KNOWN for cell in cells)
    spaced = any(f"{delimiter} " in dict(top)[number] for delimiter in DELIMITERS)
    terse = all(len(cell.split()) <= 4 and not cell.endswith((".", "!")) for cell in cells)
    below = [line for at, line in top if at > number]
    matched = any(delimiter in line for line in below) if below else not above
    if not matched or not (known > 2 or (terse and known > max(spaced, bool(above)))):
        return False
    if any(line.endswith((".", "!", "?")) for line in above):
        raise InputError(f"line {number} may be a table's header or a text; set --input-format csv or lines")
    return True


def _likeliest(top: list[tuple[int, str]], options: ReadOptions) -> str:
    def rows_that_agree(delimiter: str) -> int:
        widths = collections.Counter(len(cells) for cells in _split(top, delimiter) if len(cells) > 1)
        return widths[len(options.columns)] if options.columns else max(widths.values(), default=0)

    return max(options.delimiter or DELIMITERS, key=rows_that_agree)


def delimited(name: str, head: str, blocks: Iterable[str], options: ReadOptions) -> Iterator[Row]:
    """`head` is the start of `blocks`."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW))
    if not (top := _top(head)):
        if any(block.strip(_BLANK) for block in blocks):
            raise InputError("starts with too many blank rows; remove them")
        return iter(())
    if options.columns:
        above, delimiter, header = 0, _likeliest(top, options), list(options.columns)
    elif found := _find_header(head, options):
        above, delimiter, header = found
    else:
        raise tables.no_header(_split(top, _likeliest(top, options)), options.fields)
    # "id, text, label" says that a space follows each delimiter.
    spaced = bool(above) and all(after[:1] == " " for after in dict(top)[above].split(delimiter)[1:])
    rows = _cells(itertools.islice(lines(blocks), above, None), delimiter, len(header), spaced)
    title = tables.above_header(sum(number < above and not line.startswith("sep=") for number, line in top))
    return itertools.chain(title, tables.records(name, header, rows, options.fields))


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

    read_again = 0
    while True:
        try:
            for cells in csv.reader(feed(), delimiter=delimiter, strict=True, skipinitialspace=spaced):
                number, line = taken[0]
                if delimiter == "\t" and _misquoted(taken, cells, width):
                    raise csv.Error("the quotes are part of the text")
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
            reached = taken[-1][0]
            taken.clear()
            again.extendleft(reversed(swallowed))
            if (read_again := read_again + len(swallowed)) > 200_000 + 3 * reached:
                raise InputError(
                    f"too many stray quotes to read from line {number}; export it again"
                ) from None
            if isinstance(line, InputError):
                yield number, line
            elif "limit" in str(error):
                yield number, InputError(f"{too_long()}, or close its quote")
            else:
                yield number, _unquoted(line, delimiter, width)


def _misquoted(taken: list[tuple[int, str | InputError]], cells: list[str], width: int) -> bool:
    """Whether quotation marks have joined what are whole rows of a TSV file, or the cells of one."""
    if width == 1 or (len(taken) == 1 and len(cells) == width):
        return False
    first, *others = (str(line).count("\t") == width - 1 for _, line in taken)
    return first and (any(others) or not others)


def _unquoted(line: str, delimiter: str, width: int) -> list[str] | InputError:
    """A line whose quotes are part of its text, as they are in most TSV files."""
    cells = line.split(delimiter) if width > 1 else [line]
    if len(cells) != width or (delimiter != "\t" and line.count('"') % 2):
        return InputError('a quote is stray or never closed; inside quoted text, write each " as ""')
    return undecoded() if UNDECODED in line else cells
