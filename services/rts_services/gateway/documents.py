"""Documents in: publishing them to the queue, or scoring them on the spot."""

import io
import itertools
from typing import Any, NamedTuple

import msgspec
from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool

from rts.bus import intake
from rts.errors import InputError
from rts.readers.items import parse_json
from rts.readers.nested import documents_in
from rts.records import Document, Result
from rts_services.gateway.backend import Backend, TheBackend
from rts_services.gateway.bodies import body_of
from rts_services.gateway.replies import answer, reply, schema


class Limits(NamedTuple):
    bytes: int
    documents: int

    def __str__(self) -> str:
        return f"{self.bytes:,} bytes and {self.documents:,} documents a request"


PUBLISH = Limits(25_000_000, 10_000)
SCORE = Limits(1_000_000, 1_000)

_LINES = ("application/x-ndjson", "application/jsonl", "application/jsonlines", "application/x-jsonlines")
# A crawler's item may have any fields, so the schema of Document serves only as a guide.
_ITEM = {"anyOf": [schema(Document), {"type": "object"}, {"type": "string"}]}
_BODY = {
    "requestBody": {
        "required": True,
        "description": "A document, or an array of them. Crawlers' usual field names are recognised, and "
        "other fields pass through in `meta`.",
        "content": {
            "application/json": {
                "schema": {"anyOf": [*_ITEM["anyOf"], {"type": "array", "items": _ITEM}]},
                "example": {"text": "The Norvane is a joy to use.", "targets": ["Norvane"]},
            },
            _LINES[0]: {"schema": _ITEM},
        },
    }
}

router = APIRouter(tags=["Documents"])


class Receipt(msgspec.Struct):
    """`ids` follow the request's order. `repeats` were accepted moments ago, and get no second result."""

    accepted: int
    repeats: int
    ids: list[str | int | None]


@router.post(
    "/documents",
    status_code=202,
    openapi_extra=_BODY,
    responses={
        202: answer("Every document is in the intake, and will get its result.", Receipt),
        413: answer(f"Over the limit of {PUBLISH}."),
        429: answer("The intake is full. Send the request again after `Retry-After` seconds."),
    },
)
async def publish(request: Request, backend: TheBackend) -> Response:
    """Put one document or many in the intake: all of them, or none."""
    documents, _ = await _read(request, PUBLISH)
    return reply(await run_in_threadpool(_publish, backend, documents), 202)


@router.post(
    "/score",
    openapi_extra=_BODY,
    responses={
        200: answer("A result, or an array of them if many documents were sent.", Result | list[Result]),
        413: answer(f"Over the limit of {SCORE}."),
    },
)
async def score(request: Request, backend: TheBackend) -> Response:
    """Score at once, with the workers' version and watch list. Nothing is published or kept."""
    documents, many = await _read(request, SCORE)
    results = await run_in_threadpool(lambda: list(backend.client.classifier().score_many(documents)))
    return reply(results if many else results[0])


def _publish(backend: Backend, documents: list[Document]) -> Receipt:
    """One append, not the Publisher's chunks, so that a refusal leaves nothing half done."""
    accepted = intake.append(backend.bus, list(map(intake.Packer().pack, documents)))
    return Receipt(accepted, len(documents) - accepted, [document.id for document in documents])


def _too_large(limits: Limits) -> HTTPException:
    return HTTPException(413, f"the limit is {limits}; send less at a time")


async def _read(request: Request, limits: Limits) -> tuple[list[Document], bool]:
    """The request's documents, and whether they came as many."""
    body = await body_of(request, limits.bytes, _too_large(limits))
    lines = request.headers.get("content-type", "").partition(";")[0].strip().lower() in _LINES
    return await run_in_threadpool(_parse, body, lines, limits)


def _parse(body: bytes, lines: bool, limits: Limits) -> tuple[list[Document], bool]:
    given: Any
    if lines:
        given = list(itertools.islice(filter(bytes.strip, io.BytesIO(body)), limits.documents + 1))
    else:
        try:
            given = parse_json(body)
        except InputError as error:
            raise InputError(f"{error}. JSON Lines need Content-Type: {_LINES[0]}") from None
    many = isinstance(given, list)
    if many and len(given) > limits.documents:
        raise _too_large(limits)
    try:
        documents = list(itertools.islice(documents_in(given if many else [given]), limits.documents + 1))
    except InputError as error:
        raise InputError(f"{error} (none were taken)") from None
    if len(documents) > limits.documents:
        raise _too_large(limits)
    return documents, many or len(documents) != 1
