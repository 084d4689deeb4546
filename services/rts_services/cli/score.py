"""`rts score`: classify documents in this process, with no server."""

import contextlib
import itertools
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from rts.errors import InputError
from rts.readers.sources import is_output
from rts.records import Document, ProfileName, accept
from rts_services.cli.inputs import AboutOption, AspectsOption, Inputs, TargetOption, reads_documents
from rts_services.cli.output import FormatOption, Printer, WithTextOption, holds_results, whole_file

app = typer.Typer()


@app.command()
@reads_documents
def score(
    inputs: Inputs,
    paths: Annotated[
        list[str] | None, typer.Argument(metavar="PATH", help="Files, folders, or - for standard input.")
    ] = None,
    text: Annotated[
        list[str] | None, typer.Option("--text", metavar="TEXT", help="Score this text. May be repeated.")
    ] = None,
    target: TargetOption = None,
    about: AboutOption = None,
    aspects: AspectsOption = False,
    profile: Annotated[
        ProfileName, typer.Option(help="fast uses the term model alone; paper is the published algorithm.")
    ] = "rts",
    format: FormatOption = None,
    with_text: WithTextOption = False,
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write here, whole or not at all. A .csv gets CSV.")
    ] = None,
) -> None:
    """Score texts, files or folders, and show the terms and cases behind each verdict."""
    if not paths and not text:
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError('nothing to score; give a path, or try: rts score --text "What a lovely day"')
        paths = ["-"]
    given = accept(Document(text="", targets=tuple(target or ()), about=tuple(about or ()), aspects=aspects))
    typed = [accept(one) for one in text or ()]
    output = None if str(output) == "-" else output
    if output:
        inputs.options = msgspec.structs.replace(inputs.options, output=str(output))
        format = format or ("csv" if output.suffix.lower() == ".csv" else "jsonl")
        if output.is_file() and _is_among(output, paths or []) and not holds_results(output):
            raise InputError(f"{output}: this is one of the files to score; give --output another name")
    batches: Iterable[list[Document]] = itertools.chain([typed] if typed else [], inputs.batches(paths or []))

    from rts.classifier import Classifier
    from rts.watchlist import for_scoring

    classifier = Classifier(profile, watched=for_scoring())
    with whole_file(output) if output else contextlib.nullcontext() as file:
        printer, scored = Printer(format, with_text, file), 0
        for batch in batches:
            printer.write(classifier.score_many(inputs.completed(batch, given)))
            scored += len(batch)
        if output and inputs.problems and not scored:
            raise InputError(f"nothing was scored, so {output} was not written")


def _is_among(file: Path, paths: list[str]) -> bool:
    return any(
        is_output(path, str(file)) or file.resolve().is_relative_to(Path(path).resolve()) for path in paths
    )
