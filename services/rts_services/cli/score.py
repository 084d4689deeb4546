"""`rts score`: classify documents in this process, with no server."""

import contextlib
import itertools
import sys
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from rts.errors import InputError
from rts.readers.sources import is_output, position_in
from rts.records import Document, ProfileName, Result, accept
from rts_services.cli.inputs import (
    AboutOption,
    AspectsOption,
    Inputs,
    TargetOption,
    are_typed,
    reads_documents,
)
from rts_services.cli.output import FormatOption, Printer, WithTextOption, holds_results, say, whole_file
from rts_services.cli.progress import Progress, progress

# The hint about `--profile fast` comes with this long left, once the pace has had time to show.
HINT_SECONDS_LEFT, HINT_AFTER_SECONDS = 180, 10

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
    paths = paths or []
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
        if output.is_file() and _is_among(output, paths) and not holds_results(output):
            raise InputError(f"{output}: this is one of the files to score; give --output another name")
    position = position_in(paths, inputs.options.output)
    batches = itertools.chain([typed] if typed else [], inputs.batches(paths, position))

    from rts.classifier import Classifier
    from rts.watchlist import for_scoring

    with (
        whole_file(output) if output else contextlib.nullcontext() as file,
        progress("Loading", prints=not output, shown=not are_typed(paths)) as show,
    ):
        classifier = Classifier(profile, watched=for_scoring())  # After an upgrade, this rebuilds the index.
        show.step("Scoring")
        printer, hint, scored = Printer(format, with_text, file), FastHint(show), 0
        for batch in batches:
            documents = inputs.completed(batch, given)
            results = list(classifier.score_many(documents))
            with show.aside(file or sys.stdout):
                printer.write(results)
            scored += len(batch)
            show(scored, position.expected_rows())
            hint.consider(documents, results)
        if output and inputs.problems and not scored:
            raise InputError(f"nothing was scored, so {output} was not written")


class FastHint:
    """Mentions `--profile fast` once, if a long job is left and that would take the encoder out of it."""

    def __init__(self, show: Progress) -> None:
        self._show, self._is_given = show, False
        self._documents = self._helped = 0

    def consider(self, documents: list[Document], results: list[Result]) -> None:
        self._documents += len(documents)
        self._helped += sum(map(_would_be_faster, documents, results))
        if self._is_given or self._show.seconds < HINT_AFTER_SECONDS or self._helped < 0.9 * self._documents:
            return
        if (self._show.pace.seconds_left or 0) >= HINT_SECONDS_LEFT:
            self._is_given = True
            say("rts: note: --profile fast would be much quicker, and a little less accurate")


def _would_be_faster(document: Document, result: Result) -> bool:
    """Targets and aspects need the encoder in every profile, and `fast` reads only English."""
    return (
        result.profile == "rts"
        and document.profile is None
        and result.language in (None, "en")
        and result.aspects is None
        and not any(target.spans for target in result.targets)
    )


def _is_among(file: Path, paths: list[str]) -> bool:
    return any(
        is_output(path, str(file)) or file.resolve().is_relative_to(Path(path).resolve()) for path in paths
    )
