"""What the archive's indexes share: a format, bulk writes, and expiry by the time of scoring."""

import time
from typing import Any, ClassVar

import msgspec
from opensearchpy import OpenSearch, exceptions

from rts.casebase.opensearch.client import REQUEST_BYTES, create_index, explain, outages
from rts.errors import StoreError, UnavailableError

EXPIRE_AT_ONCE = 10_000

WRITE_SECONDS = 120
_SUPERSEDED = 409
_REFUSED = (400, 413)


class Index:
    """One index behind the alias `name`. Writes need the alias, so they never create an unmapped index."""

    DEFINITION: ClassVar[dict[str, Any]]

    def __init__(self, client: OpenSearch, name: str) -> None:
        self.client, self.name = client, name
        self._format = self.DEFINITION["mappings"]["_meta"]["format"]
        self.index = f"{name}-{self._format}"
        self._older = [f"{name}-{older}" for older in range(1, self._format)]

    def formats(self) -> dict[str, int]:
        """The format of each index that holds this one's entries: an older one too, during an upgrade."""
        # One request answers everything, since an archiver could make the index between two.
        with outages():
            found = self.client.indices.get_mapping(index=[self.name, *self._older], ignore_unavailable=True)
        formats = {name: index["mappings"].get("_meta", {}).get("format", 0) for name, index in found.items()}
        if foreign := next((name for name, stored in formats.items() if not stored), None):
            raise StoreError(f"the index {foreign} is not an RTS archive; rename or delete it")
        if (stored := max(formats.values(), default=0)) > self._format:
            raise StoreError(
                f"{self.name} has format {stored}; this release reads {self._format}. Upgrade RTS"
            )
        return formats

    def create(self) -> None:
        """Make the index, unless it is there, and have the alias name it alone."""
        older = [name for name, stored in self.formats().items() if stored < self._format]
        with outages():
            if not older:
                create_index(self.client, self.index, self.DEFINITION | {"aliases": {self.name: {}}})
            elif not self.client.indices.exists_alias(name=self.name, index=self.index):
                create_index(self.client, self.index, self.DEFINITION)
                leave = [{"remove": {"index": name, "alias": self.name}} for name in older]
                actions = [*leave, {"add": {"index": self.index, "alias": self.name}}]
                self.client.indices.update_aliases(body={"actions": actions})

    def refresh(self) -> None:
        """Let searches see every write so far."""
        with outages():
            self.client.indices.refresh(index=self.name, request_timeout=WRITE_SECONDS)

    def expire(self, days: float) -> int:
        """Delete what was scored over `days` ago, EXPIRE_AT_ONCE at most. Returns how many went."""
        oldest = round(max(time.time() - days * 86_400, 0) * 1000)
        with outages():
            reply = self.client.delete_by_query(
                index=self.name,
                body={"query": {"range": {"scored": {"lt": oldest}}}, "max_docs": EXPIRE_AT_ONCE},
                conflicts="proceed",
                refresh=True,
                request_timeout=WRITE_SECONDS,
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

    def delete(self, ids: list[str], index: str | None = None) -> None:
        """Unlike a deletion by query, this also takes what searches cannot see yet."""
        if ids:
            body = msgspec.json.Encoder().encode_lines({"delete": {"_id": id}} for id in ids)
            with outages():
                reply = self.client.bulk(index=index or self.name, body=body, request_timeout=WRITE_SECONDS)
            if error := next(filter(None, (item["delete"].get("error") for item in reply["items"])), None):
                raise UnavailableError(f"OpenSearch cannot delete from the archive now ({explain(error)})")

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
                        request_timeout=WRITE_SECONDS,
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
