"""The archive's index: writing to it, expiring from it and searching it."""

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import msgspec
from opensearchpy import OpenSearch, exceptions

from rts.archive import entries
from rts.casebase.opensearch.client import create_index, outages
from rts.errors import StoreError, UnavailableError
from rts.records import Result

if TYPE_CHECKING:
    from rts.bus.subscriber import Delivery

SUBSCRIPTION = "archiver"
EXPIRE_AT_ONCE = 10_000

_BULK_BYTES = 5_000_000
_WRITE_SECONDS = 120
_SUPERSEDED = 409
_REFUSED = (400, 413)


class Summary(msgspec.Struct, frozen=True):
    """`refused` counts the results that OpenSearch would not index, by cause. Searches leave them out."""

    documents: int
    refused: dict[str, int]


class Archive:
    """One index behind the alias `name`. Writes need the alias, so they never create an unmapped index."""

    def __init__(self, client: OpenSearch, name: str = "rts-archive") -> None:
        self._client, self.name = client, name

    def exists(self) -> bool:
        with outages():
            try:
                found = self._client.indices.get_mapping(index=self.name, filter_path="*.mappings._meta")
            except exceptions.NotFoundError:
                return False
        stored = max((index["mappings"]["_meta"].get("format", 0) for index in found.values()), default=0)
        if not stored:
            raise StoreError(f"the index {self.name} is not an RTS archive; rename or delete it")
        if stored > entries.FORMAT:
            raise StoreError(
                f"{self.name} has format {stored}; this release reads {entries.FORMAT}. Upgrade RTS"
            )
        return True

    def create(self) -> None:
        """Make the index, unless it is there."""
        if not self.exists():
            body: dict[str, Any] = entries.INDEX | {"aliases": {self.name: {}}}
            with outages():
                create_index(self._client, f"{self.name}-{entries.FORMAT}", body)

    def keep(self, deliveries: Sequence["Delivery"]) -> list[tuple["Delivery", str]]:
        """Store results. Returns those that could not be made searchable, each with its cause.

        Such a result is kept unindexed, or failing that as a note of its id. After UnavailableError, call
        `create` and try again: storing a result twice does no harm.
        """
        refusals = self._write([(each, entries.searchable(each.result, each.time)) for each in deliveries])
        left = refusals
        for whole in (True, False):
            left = self._write(
                [(each, entries.refused(each.result, each.time, cause, whole=whole)) for each, cause in left]
            )
        if left:
            raise UnavailableError(f"{self.name} takes no entry at all ({left[0][1]}); see OpenSearch's log")
        return refusals

    def _write(self, pairs: list[tuple["Delivery", dict[str, Any]]]) -> list[tuple["Delivery", str]]:
        lines = []
        for delivery, source in pairs:
            # With the commit's time as the version, a late redelivery cannot replace a newer verdict.
            key = {"_id": entries.key_of(delivery.result), "version": source["scored"]}
            action = {"index": key | {"version_type": "external_gte"}}
            lines.append(msgspec.json.Encoder().encode_lines([action, source]))
        with outages():
            causes = self._bulk(lines) if lines else []
        return [(delivery, cause) for (delivery, _), cause in zip(pairs, causes, strict=True) if cause]

    def _bulk(self, lines: list[bytes]) -> list[str | None]:
        """Why each entry was refused, or None. A request that is too large is halved."""
        if len(lines) == 1 or sum(map(len, lines)) <= _BULK_BYTES:
            try:
                reply = self._client.bulk(
                    index=self.name,
                    body=b"".join(lines),
                    require_alias=True,
                    filter_path="items.*.status,items.*.error.type",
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

    def expire(self, days: float) -> int:
        """Delete what was scored over `days` ago, EXPIRE_AT_ONCE at most. Returns how many went."""
        oldest = round(max(time.time() - days * 86_400, 0) * 1000)
        with outages():
            reply = self._client.delete_by_query(
                index=self.name,
                body={"query": {"range": {"scored": {"lt": oldest}}}, "max_docs": EXPIRE_AT_ONCE},
                conflicts="proceed",
                refresh=True,
                request_timeout=_WRITE_SECONDS,
            )
        return int(reply["deleted"])

    def search(self, *searches: dict[str, Any]) -> list[dict[str, Any]]:
        """The whole reply to each search."""
        if not self.exists():
            raise UnavailableError("there is no archive yet; run `rts up`, or `rts worker archiver`")
        body = msgspec.json.Encoder().encode_lines(line for search in searches for line in ({}, search))
        with outages():
            replies: list[dict[str, Any]] = self._client.msearch(index=self.name, body=body)["responses"]
        for reply in replies:
            if "error" in reply or reply["timed_out"] or reply["_shards"]["failed"]:
                cause = reply.get("error", {}).get("type", "a partial reply")
                raise UnavailableError(f"OpenSearch could not search the archive ({cause}); see its log")
        return replies

    def find(self, *, id: str | int | None = None, key: str | None = None, limit: int = 20) -> list[Result]:
        """The results for a document's `id`, or the one with a view's `key`. The newest comes first."""
        wanted = {"term": {"_id": key} if id is None else {"id_key": entries.keyword(id)}}
        search = {"query": wanted, "sort": {"scored": "desc"}, "size": limit, "_source": ["result", "text"]}
        hits = self.search(search)[0]["hits"]["hits"]
        return [entries.result_of(hit["_source"]) for hit in hits if "result" in hit["_source"]]

    def summary(self) -> Summary:
        causes = {"causes": {"terms": {"field": "refused"}}}
        (reply,) = self.search({"size": 0, "track_total_hits": True, "aggs": causes})
        refused = {each["key"]: each["doc_count"] for each in reply["aggregations"]["causes"]["buckets"]}
        return Summary(reply["hits"]["total"]["value"], refused)


def _cause(item: dict[str, Any]) -> str | None:
    """Only the error's type is kept, since its reason quotes the document."""
    if "error" not in item or item["status"] == _SUPERSEDED:
        return None
    cause = str(item["error"]["type"])
    if item["status"] not in _REFUSED or cause == "index_closed_exception":
        raise UnavailableError(f"OpenSearch cannot store results now ({cause}); see its log and its disk")
    return cause
