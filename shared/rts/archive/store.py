"""The archive's index: storing results, and searching them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import msgspec
from opensearchpy import OpenSearch

from rts.archive import entries
from rts.archive.index import Index
from rts.casebase.opensearch.client import explain, outages
from rts.errors import UnavailableError
from rts.records import Result

if TYPE_CHECKING:
    from rts.bus.subscriptions import Delivery


class Summary(msgspec.Struct, frozen=True):
    """`refused` counts the results that OpenSearch would not index, by cause. Searches leave them out."""

    documents: int
    refused: dict[str, int]


class Archive(Index):
    DEFINITION = entries.INDEX

    def __init__(self, client: OpenSearch, name: str = "rts-archive") -> None:
        super().__init__(client, name)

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
            key = {"_id": entries.key_of(delivery.result, delivery.source), "version": source["scored"]}
            action = {"index": key | {"version_type": "external_gte"}}
            lines.append(msgspec.json.Encoder().encode_lines([action, source]))
        causes = self._bulk(lines)
        return [(delivery, cause) for (delivery, _), cause in zip(pairs, causes, strict=True) if cause]

    def search(self, *searches: dict[str, Any]) -> list[dict[str, Any]]:
        """The whole reply to each search."""
        if not self.exists():
            raise UnavailableError("there is no archive yet; run `rts up`, or `rts worker archiver`")
        body = msgspec.json.Encoder().encode_lines(line for search in searches for line in ({}, search))
        with outages():
            replies: list[dict[str, Any]] = self.client.msearch(index=self.name, body=body)["responses"]
        for reply in replies:
            if "error" in reply or reply["timed_out"] or reply["_shards"]["failed"]:
                cause = explain(reply["error"]) if "error" in reply else "a partial reply; see its log"
                raise UnavailableError(f"OpenSearch could not search the archive ({cause})")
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
