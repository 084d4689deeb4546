"""`rts search`: the strongest views for and against a subject, side by side."""

import itertools
import json
import sys
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from rts_services.cli.scope import takes_scope

if TYPE_CHECKING:
    from rich.text import Text

    from rts.archive.scope import Scope
    from rts.archive.views import View, Views

app = typer.Typer()


@app.command()
@takes_scope
def search(
    scope: "Scope",
    query: Annotated[list[str], typer.Argument(metavar="QUERY", help='Plain words, as in "battery life".')],
    limit: Annotated[int, typer.Option(help="Views on each side.")] = 5,
    format: Annotated[
        Literal["table", "jsonl"] | None,
        typer.Option(help="Default: a table on a terminal, otherwise jsonl.", show_default=False),
    ] = None,
) -> None:
    """Show the strongest views for and against a subject, among the documents that the queue has scored."""
    import msgspec

    from rts.archive.client import ArchiveClient
    from rts_services.cli.output import say

    client = ArchiveClient()
    summary = client.archive.summary()
    views = client.search(" ".join(query), scope, limit)
    apart = "" if views.together or not views.matches else ", with the words far apart"
    say(f"Matches: {views.matches:,} of {summary.documents:,} archived documents{apart}.")
    if refused := sum(summary.refused.values()):
        say(f"Not searched: {refused:,} that OpenSearch refused; see the archiver's log.")
    if (format or ("table" if sys.stdout.isatty() else "jsonl")) == "table":
        _print_table(views)
        return
    for side, found in (("positive", views.positive), ("negative", views.negative)):
        for view in found:
            print(json.dumps({"label": side} | msgspec.to_builtins(view)))


def _print_table(views: "Views") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    if not (views.positive or views.negative):
        return
    table = Table(
        box=box.SIMPLE_HEAD, expand=True, show_edge=False, pad_edge=False, padding=(0, 2), leading=1
    )
    table.add_column("FOR", header_style="green", ratio=1, overflow="fold")
    table.add_column("AGAINST", header_style="red", ratio=1, overflow="fold")
    for pair in itertools.zip_longest(views.positive, views.negative):
        table.add_row(*(_cell(view) if view else "" for view in pair))
    console = Console()
    console.print(table, width=min(console.width, 140))


def _cell(view: "View") -> "Text":
    from rich.text import Text

    from rts_services.cli.output import inert

    passage = Text(inert(view.passage))  # Its spaces are already single, so the marks keep their places.
    for start, end in view.marks:
        passage.stylize("bold underline", start, end)
    score = (f"{view.score:+.2f} ", "green" if view.score > 0 else "red")
    source = inert(f"{view.date}  {view.url or view.title or view.id}"[:200])
    return Text.assemble(score, passage, "\n", (source, "dim"))
