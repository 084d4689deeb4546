"""Results on standard output or in a file: a table, JSON Lines or CSV."""

import contextlib
import csv
import io
import os
import re
import shutil
import signal
import sys
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Annotated, Any, Literal

import msgspec
import typer

from rts.errors import InputError
from rts.frames import aspects_with, flat, signed, strongest_passage, target_names
from rts.readers.options import note
from rts.records import Result

OutputFormat = Literal["table", "jsonl", "csv"]
FormatOption = Annotated[
    OutputFormat | None,
    typer.Option("--format", help="Default: a table on a terminal, otherwise jsonl.", show_default=False),
]
WithTextOption = Annotated[bool, typer.Option("--with-text", help="Also print the text that was scored.")]

# Controls, which a terminal would obey, and the marks that reorder a line.
_ACTIVE = re.compile("[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMULA = re.compile(r"[\t\r]|[\s\x00-\x1f]*[-=+@＝＋－＠]")
_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")
_RESULTS = re.compile(
    rb'\Z|VERDICT  |"id","label","score","confidence"|\{"id":.*"topic":.*"profile":.*"model":'
)
_COLOURS = {"positive": "green", "negative": "red", "mixed": "yellow"}
_GUTTER = 23  # the table's columns before the document's
_encoder = msgspec.json.Encoder()


def inert(text: str) -> str:
    """Users' text as one line that a terminal can only show."""
    return _ACTIVE.sub("\ufffd", " ".join(text.split()))


def say(message: str) -> None:
    """One line on standard error."""
    print(inert(message), file=sys.stderr)


@contextlib.contextmanager
def whole_file(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes its name only once it is complete. One that it replaces lends it its permissions."""
    if path.exists() and not path.is_file():  # A device or a pipe cannot be replaced.
        with path.open("wb") as file:
            yield file
        return
    path = path.resolve()
    if not path.parent.is_dir():
        raise InputError(f"{path.parent}: no such folder; check --output")
    draft = path.with_name(f".rts-{uuid.uuid4().hex}")
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that the draft is removed
    try:
        with draft.open("xb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def holds_results(path: Path) -> bool:
    """Whether a file is empty, or starts as one of our formats does."""
    with path.open("rb") as file:
        return bool(_RESULTS.match(file.readline(1_000_000)))


class Printer:
    """Prints results as they come, holding none back."""

    def __init__(
        self, format: OutputFormat | None = None, with_text: bool = False, file: IO[bytes] | None = None
    ) -> None:
        if file is None and sys.stdout is None:
            raise InputError("standard output is closed; redirect it to a file")
        self._file = file or sys.stdout.buffer
        self._encoding = "utf-8" if file else sys.stdout.encoding or "utf-8"
        self._terminal = self._file.isatty()
        self._format = format or ("table" if self._terminal else "jsonl")
        self._with_text = with_text
        self._colour = self._terminal and not os.getenv("NO_COLOR") and os.getenv("TERM") != "dumb"
        self._started = False
        self._meta_columns: list[str] = []
        self._target_columns: list[str] = []

    def write(self, results: Iterable[Result]) -> None:
        """When this returns, the results have left the process. If nobody reads them, the command ends."""
        if not (results := list(results)):
            return
        if self._format == "table":
            data = "".join(self._table(results)).encode(self._encoding, "replace")
        else:
            data = self._jsonl(results) if self._format == "jsonl" else self._csv(results)
        self._started = True
        try:
            while data:  # With PYTHONUNBUFFERED, one write may take only a part.
                data = data[self._file.write(data) :]
            self._file.flush()
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._file.fileno())  # or the flush at exit complains
            raise typer.Exit from None

    def _jsonl(self, results: list[Result]) -> bytes:
        if not self._with_text:
            results = [msgspec.structs.replace(result, text=msgspec.UNSET) for result in results]
        data = _encoder.encode_lines(results)
        if self._terminal:
            return _ACTIVE.sub(
                lambda c: c[0] if c[0] == "\n" else f"\\u{ord(c[0]):04x}", data.decode()
            ).encode()
        return data

    def _csv(self, results: list[Result]) -> bytes:
        rows = []
        if not self._started:
            self._meta_columns = list(results[0].meta)
            self._target_columns = target_names(results)
            rows.append(self._csv_row(results[0]).keys())
        if {target.name for result in results for target in result.targets}.difference(self._target_columns):
            note("some targets came too late to get columns of their own; they are in the column `targets`")
        rows += [self._csv_row(result).values() for result in results]  # type: ignore[misc]
        out = io.StringIO()
        # Quoting all text also keeps a spreadsheet that splits on semicolons from starting a cell inside it.
        csv.writer(out, quoting=csv.QUOTE_NONNUMERIC).writerows(map(self._cell, row) for row in rows)
        return out.getvalue().encode()

    def _csv_row(self, result: Result) -> dict[str, Any]:
        row = flat(result, self._target_columns)
        others = dict(result.meta)
        row |= {f"meta.{name}": others.pop(name, None) for name in self._meta_columns}
        row["meta"] = others or None
        return row | {"text": result.text} if self._with_text else row

    def _cell(self, value: Any) -> Any:
        """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
        if value is None or isinstance(value, int | float):
            return value
        text = value if isinstance(value, str) else _encoder.encode(value).decode()
        text = inert(text) if self._terminal else text
        return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text

    def _paint(self, text: str, label: str | None = None) -> str:
        """In a label's colour, or dim."""
        if not self._colour:
            return text
        return typer.style(text, fg=_COLOURS.get(label)) if label else typer.style(text, dim=True)

    def _table(self, results: list[Result]) -> Iterator[str]:
        width = max(min(shutil.get_terminal_size((100, 24)).columns, 140) - _GUTTER, 30)
        if not self._started:
            yield self._paint(f"{'VERDICT':<9} {'SCORE':>5} {'SURE':>5}  DOCUMENT") + "\n"
        for result in results:
            if result.score is None:
                verdict = f"{result.label:<21}"
            else:
                sure = "" if result.confidence is None else f"{min(result.confidence, 0.99):.0%}"
                verdict = f"{result.label:<9} {signed(result.score):>5} {sure:>5}"
            title, text = (result.title or "").strip(), result.text.strip()
            parts = (title, text.removeprefix(f"{title}\n") if title != text else "")
            shown = " · ".join(filter(None, parts)) or result.url or f"(id {result.id})"
            yield f"{self._paint(verdict, result.label)}  {_fit(shown, width)}\n"
            for name, line in self._details(result, width):
                yield f"{self._paint(f'{name:>21}')}  {line}\n"
            yield "\n"

    def _details(self, result: Result, width: int) -> Iterator[tuple[str, str]]:
        if result.reason:
            yield "reason", _fit(result.reason, width)
        if result.language not in (None, "en"):
            yield "language", str(result.language)
        if (passage := strongest_passage(result)) and passage[0].strip() != result.text.strip():
            yield "passage", f"{_fit(passage[0], width - 6)} {signed(passage[1])}"
        terms, room = [], width
        for term in sorted(result.terms, key=lambda term: -abs(term.weight))[:5]:
            text = f"{_fit(term.term, 24)} {term.weight:+.2f}"
            if (room := room - _cells(text) - 2) >= -2:
                terms.append(self._paint(text, "positive" if term.weight > 0 else "negative"))
        if terms:
            yield "terms", ", ".join(terms)
        for target in result.targets:
            verdict = f"{target.label} {signed(target.score)}".strip() if target.counts else "not mentioned"
            yield "target", f"{_fit(target.name, width - 18)}: {self._paint(verdict, target.label)}"
        for heading, label in (("praised", "positive"), ("faulted", "negative")):
            if things := aspects_with(result, label):
                yield heading, self._paint(_fit(things, width), label)
        for case in result.cases[:1]:
            yield "closest case", _fit(f"{round(case.rating, 1):g}/5 {case.domain}: {case.excerpt}", width)
        if not result.cases and result.score is not None:
            yield "closest case", "none matched"
        if self._with_text and result.text:
            import textwrap

            for number, line in enumerate(textwrap.wrap(inert(result.text), width)):
                yield "" if number else "text", line


def _cells(text: str) -> int:
    from rich.cells import cell_len

    return cell_len(text)


def _fit(text: str, width: int) -> str:
    from rich.cells import set_cell_size

    line = inert(text[: 20 * width])
    return line if _cells(line) <= width else set_cell_size(line, width - 1).rstrip() + "…"
