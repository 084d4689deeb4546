"""The commands that use a running queue: `publish`, `subscribe`, `subscriptions`, `status` and `dead`."""

import functools
import os
import signal
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rts.errors import InputError
from rts.readers.sources import position_in
from rts.records import Document, ProfileName, accept
from rts_services.cli.inputs import (
    AboutOption,
    AspectsOption,
    Inputs,
    TargetOption,
    are_typed,
    reads_documents,
)
from rts_services.cli.output import FormatOption, Printer, WithTextOption, say
from rts_services.cli.progress import progress
from rts_services.cli.scope import note_targets

if TYPE_CHECKING:
    from rts.bus.connection import Bus

app = typer.Typer()
subscriptions_app = typer.Typer(help="List, replay and delete named subscriptions.", no_args_is_help=True)
dead_app = typer.Typer(help="List, retry and drop entries that could get no result.", no_args_is_help=True)
app.add_typer(subscriptions_app, name="subscriptions")
app.add_typer(dead_app, name="dead")

Name = Annotated[str, typer.Argument(metavar="NAME")]
Ids = Annotated[list[str] | None, typer.Argument(metavar="ID", help="As `rts dead list` shows them.")]
All = Annotated[bool, typer.Option("--all", help="Every dead letter.")]


def _bus() -> "Bus":
    from rts.bus.connection import Bus

    return Bus()


@app.command()
@reads_documents
def publish(
    inputs: Inputs,
    paths: Annotated[
        list[str], typer.Argument(metavar="PATH", help="Files, folders, or - for standard input.")
    ],
    channel: Annotated[str | None, typer.Option(metavar="NAME", help="For documents that name none.")] = None,
    target: TargetOption = None,
    about: AboutOption = None,
    aspects: AspectsOption = False,
    profile: Annotated[ProfileName | None, typer.Option(help="For documents that name none.")] = None,
    wait: Annotated[float, typer.Option(metavar="SECONDS", help="How long a full intake may stay so.")] = 600,
) -> None:
    """Put documents on the queue. Each gets one result, which `rts subscribe` reads."""
    from rts.bus.upload import ResumableUpload
    from rts.watchlist import for_scoring

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    given = accept(
        Document(
            text="",
            channel=channel or "default",
            targets=tuple(target or ()),
            about=tuple(about or ()),
            aspects=aspects,
            profile=profile,
        )
    )
    position = position_in(paths)
    opened = [(path, inputs.batches([path], position)) for path in paths]
    say_once = functools.cache(say)
    upload = ResumableUpload(_bus(), wait, lambda error: say_once(f"rts: waiting up to {wait:g} s: {error}"))
    for_scoring()  # A stack on another machine learns of the names that were added here with no server.
    try:
        with progress("Publishing", shown=not are_typed(paths)) as show:
            for path, batches in opened:
                on_disk = path != "-" and (Path(path).is_file() or Path(path).is_dir())
                file = os.fsencode(Path(path).resolve()).decode(errors="replace") if on_disk else ""
                for batch in batches:
                    file = file or f"pipe:{batch[0].id}"[:100]  # A pipe is known by its first document.
                    for document in inputs.completed(batch, given):
                        upload.add(document, file)
                    if not on_disk:
                        upload.flush()
                    show(upload.sent + upload.skipped, position.expected_rows())
            upload.finish()
    except BaseException:
        say(
            f"rts: stopped after {upload.sent + upload.skipped:,} documents were published; "
            "run the same command again to publish the rest"
        )
        raise
    said = [f"Published {upload.accepted:,} document{'' if upload.accepted == 1 else 's'}"]
    if upload.skipped:
        said.append(f"{upload.skipped:,} more went in with a run that did not finish")
    if repeats := upload.sent - upload.accepted:
        said.append(f"{repeats:,} more were repeats, and get no second result")
    say("; ".join(said))


