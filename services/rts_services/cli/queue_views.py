"""The queue's records on standard output: tables on a terminal, JSON Lines otherwise."""

import datetime
import sys
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, TypeVar

import msgspec

from rts.bus.dead import DeadLetter
from rts.bus.status import Status
from rts.bus.subscriptions import Subscription
from rts_services.cli.output import inert

if TYPE_CHECKING:
    from rich.table import Table

T = TypeVar("T")


def show_each(records: Iterable[T], draw: Callable[[Iterable[T]], "Table"]) -> None:
    if sys.stdout.isatty():
        _print([draw(records)])
    else:
        sys.stdout.buffer.writelines(msgspec.json.encode(record) + b"\n" for record in records)


def show(record: T, draw: Callable[[T], list["Table"]]) -> None:
    if sys.stdout.isatty():
        _print(draw(record))
    else:
        sys.stdout.buffer.write(msgspec.json.encode(record) + b"\n")


def _print(tables: list["Table"]) -> None:
    from rich.console import Console

    console = Console(markup=False, emoji=False, highlight=False)
    for number, table in enumerate(tables):
        console.print(*["", table][not number :], sep="\n")


def _table(headers: list[str], rows: Iterable[Iterable[str | int]]) -> "Table":
    from rich.table import Table

    table = Table(*headers, box=None, pad_edge=False, header_style="dim", show_header=any(headers))
    for row in rows:
        cells = list(row)
        for column, cell in zip(table.columns, cells, strict=True):
            column.justify = "right" if isinstance(cell, int) else "left"
        table.add_row(*(f"{cell:,}" if isinstance(cell, int) else inert(cell) for cell in cells))
    return table


def status_tables(status: Status) -> list["Table"]:
    memory = status.memory
    used, budget, intake, results = (
        f"{size / 2**20:,.0f}" for size in (memory.used, memory.budget, memory.intake, memory.results)
    )
    flowing = "Flowing: nothing is held up." if status.backlog else "Idle: every document has its result."
    summary = [
        *(("Held up", holdup) for holdup in status.holdups),
        *([] if status.holdups else [("State", flowing)]),
        ("Backlog", f"{status.backlog:,} ({status.in_flight:,} in flight, {status.in_lists:,} in lists)"),
        ("Rate", f"{status.accept_rate:,.0f} accepted and {status.score_rate:,.0f} scored a second"),
        ("Results", f"{status.totals.scored:,} in all, {status.retained:,} retained"),
        ("Dead letters", f"{status.dead_letters:,}"),
        ("Redis", f"{used} of {budget} MB ({intake} intake, {results} results)"),
        ("Model", status.model or "none"),
    ]
    stages = [
        (role, count, load.waiting, load.running)
        if (load := status.stages.get(role))
        else (role, count, 0, 0)
        for role, count in status.workers.items()
        if role != "up"
    ]
    tables = [_table(["", ""], summary), _table(["SERVICE", "WORKERS", "BATCHES WAITING", "RUNNING"], stages)]
    return [*tables, subscription_table(status.subscriptions)] if status.subscriptions else tables


def subscription_table(subscriptions: Iterable[Subscription]) -> "Table":
    rows = ((s.name, str(s.filter), s.lag, s.unacknowledged, s.consumers) for s in subscriptions)
    return _table(["SUBSCRIPTION", "FILTER", "LAG", "UNACKNOWLEDGED", "CONSUMERS"], rows)


def dead_table(letters: Iterable[DeadLetter]) -> "Table":
    rows = (
        (
            letter.id,
            f"{datetime.datetime.fromtimestamp(letter.time):%Y-%m-%d %H:%M}",
            letter.stage,
            letter.cause[:200],
            letter.body[:60].decode(errors="replace"),
        )
        for letter in letters
    )
    table = _table(["ID", "WHEN", "STAGE", "CAUSE", "BEGINS"], rows)
    table.columns[0].no_wrap = True
    return table
