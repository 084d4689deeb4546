"""A report as one HTML file, with no script and nothing to fetch."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

import jinja2

from rts.archive.entries import site_of
from rts.records import Span
from rts.reports import charts
from rts.reports.records import Report


def render(report: Report) -> str:
    return _environment().get_template("report.html").render(report=report)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("rts.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"charts": charts, "percent": charts.percent, "marked": _marked}
    environment.filters |= {
        "number": "{:,}".format,
        "day": charts.day_label,
        "days": charts.days_label,
        "linked_site": _linked_site,
    }
    return environment


def _marked(text: str, marks: Sequence[Span]) -> Iterator[tuple[str, bool]]:
    done = 0
    for start, end in marks:
        yield from ((text[done:start], False), (text[start:end], True))
        done = end
    yield text[done:], False


def _linked_site(url: str | None) -> str | None:
    """Only a web address becomes a link."""
    return site_of(url) if re.match("https?://", url or "", re.IGNORECASE) else None
