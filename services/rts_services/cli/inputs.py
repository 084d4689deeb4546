"""What the commands that read files share: the readers' options, and the report of bad rows."""

import functools
import inspect
import logging
import os
import re
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, get_args

import typer

from rts.errors import InputError
from rts.readers import ReadOptions, read_documents
from rts.readers.options import DateOrder, Fields, Format
from rts.readers.position import Position
from rts.records import Document, completed
from rts_services.cli.output import inert

BATCH_DOCUMENTS = 512
BATCH_CHARACTERS = 1_000_000
PIPE_PATIENCE = 0.05  # seconds that a document from a pipe may wait for its batch to fill

_KINDS = ", ".join(get_args(Format))

PathList = Sequence[str | os.PathLike[str]]
Command = Callable[..., None]

TargetOption = Annotated[
    list[str] | None,
    typer.Option(
        "--target", metavar="NAME", help="Also score the feeling toward 'Name|alias'. May be repeated."
    ),
]
AboutOption = Annotated[
    list[str] | None,
    typer.Option("--about", metavar="NAME", help="Count every verdict for this name, mentioned or not."),
]
AspectsOption = Annotated[bool, typer.Option("--aspects", help="Also find what is praised and faulted.")]


class Inputs:
    """Reads a command's paths. A bad row is printed with its place, counted, and passed over."""

    def __init__(self, options: ReadOptions) -> None:
        self.options = options
        self.problems = 0

    def report(self, error: InputError) -> None:
        self.problems += 1
        _say(str(error))

    def completed(self, batch: Iterable[Document], given: Document) -> list[Document]:
        """The documents, with the targets and other fields that a command's options give them all."""
        if not (given.targets or given.about or given.aspects or given.profile or given.channel != "default"):
            return list(batch)
        documents = []
        for document in batch:
            try:
                documents.append(completed(document, given))
            except InputError as error:
                self.report(InputError(f"document {document.id}: {error}"))
        return documents

    def batches(
        self, paths: PathList, position: Position | None = None, size: int = BATCH_DOCUMENTS
    ) -> Iterator[list[Document]]:
        """Documents in order, in batches that are full unless a pipe has nothing more for now."""
        documents = read_documents(paths, self.options, self.report, position)
        if all(os.fspath(path) != "-" and (Path(path).is_file() or Path(path).is_dir()) for path in paths):
            return _full_batches(documents, size)
        return _ready_batches(documents, size)


def are_typed(paths: PathList) -> bool:
    """Whether someone types the input at a terminal, where progress would only be in the way."""
    return "-" in paths and sys.stdin.isatty()


def _length(document: Document) -> int:
    return len(document.text or document.html or "")


def _full_batches(documents: Iterable[Document], size: int) -> Iterator[list[Document]]:
    batch, characters = [], 0
    for document in documents:
        batch.append(document)
        characters += _length(document)
        if len(batch) >= size or characters >= BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def _ready_batches(documents: Iterable[Document], size: int) -> Iterator[list[Document]]:
    """A thread waits on the pipe, at most one batch ahead."""
    turn = threading.Condition()
    batch: list[Document] = []
    characters = 0
    ended: list[BaseException | None] = []

    def full() -> bool:
        return len(batch) >= size or characters >= BATCH_CHARACTERS or bool(ended)

    def read() -> None:
        nonlocal characters
        failure = None
        try:
            for document in documents:
                with turn:
                    batch.append(document)
                    characters += _length(document)
                    if len(batch) == 1 or full():
                        turn.notify()
                        turn.wait_for(lambda: not full())
        except BaseException as error:
            failure = error
        with turn:
            ended.append(failure)
            turn.notify()

    threading.Thread(target=read, daemon=True).start()
    while True:
        with turn:
            while not batch and not ended:
                turn.wait()
            turn.wait_for(full, PIPE_PATIENCE)
            taken, batch, characters = batch, [], 0
            turn.notify()
        if not taken:
            break
        yield taken
    if ended[0]:
        raise ended[0]


