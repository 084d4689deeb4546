"""Exporting, rescoring and forgetting what the archive holds."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Annotated

import msgspec
from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse

from rts.archive.forget import Removed
from rts.archive.rescore import Progress, rescore
from rts.errors import UnavailableError
from rts.records import Document
from rts_services.gateway.backend import Backend, TheBackend
from rts_services.gateway.replies import answer, reply, schema
from rts_services.gateway.scope import InScope

LINES = "application/x-ndjson"
_DOCUMENTS_A_WRITE = 200

router = APIRouter(prefix="/archive", tags=["Archive"])


def _lines(description: str, kind: type) -> dict[str, object]:
    return {"description": description, "content": {LINES: {"schema": schema(kind)}}}


def _stream(backend: Backend, batches: Iterator[Sequence[object]], headers: dict[str, str]) -> Response:
    """An error before the first batch has its own status. A later one breaks off the reply, unfinished."""
    first = next(batches, ())

    def chunks() -> Iterator[bytes]:
        for batch in itertools.chain([first], batches):
            if backend.stopping():
                raise UnavailableError("the gateway is stopping")
            yield msgspec.json.Encoder().encode_lines(batch)

    return StreamingResponse(chunks(), headers=headers, media_type=LINES)


@router.get("/export", response_class=Response, responses={200: _lines("A document a line.", Document)})
def export(backend: TheBackend, scope: InScope) -> Response:
    """Download the documents in a scope, whole. Publishing them again replaces their entries."""
    documents = backend.client.export(scope)
    batches = iter(lambda: list(itertools.islice(documents, _DOCUMENTS_A_WRITE)), [])
    return _stream(backend, batches, {"Content-Disposition": 'attachment; filename="archive.jsonl"'})


@router.post("/rescore", response_class=Response, responses={200: _lines("A line a batch.", Progress)})
def rescore_archive(backend: TheBackend, scope: InScope) -> Response:
    """Apply the current model, cases and watch list to what is stored. It stops if you disconnect."""
    steps = rescore(backend.archive, backend.client.classifier(), scope.filters(unscored=True))
    return _stream(backend, ([progress] for progress in steps), {})


@router.post("/forget", responses={200: answer("What was removed.", Removed)})
def forget(
    backend: TheBackend,
    id: Annotated[list[str] | None, Query(description="Documents' ids, in any channel.")] = None,
    url: Annotated[
        list[str] | None, Query(description="Documents' URLs.", examples=[["https://blog.example/withdrawn"]])
    ] = None,
) -> Response:
    """Remove documents from the archive, the queue, dead letters, your cases and other results' excerpts."""
    return reply(backend.client.forget(id=id or (), url=url or ()))
