"""`rts archive`: export, rescore or forget what the archive holds."""

import contextlib
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from rts_services.cli.output import say, whole_file
from rts_services.cli.progress import progress
from rts_services.cli.scope import takes_scope

if TYPE_CHECKING:
    from rts.archive.scope import Scope

app = typer.Typer()
archive_app = typer.Typer(help="Export, rescore or forget what the archive holds.", no_args_is_help=True)
app.add_typer(archive_app, name="archive")


@archive_app.command()
@takes_scope
def export(
    scope: "Scope",
    output: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: standard output.")] = None,
) -> None:
    """Write the documents as JSON Lines, which `rts publish` and `rts score` read."""
    from rts.archive.client import ArchiveClient

    client, count = ArchiveClient(), 0
    total = client.archive.count(scope.filters(unscored=True))
    opened = whole_file(output) if output else contextlib.nullcontext(sys.stdout.buffer)
    with opened as file, progress("Exporting", prints=not output) as show:
        for count, document in enumerate(client.export(scope), 1):
            with show.aside(file):
                file.write(msgspec.json.encode(document) + b"\n")
                if not output:  # Standard output may share its destination with the progress.
                    file.flush()
            show(count, total)
    say(f"Documents exported: {count:,}")


@archive_app.command()
@takes_scope
def rescore(scope: "Scope") -> None:
    """Apply a new model, new cases or the watch list to what is stored. It is safe to stop and run again."""
    from rts.archive.client import ArchiveClient

    with progress("Rescoring") as show:
        done = ArchiveClient().rescore(scope, lambda now: show(now.checked, now.total))
    current = done.checked - done.rescored
    say(f"Rescored: {done.rescored:,}. Verdicts changed: {done.changed:,}. Already current: {current:,}.")


@archive_app.command()
def forget(
    id: Annotated[
        list[str] | None, typer.Option("--id", metavar="ID", help="In any channel. May be repeated.")
    ] = None,
    url: Annotated[list[str] | None, typer.Option("--url", metavar="URL", help="May be repeated.")] = None,
) -> None:
    """Remove documents from the archive, the queue, dead letters, your cases and other results' excerpts."""
    from rts.archive.client import ArchiveClient

    removed = ArchiveClient().forget(id=id or (), url=url or ())
    places = {
        "archived documents": removed.archived,
        "documents waiting to be scored": removed.waiting,
        "results in Redis": removed.results,
        "dead letters": removed.dead_letters,
        "your cases": removed.cases,
        "excerpts in other results": removed.excerpts,
    }
    if not any(places.values()):
        say("Nothing is kept under that id or URL.")
        return
    print("Removed:", *(f"{count:>8,}  {place}" for place, count in places.items()), sep="\n")
