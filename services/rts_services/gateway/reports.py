"""The report on the archive."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response

from rts.reports.analysis import Analysed, analyse_archive
from rts.reports.build import BUSIEST_BRANDS, MAX_QUOTES, MAX_THEMES, build_report
from rts.reports.html import render
from rts.reports.in_archive import ArchiveSource
from rts.reports.records import Interval, Report
from rts_services.gateway.backend import TheBackend
from rts_services.gateway.replies import answer, reply
from rts_services.gateway.scope import InScope

ANALYSED_AT_ONCE = 200

router = APIRouter(tags=["Report"])


@router.get("/report", responses={200: answer("The figures, or with `format=html` the file.", Report)})
def report(
    backend: TheBackend,
    scope: InScope,
    interval: Annotated[Interval | None, Query(description="By default, what suits the range.")] = None,
    brand: Annotated[
        list[str] | None,
        Query(description=f"Sections. By default each `target`, or else the {BUSIEST_BRANDS} busiest names."),
    ] = None,
    themes: Annotated[int, Query(description=f"Of each side, up to {MAX_THEMES}.")] = 10,
    quotes: Annotated[int, Query(description=f"For each theme, up to {MAX_QUOTES}.")] = 3,
    format: Literal["json", "html"] = "json",
) -> Response:
    """Count verdicts over time, and find the top complaints and praise, for each brand."""
    source, version = ArchiveSource(backend.archive), backend.client.version()
    found = build_report(
        source, scope, version, interval=interval, brands=brand, themes=themes, quotes=quotes
    )
    if format == "json":
        return reply(found)
    headers = {"Content-Disposition": 'attachment; filename="report.html"'}
    return Response(render(found), headers=headers, media_type="text/html")


@router.post("/report/aspects", responses={200: answer("How many were done, and are left.", Analysed)})
def aspects(backend: TheBackend, scope: InScope) -> Response:
    """Find and store the aspects of some documents that lack them. Repeat until none is left."""
    return reply(analyse_archive(backend.archive, scope, backend.client.version(), ANALYSED_AT_ONCE))
