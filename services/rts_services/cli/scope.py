"""The archive's filters as options, for every command that reads it."""

import datetime
import functools
import inspect
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rts.errors import InputError
from rts.names import folded_name
from rts.records import Label
from rts_services.cli.output import say

if TYPE_CHECKING:
    from rts.archive.scope import Scope

Command = Callable[..., None]


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel="Filters", show_default=False)


def _day(given: str | None) -> datetime.date | None:
    if not given:
        return None
    try:
        return datetime.date.fromisoformat(given)
    except ValueError:
        raise InputError(f"{given[:100]!r} is not a day; write it as 2026-12-31") from None


def note_targets(targets: Sequence[str], *, unwatched: bool = False) -> None:
    """Say which targets are aliases, and if asked which are not watched, since those may match nothing."""
    from rts.watchlist import for_scoring, watched_as

    watched = for_scoring() if targets else ()
    for target in targets:
        name = watched_as(target, watched)
        if name and folded_name(name) != folded_name(target):
            say(f"rts: note: results list the alias {target!r} as {name!r}; give that name to --target")
        elif unwatched and not name:
            say(f"rts: note: {target!r} is not watched, so it counts only where a publisher asked about it")


def _scope(
    target: Annotated[
        list[str] | None, _option("NAME", "Only what names, or is about, this. Repeat for any of several.")
    ] = None,
    label: Annotated[Label | None, _option("VERDICT", "Such as negative: toward --target, if given.")] = None,
    channel: Annotated[str | None, _option("NAME", "Only this channel.")] = None,
    site: Annotated[str | None, _option("HOST", "Only this host name.")] = None,
    domain: Annotated[str | None, _option("NAME", "Only this domain, such as electronics.")] = None,
    language: Annotated[str | None, _option("CODE", "Only this language, such as de.")] = None,
    since: Annotated[str | None, _option("YYYY-MM-DD", "The first day of publication.")] = None,
    until: Annotated[str | None, _option("YYYY-MM-DD", "The last day of publication.")] = None,
    timezone: Annotated[str, _option("ZONE", "For days, such as Europe/Paris. Default: UTC.")] = "UTC",
    days: Annotated[float | None, _option("N", "Only what was published in these last days.")] = None,
    aspect: Annotated[
        list[str] | None, _option("TERM", "Only what judges this, as in a theme. Repeat for any of several.")
    ] = None,
    aspect_label: Annotated[Label | None, _option("VERDICT", "Only this verdict on the aspect.")] = None,
    words: Annotated[str | None, _option("TEXT", "Only documents with all of these words.")] = None,
) -> "Scope":
    given: dict[str, Any] = locals() | {"since": _day(since), "until": _day(until)}

    from rts.archive.scope import Scope

    note_targets(target or ())
    return Scope(**given)


def takes_scope(command: Command) -> Command:
    """Gives a command the filters as its `scope` parameter."""
    own = [p for p in inspect.signature(command).parameters.values() if p.name != "scope"]
    added = list(inspect.signature(_scope).parameters.values())

    @functools.wraps(command)
    def run(**given: Any) -> None:
        command(scope=_scope(**{p.name: given.pop(p.name) for p in added}), **given)

    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in own + added]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {p.name: p.annotation for p in parameters}
    return run
