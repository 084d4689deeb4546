"""`rts watch`: the names that every document is judged for."""

import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rts.errors import InputError
from rts.records import Watched
from rts_services.cli.output import inert, say

if TYPE_CHECKING:
    from rich.table import Table

app = typer.Typer()
commands = typer.Typer(help="Keep the names that every document is judged for.", no_args_is_help=True)
app.add_typer(commands, name="watch")

_MOST_DESCRIBED = 10


@commands.command()
def add(
    names: Annotated[
        list[str],
        typer.Argument(metavar="NAME", help="'Name|alias', or - for one a line from standard input."),
    ],
    case_sensitive: Annotated[
        bool | None,
        typer.Option(
            "--case-sensitive/--ignore-case",
            help="Default: only an ordinary word, such as Spot, needs its capital.",
            show_default=False,
        ),
    ] = None,
    exclude: Annotated[
        list[str] | None,
        typer.Option(metavar="PHRASE", help="Not inside this phrase, as in 'hot spot'. May be repeated."),
    ] = None,
    site: Annotated[
        list[str] | None,
        typer.Option(metavar="URL", help="A host, or a URL's start, that is all about it. May be repeated."),
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Drop the aliases, exclusions and sites that it had.")
    ] = False,
) -> None:
    """Watch a name, or add aliases, exclusions and sites to one."""
    from rts.watchlist import WatchList

    options = {"case_sensitive": case_sensitive, "exclusions": exclude, "sites": site}
    rules = {field: value for field, value in options.items() if value is not None}
    with WatchList() as watch_list:
        added = watch_list.add(*(fields | rules for fields in _given(names)), replace=replace)
    for line in (
        map(_described, added) if len(added) <= _MOST_DESCRIBED else [f"Watching {len(added):,} names"]
    ):
        say(line)
    _say_where(watch_list.server)


def _say_where(server: str | None) -> None:
    if server:
        say(f"In force at {server}")
    else:
        say("Saved for `rts score`, `rts report` and `rts up`. For a stack elsewhere, set RTS_REDIS_URL")


def _given(names: list[str]) -> Iterator[dict[str, Any]]:
    """A line of standard input may also be one that `rts watch list` printed."""
    from rts.readers.items import parse_json

    yield from ({"name": name} for name in names if name != "-")
    if "-" in names:
        try:
            lines = [line.decode("utf-8-sig") for line in sys.stdin.buffer.read().splitlines()]
        except UnicodeDecodeError:
            raise InputError("standard input is not UTF-8; convert it") from None
        for line in filter(None, map(str.strip, lines)):
            yield parse_json(line) if line.startswith("{") else {"name": line}


def _cased(name: Watched) -> list[str]:
    from rts.text.spellings import needs_capitals

    return [spelling for spelling in (name.name, *name.aliases) if needs_capitals(name, spelling)]


def _described(name: Watched) -> str:
    parts = [f"Watching {name.target}"]
    if cased := _cased(name):
        parts.append(f"{' and '.join(cased)} only with capitals (--ignore-case lifts that)")
    parts += [f"not in {phrase!r}" for phrase in name.exclusions]
    parts += [f"everything on {site}" for site in name.sites]
    return "; ".join(parts)


@commands.command("list")
def list_names() -> None:
    """Show the watched names. When piped, the output is JSON Lines that `rts watch add -` reads."""
    from rts.watchlist import WatchList
    from rts_services.cli import queue_views as views

    with WatchList() as watch_list:
        views.show_each(watch_list.read(), _table)


def _table(names: Iterable[Watched]) -> "Table":
    from rich.table import Table

    table = Table(
        "NAME", "ALIASES", "NEEDS CAPITALS", "NOT IN", "SITES", box=None, pad_edge=False, header_style="dim"
    )
    for name in names:
        cells = ([name.name], name.aliases, _cased(name), name.exclusions, name.sites)
        table.add_row(*("\n".join(map(inert, cell)) for cell in cells))
    return table


@commands.command()
def remove(names: Annotated[list[str], typer.Argument(metavar="NAME")]) -> None:
    """Stop watching a name. Results that exist keep their verdicts on it."""
    from rts.watchlist import WatchList

    with WatchList() as watch_list:
        watch_list.remove(*names)
    say(f"Removed {'; '.join(names)}")
    _say_where(watch_list.server)
