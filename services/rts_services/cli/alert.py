"""`rts alert`: rules that send results, or news of a rise in complaints, to a receiver."""

import re
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from rts.errors import InputError
from rts_services.cli.output import inert, say

if TYPE_CHECKING:
    from rts.alerts.client import Alerts, RuleState

app = typer.Typer()
commands = typer.Typer(help="Be told by webhook, Slack, Teams, Discord or e-mail.", no_args_is_help=True)
app.add_typer(commands, name="alert")

Name = Annotated[str, typer.Argument(metavar="NAME")]

SHOWN_BRANDS = 5
_UNITS = {"d": 86_400, "h": 3_600, "m": 60, "s": 1}


def _alerts() -> "Alerts":
    from rts.alerts.client import Alerts

    return Alerts()


def _warn_if_stopped(alerts: "Alerts") -> None:
    if not alerts.is_running():
        say("rts: no alerter is running, so alerts wait; run `rts up`, or `rts worker alerter`")


def _seconds(option: str, duration: str | None) -> float | None:
    if duration is None:
        return None
    if not (found := re.fullmatch(r"([0-9]+(?:\.[0-9]+)?)([dhms]?)", duration)):
        raise InputError(f"{option} takes a time such as 30s, 15m, 1h or 7d")
    return float(found[1]) * _UNITS[found[2] or "s"]


def _duration(seconds: float) -> str:
    unit = next((unit for unit, size in _UNITS.items() if not seconds % size), "s")
    return f"{seconds / _UNITS[unit]:g}{unit}"


@commands.command()
def add(
    name: Name,
    to: Annotated[
        str,
        typer.Option(
            metavar="URL",
            help="A webhook, the webhook URL of Slack, Teams or Discord, or "
            "mailtos://USER:PASSWORD@HOST?from=ADDRESS&to=ADDRESS. With -, it is read from standard input.",
        ),
    ],
    pattern: Annotated[
        str, typer.Argument(metavar="PATTERN", help="channel.label.domain, as in '*.negative.#'.")
    ] = "#",
    target: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this brand. Repeat for any of several.")
    ] = None,
    target_label: Annotated[
        list[str] | None, typer.Option(metavar="LABEL", help="Only this verdict on the brand.")
    ] = None,
    language: Annotated[list[str] | None, typer.Option(metavar="CODE", help="Only this language.")] = None,
    min_intensity: Annotated[
        float | None, typer.Option(metavar="0..1", help="Only stronger results.")
    ] = None,
    digest: Annotated[
        str | None, typer.Option(metavar="TIME", help="Gather results for this long, as in 1h or 1d.")
    ] = None,
    rise: Annotated[
        bool, typer.Option("--rise", help="Speak only when a brand's negative share rises beyond chance.")
    ] = False,
    max_age: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="Pass over older posts. With --rise, the default is 7d."),
    ] = None,
) -> None:
    """Add a rule, which applies to results from now on. Add it again to change its receiver."""
    from rts.alerts.rules import Rule

    rule = Rule(
        name,
        sys.stdin.readline() if to == "-" else to,
        pattern,
        target,
        target_label,
        language,
        min_intensity,
        _seconds("--digest", digest),
        rise,
        _seconds("--max-age", max_age),
    )
    with _alerts() as alerts:
        added = alerts.add(rule)
        say(f"Added {_summary(added)}")
        _warn_if_stopped(alerts)
    for note in _unwatched(added):
        say(f"rts: {note}")


@commands.command()
def remove(name: Name) -> None:
    """Remove a rule, with whatever it has not sent."""
    with _alerts() as alerts:
        alerts.remove(name)
    say(f"Removed {name}")


@commands.command()
def test(name: Name) -> None:
    """Send a test message to a rule's receiver, and say whether it was taken."""
    with _alerts() as alerts:
        alerts.test(name)
        say("The test message was delivered")
        _warn_if_stopped(alerts)


@commands.command("list")
def list_rules() -> None:
    """Show the rules, what each has sent and dropped, and why one is failing."""
    import msgspec

    with _alerts() as alerts:
        rules = alerts.list()
        if not sys.stdout.isatty():
            sys.stdout.buffer.write(msgspec.json.Encoder().encode_lines(rules))
        else:
            for rule in rules:
                print(inert(_summary(rule)), *(f"  {inert(line)}" for line in _details(rule)), sep="\n")
        say(f"{len(rules)} rule{'s' * (len(rules) != 1)}")
        if rules:
            _warn_if_stopped(alerts)


def _summary(rule: "RuleState") -> str:
    what = "a rise in the negative share" if rule.kind == "rise" else "each match"
    if rule.digest:
        what = f"a digest every {_duration(rule.digest)}"
    age = f", posts up to {_duration(rule.max_age)} old" if rule.max_age else ""
    wanted = "every result" if rule.filter == "#" else rule.filter.removeprefix("#, ")
    return f"{rule.name}: {what} ({wanted}{age}) to {rule.receiver}"


def _unwatched(rule: "RuleState") -> list[str]:
    return [
        f"{name} is not watched, so only documents published with that target count; see `rts watch add`"
        for name in rule.unwatched
    ]


def _details(rule: "RuleState") -> list[str]:
    rarer = {
        "repeats": rule.repeats,
        "too old": rule.too_old,
        "only counted in a digest": rule.unlisted,
        "gone before they were read": rule.missed,
    }
    counts = {"matched": rule.matched, "sent": rule.sent, "waiting": rule.waiting, "dropped": rule.dropped}
    counts |= {words: count for words, count in rarer.items() if count}
    lines = [", ".join(f"{count:,} {words}" for words, count in counts.items()), *_unwatched(rule)]
    if rule.failure:
        lines.append(f"FAILING: {rule.failure}")
    for brand in rule.brands[:SHOWN_BRANDS]:
        share = f"usually {brand.negative / max(brand.mentions, 1):.0%} negative"
        lines.append(f"{brand.name}: {share}, in {brand.mentions:,} mentions{'; RISING' * brand.rising}")
    if len(rule.brands) > SHOWN_BRANDS:
        lines.append(f"and {len(rule.brands) - SHOWN_BRANDS:,} more brands")
    return lines
