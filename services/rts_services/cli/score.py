"""`rts score`: classify documents in this process, with no server."""

import itertools
import sys
from collections.abc import Iterable
from typing import Annotated

import msgspec
import typer

from rts.errors import InputError
from rts.records import Document, Profile, accept, merged_targets
from rts_services.cli.inputs import Inputs, reads_documents
from rts_services.cli.output import FormatOption, Printer, WithTextOption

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
    target: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Also score the feeling toward 'Name|alias'. May be repeated."),
    ] = None,
    profile: Annotated[Profile, typer.Option(help="paper is the published algorithm, unchanged.")] = "rts",
    format: FormatOption = None,
    with_text: WithTextOption = False,
) -> None:
    """Score texts, files or folders, and show the terms and cases behind each verdict."""
    if not paths and not text:
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError('nothing to score; give a path, or try: rts score --text "What a lovely day"')
        paths = ["-"]
    targets = accept(Document(text="", targets=tuple(target or ()))).targets
    typed = [accept(one) for one in text or ()]
    batches: Iterable[list[Document]] = itertools.chain([typed] if typed else [], inputs.batches(paths or []))

    from rts.classifier import Classifier

    classifier = Classifier(profile=profile)
    printer = Printer(format, with_text)
    for batch in batches:
        if targets:
            batch = _with_targets(batch, targets, inputs)
        printer.write(classifier.score_many(batch))


def _with_targets(batch: list[Document], targets: tuple[str, ...], inputs: Inputs) -> list[Document]:
    documents = []
    for document in batch:
        merged = merged_targets(document, targets)
        try:
            documents.append(accept(msgspec.structs.replace(document, targets=merged)))
        except InputError as error:
            inputs.report(InputError(f"document {document.id}: {error}"))
    return documents
