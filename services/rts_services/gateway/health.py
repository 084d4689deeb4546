"""The gateway's health checks, and what keeps the archive from being up to date."""

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse

from rts.errors import UnavailableError
from rts_services import outages
from rts_services.gateway.backend import TheBackend
from rts_services.gateway.replies import answer, reply

router = APIRouter(tags=["Health"])
# These need no token, and tell nothing about any document.
public = APIRouter(tags=["Health"], default_response_class=PlainTextResponse)


@router.get("/outages", responses={200: answer("A sentence for each; none when all is well.", list[str])})
def list_outages(backend: TheBackend) -> Response:
    """Say what keeps the archive from being read or written, even while nothing is published."""
    return reply(outages.current(backend.bus, backend.archive.client))


@public.get("/healthz")
async def alive() -> str:
    """Say that the gateway runs, whatever its servers are doing."""
    return "ok\n"


@public.get("/readyz", responses={503: {"description": "Redis does not answer."}})
def ready(backend: TheBackend) -> Response:
    """Say whether Redis answers, so that documents can be taken."""
    try:
        backend.bus.state()
    except UnavailableError:
        return PlainTextResponse("Redis does not answer\n", 503)
    return PlainTextResponse("ok\n")
