"""The watch list: the names that every document is judged for."""

from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Path, Request, Response
from fastapi.concurrency import run_in_threadpool

from rts.errors import InputError
from rts.readers.items import parse_json
from rts.records import Watched
from rts_services.gateway.backend import Backend, TheBackend
from rts_services.gateway.bodies import body_of
from rts_services.gateway.replies import answer, not_found_on, reply, schema

MAX_BYTES = 5_000_000

_NAME = {"anyOf": [schema(Watched), {"type": "string"}]}
_CHANGE: dict[str, Any] = {
    "openapi_extra": {
        "requestBody": {
            "required": True,
            "description": "An entry, or `Name|alias`, or an array of them. All are taken, or none.",
            "content": {
                "application/json": {
                    "schema": {"anyOf": [*_NAME["anyOf"], {"type": "array", "items": _NAME}]},
                    "example": {"name": "Quillo", "aliases": ["Quillo Air"]},
                }
            },
        }
    },
    "responses": {
        200: answer("These entries, as they now stand.", list[Watched]),
        413: answer(f"Over the limit of {MAX_BYTES:,} bytes."),
    },
}

router = APIRouter(tags=["Watch list"])


@router.get("/watch", responses={200: answer("Every entry, by name.", list[Watched])})
def list_watched(backend: TheBackend) -> Response:
    """List the watched names."""
    return reply(backend.watch_list.read())


@router.post("/watch", **_CHANGE)
async def add_watched(request: Request, backend: TheBackend) -> Response:
    """Watch names. One that is already watched gains the new aliases, exclusions and sites."""
    return await _add(request, backend, replace=False)


@router.put("/watch", **_CHANGE)
async def replace_watched(request: Request, backend: TheBackend) -> Response:
    """Watch names, each exactly as it is given here. Other names stay as they are."""
    return await _add(request, backend, replace=True)


@router.delete("/watch/{name:path}", status_code=204, responses={404: answer("This name is not watched.")})
def remove_watched(backend: TheBackend, name: Annotated[str, Path(examples=["Quillo"])]) -> None:
    """Stop watching a name. Results that exist keep their verdicts on it."""
    with not_found_on(InputError):
        backend.watch_list.remove(name)


async def _add(request: Request, backend: Backend, *, replace: bool) -> Response:
    too_large = HTTPException(413, f"the limit is {MAX_BYTES:,} bytes; send fewer names at a time")
    given = parse_json(await body_of(request, MAX_BYTES, too_large))
    names = given if isinstance(given, list) else [given]
    return reply(await run_in_threadpool(backend.watch_list.add, *names, replace=replace))
