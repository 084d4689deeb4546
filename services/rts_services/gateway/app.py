"""The application: its routes, the token that guards them, and how errors are answered."""

import hashlib
import hmac
import importlib.metadata
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from fastapi.staticfiles import StaticFiles
from starlette.requests import ClientDisconnect

from rts.errors import InputError, IntakeFullError, RtsError, UnavailableError
from rts.settings import Settings, masked
from rts_services.gateway import (
    alerts,
    archive,
    corrections,
    documents,
    health,
    queries,
    replies,
    reports,
    topics,
    watch,
)
from rts_services.gateway.backend import Backend
from rts_services.gateway.replies import Problem, answer, reply

PAGE = Path(__file__).parent / "page"
HEADERS = [
    (
        "Content-Security-Policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
    ),
    ("X-Content-Type-Options", "nosniff"),
    ("Referrer-Policy", "no-referrer"),
    ("Cache-Control", "no-store"),
]

_STATUS = {InputError: 400, IntakeFullError: 429, UnavailableError: 503}
_bearer = HTTPBearer(auto_error=False, description="The token in the link that `rts up` prints.")


def build(settings: Settings, stopping: Callable[[], bool]) -> FastAPI:
    app = FastAPI(
        title="RTS gateway",
        description="Every route under `/v1` needs the header `Authorization: Bearer TOKEN`.",
        version=importlib.metadata.version("rts-sentiment"),
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.backend = Backend(settings, stopping)
    problems: dict[int | str, dict[str, Any]] = {
        401: answer("The token is missing or wrong."),
        503: answer("Redis or OpenSearch is away. Trying again is safe."),
        "4XX": answer("The request is wrong, and nothing was done."),
    }
    guard = Depends(_guard(settings.gateway_token or ""))
    for router in (
        documents.router,
        topics.router,
        queries.router,
        corrections.router,
        archive.router,
        reports.router,
        watch.router,
        alerts.router,
        health.router,
    ):
        app.include_router(router, prefix="/v1", dependencies=[guard], responses=problems)
    app.include_router(health.public)
    app.include_router(_pages)
    app.mount("/page", StaticFiles(directory=PAGE))
    for kind in (RtsError, RequestValidationError, ClientDisconnect):
        app.add_exception_handler(kind, _explain)
    app.openapi()["components"]["schemas"] = replies.COMPONENTS
    return app


def _guard(token: str) -> Callable[..., Any]:
    """Digests are compared, so the time taken tells nothing of the token, not even its length."""
    wanted = hashlib.sha256(token.strip().encode()).digest()

    async def check(given: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]) -> None:
        offered = hashlib.sha256(given.credentials.encode("latin-1") if given else b"").digest()
        if not (given and hmac.compare_digest(offered, wanted)):
            detail = "send `Authorization: Bearer TOKEN`, with the token from the link that `rts up` prints"
            raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})

    return check


async def _explain(_: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        error = InputError("; ".join(f"{each['loc'][-1]}: {each['msg']}" for each in error.errors()))
    status = next((_STATUS[kind] for kind in type(error).__mro__ if kind in _STATUS), 500)
    detail = str(error) if status == 400 else masked(str(error))
    headers = {"Retry-After": "1"} if isinstance(error, UnavailableError) else None
    return reply(Problem(detail.encode(errors="replace").decode()), status, headers)


_pages = APIRouter(include_in_schema=False)


@_pages.get("/")
async def page() -> Response:
    return FileResponse(PAGE / "index.html")


@_pages.get("/docs")
async def docs() -> Response:
    return FileResponse(PAGE / "docs.html")
