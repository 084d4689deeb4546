"""msgspec records as HTTP replies, and as the schemas of the OpenAPI document."""

import contextlib
from collections.abc import Iterator
from typing import Any

import msgspec
from fastapi import HTTPException, Response

_REF = "#/components/schemas/{name}"
# Filled as the routes are declared.
COMPONENTS: dict[str, Any] = {}


class Problem(msgspec.Struct):
    """One line: the cause and the fix."""

    detail: str


def reply(record: object, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(msgspec.json.encode(record), status, headers, "application/json")


def schema(kind: Any) -> dict[str, Any]:
    (found,), components = msgspec.json.schema_components([kind], ref_template=_REF)
    COMPONENTS.update(components)
    return found


def answer(description: str, kind: Any = Problem) -> dict[str, Any]:
    """An entry of a route's `responses`."""
    return {"description": description, "content": {"application/json": {"schema": schema(kind)}}}


@contextlib.contextmanager
def not_found_on(kind: type[Exception]) -> Iterator[None]:
    """Answer 404 with the message of this kind of error."""
    try:
        yield
    except kind as error:
        raise HTTPException(404, str(error)) from None
