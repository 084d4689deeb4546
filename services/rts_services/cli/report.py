"""`rts report`: how people feel about each brand, what they praise and fault, and what changed."""

import contextlib
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import msgspec
import typer

from rts.errors import InputError
from rts.records import ProfileName
from rts.reports.records import Interval, Report
from rts_services.cli.inputs import AboutOption, Inputs, are_typed, reads_documents
from rts_services.cli.output import inert, say, whole_file
from rts_services.cli.progress import progress
from rts_services.cli.scope import takes_scope

if TYPE_CHECKING:
    from rts.archive.scope import Scope

Format = Literal["table", "html", "json"]

_BY_SUFFIX: dict[str, Format] = {".html": "html", ".htm": "html", ".json": "json", ".txt": "table"}
_OWN_OUTPUT = re.compile(rb'(?is)\Z|.*sentiment report|\{\s*"name": null,\s*"counts":')

app = typer.Typer()


@app.command()
@reads_documents
@takes_scope
def report(
    inputs: Inputs,
    scope: "Scope",
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="PATH", help="Files, folders, or - for standard input. Default: the archive."),
    ] = None,
    about: AboutOption = None,
    interval: Annotated[Interval | None, typer.Option(help="Default: what suits the range.")] = None,
    themes: Annotated[int, typer.Option(help="How many complaints, and how much praise.")] = 10,
    quotes: Annotated[int, typer.Option(help="Quotations for each theme.")] = 3,
    profile: Annotated[ProfileName, typer.Option(help="For scoring files.")] = "rts",
    format: Annotated[
        Format | None, typer.Option(help="Default: by --output's extension, otherwise a table.")
    ] = None,
    output: Annotated[Path | None, typer.Option(metavar="FILE", help="Such as report.html.")] = None,
) -> None:
    """Report on each brand: sentiment over time, the top complaints and praise, and what changed."""
    output = None if str(output) == "-" else output
    format = format or (_BY_SUFFIX.get(output.suffix.lower()) if output else "table")
    if not format:
        raise InputError(f"{output}: end the name with .html, .json or .txt, or set --format")
    if output and _would_replace_input(output, paths or []):
        raise InputError(f"{output}: this is one of the files to report on; give --output another name")
    options = msgspec.structs.replace(inputs.options, output=output and str(output))

    from rts.reports import making

    with whole_file(output) if output else contextlib.nullcontext(sys.stdout.buffer) as file:
        with progress("Scoring" if paths else "Finding aspects", shown=not are_typed(paths or [])) as show:
            made = making.report(
                paths or None,
                scope,
                about=about or (),
                interval=interval,
                themes=themes,
                quotes=quotes,
                profile=profile,
                options=options,
                on_error=inputs.report,
                progress=show,
            )
        if inputs.problems and not made.counts.documents:
            raise InputError("nothing was scored, so there is no report")
        file.write(_rendered(made, format, on_terminal=file.isatty()))
    if paths and made.counts.documents and not made.series:
        say("rts: no document has a date; if a column holds one, name it with --field published=COLUMN")
    if output:
        say(f"Wrote {output}, on {made.counts.documents:,} documents.")


def _would_replace_input(output: Path, paths: list[str]) -> bool:
    """An earlier report in a folder of input may be replaced."""
    if not output.is_file() or not any(output.resolve().is_relative_to(Path(p).resolve()) for p in paths):
        return False
    with output.open("rb") as file:
        return not _OWN_OUTPUT.match(file.read(1_000))


def _rendered(made: Report, format: Format, on_terminal: bool) -> bytes:
    from rts.reports.html import render
    from rts_services.cli.report_table import table

    if format == "table":
        text = table(made, on_terminal)
    else:
        text = (
            render(made)
            if format == "html"
            else f"{msgspec.json.format(msgspec.json.encode(made)).decode()}\n"
        )
        text = re.sub(r"\S+", lambda word: inert(word[0]), text) if on_terminal else text
    return text.encode(sys.stdout.encoding if on_terminal else "utf-8", "replace")