@app.command()
def subscribe(
    pattern: Annotated[
        str | None, typer.Argument(metavar="PATTERN", help="channel.label.domain, as in '*.negative.#'.")
    ] = None,
    name: Annotated[
        str | None, typer.Option("--name", help="Keep a place under this name, and miss nothing.")
    ] = None,
    count: Annotated[int | None, typer.Option(metavar="N", min=0, help="Stop after this many.")] = None,
    idle: Annotated[
        float | None, typer.Option(metavar="SECONDS", min=0, help="Stop after such a lull.")
    ] = None,
    target: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="Only results that mention it, or are about it. Repeat for any of several."
        ),
    ] = None,
    target_label: Annotated[
        list[str] | None,
        typer.Option(metavar="LABEL", help="Only where the verdict on that target is this. May be repeated."),
    ] = None,
    language: Annotated[
        list[str] | None, typer.Option(metavar="CODE", help="Only this language, as in de. May be repeated.")
    ] = None,
    min_intensity: Annotated[
        float | None, typer.Option(metavar="0..1", help="Only stronger results.")
    ] = None,
    new: Annotated[bool, typer.Option("--new", help="Start from now, not from the oldest result.")] = False,
    format: FormatOption = None,
    with_text: WithTextOption = False,
) -> None:
    """Print results as they come, starting with the oldest that are retained."""
    from rts.bus.subscriber import Subscriber
    from rts_services.cli.pipes import Output

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    printer = Printer(format, with_text)
    with Subscriber(
        pattern,
        name,
        target=target,
        target_label=target_label,
        language=language,
        min_intensity=min_intensity,
        after="now" if new else 0,
    ) as subscriber:
        note_targets(subscriber.filter.targets, unwatched=True)
        output, heard = Output(printer, subscriber), time.monotonic()
        while count != 0:
            left = 1 if idle is None else heard + idle - time.monotonic()
            deliveries = subscriber.read(min(left, 1), count)
            output.write(deliveries)
            if deliveries:
                count, heard = count and count - len(deliveries), time.monotonic()
            elif idle is not None and left <= 1:
                break
        output.finish()


@app.command()
def status() -> None:
    """Show the backlog, the workers, the subscriptions, and what is holding things up."""
    from rts.bus import status
    from rts_services.cli import queue_views as views

    views.show(status.read(_bus()), views.status_tables)


@subscriptions_app.command("list")
def list_subscriptions() -> None:
    """Show each named subscription, with its filter and lag."""
    from rts.bus import subscriptions
    from rts_services.cli import queue_views as views

    views.show_each(subscriptions.list_all(_bus()), views.subscription_table)


@subscriptions_app.command()
def replay(name: Name) -> None:
    """Move a subscription back to the oldest result retained."""
    from rts.bus import subscriptions

    subscriptions.replay(_bus(), name)
    say(f"{name!r} starts again from the oldest result retained")


@subscriptions_app.command()
def delete(name: Name) -> None:
    """Delete a subscription. Results are no longer kept for it."""
    from rts.bus import subscriptions

    subscriptions.delete(_bus(), name)
    say(f"Deleted {name!r}")


@dead_app.command("list")
def list_dead() -> None:
    """Show each dead letter with its cause. JSON Lines also carry the original bytes, in base64."""
    from rts.bus import dead
    from rts_services.cli import queue_views as views

    views.show_each(dead.letters(_bus()), views.dead_table)


@dead_app.command()
def retry(ids: Ids = None, every: All = False) -> None:
    """Put dead letters back in the intake. With no ID, all of them."""
    from rts.bus import dead

    say(f"Dead letters put back in the intake: {dead.retry(_bus(), _chosen(ids, every or not ids)):,}")


@dead_app.command()
def drop(ids: Ids = None, every: All = False) -> None:
    """Delete dead letters for good."""
    from rts.bus import dead

    say(f"Dead letters dropped: {dead.drop(_bus(), _chosen(ids, every)):,}")


def _chosen(ids: list[str] | None, every: bool) -> list[str] | None:
    if bool(ids) == every:
        raise InputError("give either the ids that `rts dead list` shows, or --all")
    return ids or None
