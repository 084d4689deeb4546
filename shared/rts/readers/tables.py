"""Rows of cells as records: finds the header, which CSV files and workbooks may have below a title."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence

from rts.errors import InputError
from rts.readers.fields import KNOWN, layout_of, no_text, plain
from rts.readers.options import Fields, Noted, Row, note

HEADER_WITHIN = 30  # rows that are not blank

Cells = tuple[int, list[str] | InputError]
Rank = tuple[bool, bool, int, int]


def column_names(cells: Sequence[str]) -> tuple[str, ...]:
    """Distinct names, so that no column hides another."""
    names: dict[str, None] = {}
    for number, cell in enumerate(cells, 1):
        name = cell.strip().strip("\ufeff") or f"column {number}"
        names[f"{name} {number}" if name in names else name] = None
    return tuple(names)


def find_header(rows: Sequence[Sequence[str]], fields: Fields) -> tuple[Rank, int] | None:
    """How well the likeliest header fits, and its index. It is a row that names a text column."""
    known = KNOWN | {plain(name) for _, name in fields.named}
    found, widest = [], 0
    for index, cells in enumerate(rows):
        names = [plain(cell[:100]) for cell in cells if cell.strip()]
        count = len(known.intersection(names))
        # Below a row as wide as itself, a lone "review" or "comment" is a value, not a column's name.
        plausible = count > 1 or len(names) > widest or "text" in names
        widest = max(widest, len(names))
        if plausible and (layout := layout_of(column_names(cells), fields)).has_text:
            widths = [len(row) for row in rows[index + 1 :]]
            below = max(widths, key=widths.count, default=0)
            # A title, such as "Reviews", is narrower than the table under it.
            spans = 2 * len(names) > max(len(cells), 2) and len(cells) >= below
            fits = (spans and (count > 1 or len(cells) == below)) or (index == 0 and names == ["text"])
            found.append(((fits, not layout.weak, -index, len(names)), index))
    return max(found, default=None)


def no_header(rows: Sequence[Sequence[str]], fields: Fields) -> InputError:
    widest = max(rows, key=lambda cells: sum(bool(cell.strip()) for cell in cells))
    return InputError(
        f"{no_text(dict.fromkeys(column_names(widest)), fields)}, or give --columns if there is no header row"
    )


def check_named(names: tuple[str, ...], fields: Fields) -> None:
    for role, wanted in fields.named:
        if not layout_of(names, Fields(((role, wanted),))).roles.get(role):
            raise InputError(f"no column {wanted!r} among {list(names)}; check the name")


def above_header(count: int) -> list[Row]:
    return [("", Noted("passed over rows above the header", count))] if count else []


def _without_subheadings(
    header: Sequence[str], rows: Iterator[Cells]
) -> Iterator[tuple[int, list[str] | InputError | Noted]]:
    """Survey tools write the questions' wording, and Qualtrics its ids too, in rows below the header."""
    # The wording may show itself only by the row after it. Other tables are not kept waiting for that row.
    ahead = 2 if any(re.match(r"Q(ID)?\d|Response ?I[Dd]", name) for name in header) else 1
    for _ in range(2):
        top = list(itertools.islice(rows, ahead))
        extra = [
            n for n, row in enumerate(top, 1) if isinstance(row[1], list) and _is_subheading(header, row[1])
        ]
        if count := max(extra, default=0):
            yield 0, Noted("passed over a survey's extra header rows", count)
        yield from top[count:]
        if count < ahead:
            break
    yield from rows


def _is_subheading(header: Sequence[str], cells: Sequence[str]) -> bool:
    pairs = [(plain(name), plain(cell[:100])) for name, cell in zip(header, cells, strict=False)]
    return ("respondentid", "") in pairs or any(
        cell == "openendedresponse"
        or cell.startswith("importid")
        or (cell == name != "" and name not in KNOWN)
        for name, cell in pairs
    )


def records(name: str, header: Sequence[str], rows: Iterable[Cells], fields: Fields) -> Iterator[Row]:
    names = column_names(header)
    layout = layout_of(names, fields)
    check_named(names, fields)
    if not layout.has_text:
        raise InputError(no_text(dict.fromkeys(names), fields))
    text, *rivals = (key[0] for key in layout.roles.get("text") or layout.roles["html"])
    rivals += [cell for cell in header if plain(cell) == plain(text)][1:]
    if rivals and not fields.names("text") and (plain(text) != "text" or text in map(str.strip, rivals)):
        note(f"{name}: the text is taken from {text!r}, not {rivals[0]!r}; to change that, set --text-field")
    width, needed = len(names), names.index(text) + 1
    unnamed = [key for key, cell in zip(names, header, strict=True) if not cell.strip()]
    for number, cells in _without_subheadings(header, iter(rows)):
        if not isinstance(cells, list):
            yield number, cells
        elif len(cells) == 1 and cells[0] == "```":  # The table was copied out of Markdown.
            continue
        elif len(cells) < needed or (len(cells) > width and "".join(cells[width:]).strip()):
            fix = "quote any text that holds the delimiter or a line break"
            yield number, InputError(f"{len(cells)} cells where the header has {width}; {fix}")
        elif cells != header:  # Files that were joined repeat it.
            cells += [""] * (width - len(cells))
            record = dict(zip(names, cells, strict=False))
            for key in unnamed:
                if not record[key]:
                    del record[key]
            yield number, record
