"""What the archive's two indexes share: a format, bulk writes, and expiry by the time of scoring."""

import time
from typing import Any, ClassVar

from opensearchpy import OpenSearch, exceptions

from rts.casebase.opensearch.client import REQUEST_BYTES, create_index, explain, outages
from rts.errors import StoreError, UnavailableError

EXPIRE_AT_ONCE = 10_000

_WRITE_SECONDS = 120
_SUPERSEDED = 409
_REFUSED = (400, 413)


class Index:
    """One index behind the alias `name`. Writes need the alias, so they never create an unmapped index."""

    DEFINITION: ClassVar[dict[str, Any]]

    def __init__(self, client: OpenSearch, name: str) -> None:
        self.client, self.name = client, name
        self._format = self.DEFINITION["mappings"]["_meta"]["format"]

    def exists(self) -> bool:
        with outages():
            try:
                found = self.client.indices.get_mapping(index=self.name, filter_path="*.mappings._meta")
            except exceptions.NotFoundError:
                return False
        stored = max((index["mappings"]["_meta"].get("format", 0) for index in found.values()), default=0)
        if not stored:
            raise StoreError(f"the index {self.name} is not an RTS archive; rename or delete it")
        if stored > self._format:
            raise StoreError(
                f"{self.name} has format {stored}; this release reads {self._format}. Upgrade RTS"
            )
        return True

    def create(self) -> None:
        """Make the index, unless it is there."""
        if not self.exists():
            with outages():
                body: dict[str, Any] = self.DEFINITION | {"aliases": {self.name: {}}}
                create_index(self.client, f"{self.name}-{self._format}", body)

    def expire(self, days: float) -> int:
        """Delete what was scored over `days` ago, EXPIRE_AT_ONCE at most. Returns how many went."""
        oldest = round(max(time.time() - days * 86_400, 0) * 1000)
        with outages():
            reply = self.client.delete_by_query(
                index=self.name,
                body={"query": {"range": {"scored": {"lt": oldest}}}, "max_docs": EXPIRE_AT_ONCE},
                conflicts="proceed",
                refresh=True,
                request_timeout=_WRITE_SECONDS,
            )
        return int(reply["deleted"])

    def get(self, ids: list[str], fields: list[str]) -> list[dict[str, Any] | None]:
        """Each document's fields, or None. Unlike a search, this sees a write at once."""
        if not ids:
            return []
        with outages():
            found = self.client.mget(index=self.name, body={"ids": ids}, _source_includes=fields)["docs"]
        if error := next((document["error"] for document in found if "error" in document), None):
            raise UnavailableError(f"OpenSearch could not read the archive ({explain(error)})")
        return [document.get("_source") for document in found]

    def _bulk(self, lines: list[bytes]) -> list[str | None]:
        """Why each document was refused, or None. A request that is too large is halved."""
        if not lines:
            return []
        if len(lines) == 1 or sum(map(len, lines)) <= REQUEST_BYTES:
            with outages():
                try:
                    reply = self.client.bulk(
                        index=self.name,
                        body=b"".join(lines),
                        require_alias=True,
                        filter_path="items.*.status,items.*.error",
                        request_timeout=_WRITE_SECONDS,
                    )
                    return [_cause(item["index"]) for item in reply["items"]]
                except exceptions.TransportError as error:
                    if error.status_code != 413:
                        raise
            if len(lines) == 1:
                return ["request_too_large"]
        half = len(lines) // 2
        return self._bulk(lines[:half]) + self._bulk(lines[half:])


def _cause(item: dict[str, Any]) -> str | None:
    """Of a refused document only the error's type is kept, since its reason quotes the document."""
    if "error" not in item or item["status"] == _SUPERSEDED:
        return None
    if item["status"] not in _REFUSED or item["error"]["type"] == "index_closed_exception":
        raise UnavailableError(f"OpenSearch cannot store results now ({explain(item['error'])})")
    return str(item["error"]["type"])
