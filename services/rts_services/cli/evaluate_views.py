"""What `rts evaluate` and `rts casebase advise` print: tables on a terminal, and otherwise JSON."""

import io
import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import takewhile
from typing import TYPE_CHECKING, Annotated, Literal, TypeVar

import msgspec
import typer

from rts_services.cli import heatmap
from rts_services.cli.output import inert

if TYPE_CHECKING:
    from rich.console import RenderableType
    from rich.table import Table

    from rts.evaluation.advice import Advice
    from rts.evaluation.experiments import Accuracy, Matrix, Tables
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

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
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


def _shared_folder(names: list[str]) -> str:
    levels = zip(*(name.split("/")[:-1] for name in names), strict=False)
    return "".join(f"{level[0]}/" for level in takewhile(lambda level: len(set(level)) == 1, levels))


def files(evaluation: "Evaluation", mistakes: int) -> Blocks:
    overall, several = evaluation.mean, len(evaluation.files) > 1
    folder = _shared_folder([report.name.rstrip("/") for report in evaluation.files])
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
    yield from evaluation.notes


def _margin(estimate: "Estimate") -> str:
    """With the wider side of the interval."""
    reach = max(estimate.high - estimate.value, estimate.value - estimate.low)
    return f"{_percent(estimate.value)} ±{_percent(reach)}"


def _both(accuracy: "Accuracy") -> list[str]:
    return [_margin(accuracy.plain), _margin(accuracy.balanced)]


def shares(matrix: "Matrix", kind: Literal["plain", "balanced"]) -> tuple[str, heatmap.Shares]:
    """A heat map's title and cells."""
    cells = {a: {b: getattr(cell, kind).value for b, cell in row.items()} for a, row in matrix.items()}
    return f"Naive Bayes, {kind} accuracy in %: trained on the row, tested on the column", cells


def tables(found: "Tables") -> Blocks:
    from rts.evaluation.experiments import METHODS

    published, matrix = found.published, found.table1
    total = sum(sum(labels.values()) for labels in found.reviews.values())
    limit = f"at most {found.cap:,} each" if found.cap else "no cap"
    yield (
        f"{total:,} reviews in {len(matrix)} domains ({limit}, seed {found.seed}).\n"
        "Accuracy is in %, with 95 % intervals. 2007 is the paper's figure, on its own corpus."
    )
    yield heatmap.terminal(*shares(matrix, "plain"))
    yield heatmap.terminal(*shares(matrix, "balanced"))
    pairs = [(name, name) for name in matrix]
    pairs += [(a, b) for a, row in published.table1.items() for b in row if a != b and {a, b} <= set(matrix)]
    yield _table(
        "Table 1: naive Bayes within domains (5-fold), and the paper's pairs",
        ("classifier", "tested on", "2007", "plain", "balanced"),
        ([a, b, _percent(published.table1.get(a, {}).get(b)), *_both(matrix[a][b])] for a, b in pairs),
        left=2,
    )
    yield _table(
        "Table 2: the mean over domains, each left out of every part",
        ("approach", "2007", "plain", "balanced", "undecided"),
        (
            [METHODS[method], _percent(published.table2.get(method)), *_both(cell), _percent(cell.undecided)]
            for method, cell in found.table2.items()
        ),
    )
    yield _table(
        "Table 3: RTS by domain, with weights by probability and by rank",
        ("domain", "2007", "plain", "balanced", "rank: plain", "balanced"),
        (
            [name, _percent(published.table3.get(name)), *_both(row["paper"]), *_both(row["paper_by_rank"])]
            for name, row in found.table3.items()
        ),
    )
    others = ("all_data", "ensemble", "similarity_queries", "rts")
    yield _table(
        "The other approaches by domain: balanced accuracy",
        ("domain", "reviews", "all data", "ensemble", "similarity", "rts profile"),
        (
            [name, f"{sum(found.reviews[name].values()):,}", *(_margin(row[m].balanced) for m in others)]
            for name, row in found.table3.items()
        ),
    )
    yield from map(inert, found.notes)


def advice(found: "Advice") -> Blocks:
    if found.matrix:
        yield heatmap.terminal(*shares(found.matrix, "balanced"))
    if found.merge:
        yield _table(
            "Could merge: each one's classifier serves the other about as well as its own",
            ("domain", "and", "own", "other's", "own", "other's"),
            (
                [
                    *pair.domains,
                    *(_margin(e) for side in zip(pair.own, pair.other, strict=True) for e in side),
                ]
                for pair in found.merge
            ),
            left=2,
        )
    else:
        yield "No two domains are shown to share their sentiment language."
    if found.split:
        yield _table(
            "Should split: too mixed for its own classifier",
            ("domain", "reviews", "own"),
            ([s.domain, f"{found.reviews[s.domain]:,}", _margin(s.own)] for s in found.split),
        )
    else:
        yield "No domain is shown to be too mixed."
    yield from map(inert, found.notes)
