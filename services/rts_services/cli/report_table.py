"""A report as text, for a terminal."""

from collections.abc import Iterator, Sequence

from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from rts.reports.charts import days_label, percent
from rts.reports.records import Comparison, Counts, Days, Report, Section, Theme
from rts.reports.source import LABELS
from rts_services.cli.output import inert

_WIDTH = 110  # Off a terminal


def table(report: Report, on_terminal: bool) -> str:
    console = Console(force_terminal=on_terminal, width=None if on_terminal else _WIDTH, highlight=False)
    with console.capture() as captured:
        for part in _parts(report):
            console.print(part)
            console.print()
    return "\n".join(line.rstrip() for line in captured.get().splitlines()).rstrip() + "\n"


def _parts(report: Report) -> Iterator[RenderableType]:
    covered = [days_label(Days(report.since, report.until))] if report.since and report.until else []
    filters = [f"{name} {value}" for name, value in report.filters.items()]
    heading = ", ".join([f"{report.counts.documents:,} documents", *covered, *filters])
    yield Text(inert(f"Sentiment report: {heading}"), "bold")
    yield _counts("", [(section.name or "All documents", section.counts) for section in report.sections])
    for section in report.sections:
        if section.counts.documents:
            yield from _section(section, report)
    if report.notes:
        yield Text("\n".join(report.notes), "dim")


def _section(section: Section, report: Report) -> Iterator[RenderableType]:
    if len(report.sections) > 1:
        yield Text(inert(section.name or "All documents"), "bold underline")
    if section.series:
        yield _counts(report.interval, [(str(period.since), period) for period in section.series])
    if section.comparison:
        yield Text("\n  ".join(map(inert, _changes(section.comparison))))
    for heading, themes in (("Complaints", section.complaints), ("Praise", section.praise)):
        if section.counts.analysed:
            yield _themes(heading, themes) if themes else Text(f"{heading}: none found.")


def _grid(first: str, figures: Sequence[str]) -> Table:
    grid = Table(box=None, pad_edge=False, header_style="dim")
    grid.add_column(first.upper(), overflow="fold", max_width=30)
    for name in figures:
        grid.add_column(name.upper(), justify="right", no_wrap=True)
    return grid


def _counts(heading: str, rows: Sequence[tuple[str, Counts]]) -> Table:
    grid = _grid(heading, ["documents", *LABELS])
    for name, counts in rows:
        numbers = [getattr(counts, label) for label in LABELS]
        cells = [f"{number:,} {percent(number, counts.documents):>4}" for number in numbers]
        grid.add_row(Text(inert(name)), f"{counts.documents:,}", *cells)
    return grid


def _themes(heading: str, themes: Sequence[Theme]) -> Table:
    grid = _grid(heading, ["documents"])
    grid.add_column(overflow="fold")
    for theme in themes:
        quotes = "\n".join(f"“{inert(quote)}”" for quote in theme.quotes)
        grid.add_row(Text(inert(theme.theme), "bold"), f"{theme.documents:,}", Text(quotes))
    return grid


def _changes(comparison: Comparison) -> Iterator[str]:
    latest, previous = comparison.latest, comparison.previous
    yield f"Changes in {days_label(latest)}, against {days_label(previous)}:"
    yield f"documents: from {previous.documents:,} to {latest.documents:,}"
    if latest.documents and previous.documents:
        was, now = percent(previous.negative, previous.documents), percent(latest.negative, latest.documents)
        yield f"negative share: from {was} to {now}, {comparison.negative or 'within chance'}"
    for change in comparison.changes:
        was, now = percent(change.previous, previous.analysed), percent(change.documents, latest.analysed)
        what = "complaints about" if change.label == "negative" else "praise for"
        yield f"{what} {change.theme}: from {was} to {now}, {change.direction}"
