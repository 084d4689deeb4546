"""What `rts evaluate` and `rts casebase advise` print: tables on a terminal, and otherwise JSON."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Annotated, Literal, TypeVar

import msgspec
import typer

from rts_services.cli.output import inert

if TYPE_CHECKING:
    from rich.console import RenderableType
    from rich.table import Table

    from rts.evaluation.labelled import Evaluation, Summary
    from rts.evaluation.metrics import Estimate

Format = Literal["table", "json", "jsonl"]
FormatOption = Annotated[
    Format | None,
    typer.Option("--format", help="Default: a table on a terminal, otherwise jsonl.", show_default=False),
]
Blocks = Iterator["RenderableType"]
T = TypeVar("T")


def show(report: T, format: Format | None, view: Callable[[T], Blocks]) -> None:
    """Print a report as its view's tables, or as one JSON object: indented, or for jsonl on one line."""
    format = format or ("table" if sys.stdout.isatty() else "jsonl")
    if format != "table":
        print(json.dumps(msgspec.to_builtins(report), indent=2 if format == "json" else None))
        return
    from rich.console import Console

    console = Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 130)
    for block in view(report):
        console.print(block)
        console.print()


def _table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]], left: int = 1) -> "Table":
    """The first `left` columns hold text, and the others numbers."""
    from rich.table import Table

    table = Table(box=None, title=title, title_justify="left", title_style="bold", pad_edge=False)
    table.min_width, table.header_style = min(len(title), 78), "dim"
    for place, name in enumerate(header):
        table.add_column(name.upper(), justify="left" if place < left else "right", overflow="fold")
    for row in rows:
        table.add_row(*map(inert, row))
    return table


def _percent(value: float | None) -> str:
    return "-" if value is None else f"{100 * value:.1f}"


def _interval(estimate: "Estimate | None") -> str:
    if estimate is None:
        return "-"
    return f"{_percent(estimate.value)} ({_percent(estimate.low)}-{_percent(estimate.high)})"


def _figures(name: str, summary: "Summary") -> list[str]:
    balanced, label = (e.value if e else None for e in (summary.balanced_accuracy, summary.label_accuracy))
    shares = (balanced, label, summary.macro_f1, summary.calibration_error)
    return [name, f"{summary.rows:,}", _interval(summary.sign_accuracy), *map(_percent, shares)]


def files(evaluation: "Evaluation", mistakes: int) -> Blocks:
    overall, several = evaluation.mean, len(evaluation.files) > 1
    shared = os.path.commonprefix([report.name.rstrip("/") for report in evaluation.files])
    folder = shared[: shared.rfind("/") + 1]
    rows = [_figures(report.name.removeprefix(folder), report) for report in evaluation.files]
    yield _table(
        f"Accuracy in %: profile {evaluation.profile}, version {evaluation.model}",
        ("file", "rows", "sign (95 %)", "balanced", "label", "macro-F1", "ECE"),
        rows + [_figures("mean", overall)] * several,
    )
    yield _table(
        "Confusion: the true label down, the verdict across",
        ("", *next(iter(overall.confusion.values()))),
        ([truth, *(f"{n:,}" for n in counts.values())] for truth, counts in overall.confusion.items()),
    )
    if overall.calibration:
        yield _table(
            "Calibration of the sign, in %",
            ("confidence", "rows", "said", "right"),
            (
                [
                    f"{100 * b.low:.0f} to {100 * b.high:.0f}",
                    f"{b.rows:,}",
                    *map(_percent, (b.confidence, b.accuracy)),
                ]
                for b in overall.calibration
            ),
        )
    wrong = [(report.name, mistake) for report in evaluation.files for mistake in report.mistakes]
    wrong.sort(key=lambda pair: -abs(pair[1].score or 0))
    if wrong:
        yield "Most confident mistakes"
    for name, mistake in wrong[:mistakes]:
        about = f", about {mistake.target}" if mistake.target else ""
        where = f"{name.removeprefix(folder)}, id {mistake.id}" if several else f"id {mistake.id}"
        verdict = f"{mistake.score:+.2f} {mistake.label}, but labelled {mistake.truth}{about} ({where})"
        yield f"{inert(verdict)}\n{inert(mistake.excerpt)}"
