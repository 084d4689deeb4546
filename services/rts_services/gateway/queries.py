"""Queries of the archive and of the queue's status."""

from typing import Annotated

import msgspec
from fastapi import APIRouter, HTTPException, Path, Query, Response

from rts.archive import posts, ranking
from rts.archive.store import Summary
from rts.archive.views import MAX_VIEWS, Views
from rts.bus import status
from rts.errors import InputError
from rts.records import Result
from rts.reports.trends import MAX_SERIES, By, Trends, over_time
from rts_services.gateway.backend import Backend, TheBackend
from rts_services.gateway.replies import answer, reply
from rts_services.gateway.scope import InScope, Timezone

Key = Annotated[str, Path(description="From a post or a view.", examples=["0123456789abcdef" * 2])]

router = APIRouter()


def archived(backend: Backend, key: str, timezone: str = "UTC") -> posts.WholePost:
    if not (post := posts.whole_post(backend.archive, key, timezone)):
        raise HTTPException(404, "the archive has no such document; it may have expired or been forgotten")
    return post


@router.get("/search", tags=["Archive"], responses={200: answer("Each side, strongest first.", Views)})
def search(
    backend: TheBackend,
    q: Annotated[str, Query(description="Plain words, such as `battery life`.", examples=["battery life"])],
    scope: InScope,
    limit: Annotated[int, Query(description=f"Views on each side, up to {MAX_VIEWS}.")] = 5,
) -> Response:
    """Find the strongest views for and against a subject."""
    return reply(backend.client.search(q, scope, limit))


@router.get("/posts", tags=["Archive"], responses={200: answer("One page, and the total.", posts.Posts)})
def list_posts(
    backend: TheBackend,
    scope: InScope,
    q: Annotated[str | None, Query(description="The same as `words`.")] = None,
    sort: Annotated[posts.Sort, Query(description="By date, or the strongest of one sign first.")] = "newest",
    limit: Annotated[int, Query(description=f"Posts on a page, up to {posts.MAX_POSTS}.")] = 20,
    after: Annotated[str | None, Query(description="The `next` of the page before.")] = None,
) -> Response:
    """List the documents in a scope, each with the passage that matters."""
    scope = msgspec.structs.replace(scope, words=q or scope.words)
    return reply(posts.list_posts(backend.archive, scope, sort, limit, after))


@router.get("/posts/{key}", tags=["Archive"], responses={200: answer("With its result.", posts.WholePost)})
def whole_post(backend: TheBackend, key: Key, timezone: Timezone = "UTC") -> Response:
    """Fetch one whole document."""
    return reply(archived(backend, key, timezone))


@router.get("/counts", tags=["Archive"], responses={200: answer("One page, and the total.", ranking.Ranking)})
def counts(
    backend: TheBackend,
    scope: InScope,
    by: Annotated[ranking.By, Query(description="What each row stands for.")] = "site",
    sort: Annotated[ranking.Sort, Query(description="A share counts as far as it is sure.")] = "documents",
    contains: Annotated[str, Query(description="Only names that contain this.")] = "",
    offset: Annotated[int, Query(description="Rows to skip.")] = 0,
    limit: Annotated[int, Query(description=f"Rows on a page, up to {ranking.MAX_ROWS}.")] = 20,
) -> Response:
    """Rank sites, channels, languages, domains or targets by their documents' labels."""
    return reply(
        ranking.rank(backend.archive, by, scope, sort, contains=contains, offset=offset, limit=limit)
    )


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
    id: Annotated[str | None, Query(description="A document's id.", examples=["p1"])] = None,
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
