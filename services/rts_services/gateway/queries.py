"""Queries of the archive and of the queue's status."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response

from rts.archive.scope import Scope
from rts.archive.store import Summary
from rts.archive.trends import MAX_SERIES, By, Trends, over_time
from rts.archive.views import MAX_VIEWS, Views, opposing
from rts.bus import status
from rts.errors import InputError
from rts.records import Result
from rts_services.gateway.backend import TheBackend
from rts_services.gateway.replies import answer, reply

router = APIRouter()


async def _scope(
    channel: Annotated[str | None, Query(description="Only this channel.")] = None,
    target: Annotated[
        list[str] | None, Query(description="Only documents that mention any of these.")
    ] = None,
    site: Annotated[str | None, Query(description="Only this host name.")] = None,
    domain: Annotated[str | None, Query(description="Only this domain.")] = None,
    days: Annotated[float | None, Query(description="Only what was published in these last days.")] = None,
) -> Scope:
    return Scope(channel=channel, target=target, site=site, domain=domain, days=days)


InScope = Annotated[Scope, Depends(_scope)]


@router.get("/search", tags=["Archive"], responses={200: answer("Each side, strongest first.", Views)})
def search(
    backend: TheBackend,
    q: Annotated[str, Query(description="Plain words, such as `battery life`.")],
    scope: InScope,
    limit: Annotated[int, Query(description=f"Views on each side, up to {MAX_VIEWS}.")] = 5,
) -> Response:
    """Find the strongest views for and against a subject."""
    return reply(opposing(backend.archive, backend.classifier(), q, scope, limit))


@router.get("/trends", tags=["Archive"], responses={200: answer("Counts by label and step.", Trends)})
def trends(
    backend: TheBackend,
    scope: InScope,
    by: Annotated[By, Query(description="What each series stands for.")] = "domain",
    limit: Annotated[int, Query(description=f"How many series, up to {MAX_SERIES}.")] = 8,
) -> Response:
    """Count labels over time, by date of publication where a document has one, else of scoring."""
    return reply(over_time(backend.archive, by, scope, limit))


@router.get("/results", tags=["Archive"], responses={200: answer("Up to 20, newest first.", list[Result])})
def results(
    backend: TheBackend,
    id: Annotated[str | None, Query(description="A document's id.")] = None,
    key: Annotated[str | None, Query(description="Or a view's key.")] = None,
) -> Response:
    """Fetch whole results from the archive."""
    if (id is None) == (not key):
        raise InputError("give either `id` or `key`")
    return reply(backend.archive.find(id=id, key=key))


@router.get("/archive", tags=["Archive"], responses={200: answer("The archive's size.", Summary)})
def archive(backend: TheBackend) -> Response:
    """Count the archived results, and those that OpenSearch refused to index."""
    return reply(backend.archive.summary())


@router.get("/status", tags=["Health"], responses={200: answer("As `rts status` prints it.", status.Status)})
def queue_status(backend: TheBackend) -> Response:
    """Read the backlog, the workers by stage, and what holds the queue up."""
    return reply(status.read(backend.bus))