def _say(message: str) -> None:
    sys.stderr.write(f"rts: {inert(message)}\n")


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        _say(f"note: {record.getMessage()}")


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel="Reading files", show_default=False)


def _pairs(option: str, example: str, given: Iterable[str]) -> list[tuple[str, str]]:
    pairs = [(left.strip(), right.strip()) for left, _, right in (pair.partition("=") for pair in given)]
    if not all(left and right for left, right in pairs):
        raise InputError(f"{option} takes pairs, as in {option} {example}")
    return pairs


def _scale(given: str) -> tuple[float, float]:
    number = r"\s*(-?\d+(?:\.\d+)?)\s*"
    if not (ends := re.fullmatch(rf"{number}(?:-|\.\.|:|,|to){number}", given)):
        raise InputError(f"--scale {given!r} must give the worst rating and the best, as in --scale 0-10")
    return float(ends[1]), float(ends[2])


def _read_options(
    input_format: Annotated[
        Format | None, _option("KIND", f"One of {_KINDS}. Default: by name and content.")
    ] = None,
    text_field: Annotated[list[str] | None, _option("NAME", "The text's field; repeat to join some.")] = None,
    field: Annotated[list[str] | None, _option("ROLE=NAME", "Another field, as in url=address.")] = None,
    keep: Annotated[list[str] | None, _option("NAME", "Pass this field through in meta.")] = None,
    encoding: Annotated[str | None, _option("NAME", "Default: UTF-8, or as detected.")] = None,
    delimiter: Annotated[str | None, _option("CHAR", "Default: comma, tab, semicolon or bar.")] = None,
    columns: Annotated[str | None, _option("A,B,...", "Names for a table with no header row.")] = None,
    sheet: Annotated[str | None, _option("NAME", "Default: every sheet with a text column.")] = None,
    date_order: Annotated[DateOrder | None, _option("dmy|mdy", "For dates such as 01/02/2024.")] = None,
    scale: Annotated[str | None, _option("WORST-BEST", "The ratings' scale. Default: 1-5.")] = None,
    labels: Annotated[
        str | None, _option("A=B,...", "What labels mean, as in 0=negative,4=positive.")
    ] = None,
) -> ReadOptions:
    named = [("text", name) for name in text_field or ()] + _pairs("--field", "url=address", field or ())
    return ReadOptions(
        format=input_format,
        encoding=encoding,
        delimiter="\t" if delimiter in ("tab", r"\t") else delimiter,
        columns=tuple(columns.split(",")) if columns else (),
        sheet=sheet,
        date_order=date_order,
        fields=Fields(tuple(named), tuple(keep or ())),
        scale=_scale(scale) if scale else None,
        labels=dict(_pairs("--labels", "0=negative,4=positive", labels.split(",") if labels else ())),
    )


def _reads(command: Command, without: tuple[str, ...]) -> Command:
    own = [p for p in inspect.signature(command, eval_str=True).parameters.values() if p.name != "inputs"]
    added = [p for p in inspect.signature(_read_options).parameters.values() if p.name not in without]

    @functools.wraps(command)
    def run(**given: Any) -> None:
        for notes in map(logging.getLogger, ("rts.readers", "rts.watchlist")):
            notes.handlers, notes.propagate = [_Notes()], False
        inputs = Inputs(_read_options(**{p.name: given.pop(p.name) for p in added}))
        command(inputs=inputs, **given)
        if inputs.problems > 1:
            _say(f"{inputs.problems:,} problems with the input, listed above")
        if inputs.problems:
            raise typer.Exit(InputError.exit_code)

    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in own + added]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {p.name: p.annotation for p in parameters}
    return run


def reads_documents(command: Command) -> Command:
    """Gives a command the readers' options as its `inputs` parameter, and exit code 2 after any bad row."""
    return _reads(command, without=("scale", "labels"))


def reads_reviews(command: Command) -> Command:
    """As `reads_documents`, with the options for ratings and labels."""
    return _reads(command, without=("date_order",))
