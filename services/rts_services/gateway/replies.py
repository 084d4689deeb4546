"""msgspec records as HTTP replies, and as the schemas of the OpenAPI document."""

from typing import Any

import msgspec
from fastapi import Response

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
