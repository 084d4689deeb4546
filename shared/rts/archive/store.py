"""The archive's index: storing results, and searching them."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import msgspec
from opensearchpy import OpenSearch

from rts.archive import entries
from rts.archive.entries import Stored
from rts.archive.forgotten import Forgotten
from rts.archive.index import WRITE_SECONDS, Index
from rts.archive.matching import Query
from rts.casebase.opensearch.client import explain, outages
from rts.errors import UnavailableError
from rts.records import Result

if TYPE_CHECKING:
    from rts.bus.subscriptions import Delivery

# Whole entries are read in batches of at most this many, and of about this many characters.
READ_AT_ONCE, READ_CHARACTERS = 500, 5_000_000


def next_size(hits: list[dict[str, Any]]) -> int:
    """How many to read after these. Batches start small, since a text may have megabytes."""
    size = sum(len(value) for hit in hits for value in hit["_source"].values() if isinstance(value, str))
    count = len(hits) or 1
    return max(min(READ_AT_ONCE, 10 * count, READ_CHARACTERS * count // (size or 1)), 1)


class Summary(msgspec.Struct, frozen=True):
    """`refused` counts the results that OpenSearch would not index, by cause. Searches leave them out."""

    documents: int
    refused: dict[str, int]


class Archive(Index):
    DEFINITION = entries.INDEX

    def __init__(self, client: OpenSearch, name: str = "rts-archive") -> None:
        super().__init__(client, name)
        self.forgotten = Forgotten(client, f"{name}-forgotten")

    def keep(self, deliveries: Sequence["Delivery"]) -> list[tuple["Delivery", str]]:
        """Store results from the queue. Returns those that could not be made searchable, with the cause."""
        keyed = [
            Stored(entries.key_of(each.result, each.source), each.time, each.result) for each in deliveries
        ]
        causes = self.put(keyed)
        pairs = zip(deliveries, keyed, strict=True)
        return [(delivery, causes[stored.key]) for delivery, stored in pairs if stored.key in causes]

    def put(self, batch: Sequence[Stored]) -> dict[str, str]:
        """Store or replace entries, unless they were forgotten or a later result has their key.

        Returns the cause for each key that could not be made searchable. Such a result is kept unindexed, or
        failing that as a note of its id. After UnavailableError, call `create` and try again: storing a
        result twice does no harm.
        """
        batch = self.forgotten.applied_to(batch)
        causes = self._write_somehow(batch)
        # What was forgotten during the write may have been looked for before it was there.
        if (kept := self.forgotten.applied_to(batch)) != batch:
            self._write_somehow(kept)
            self.delete(list({each.key for each in batch} - {each.key for each in kept}))
        return causes

    def _write_somehow(self, batch: Sequence[Stored]) -> dict[str, str]:
        left = refusals = self._write([(each, entries.searchable(each)) for each in batch])
        for whole in (True, False):
            left = self._write([(each, entries.refused(each, cause, whole=whole)) for each, cause in left])
        if left:
            raise UnavailableError(f"{self.name} takes no entry at all ({left[0][1]}); see OpenSearch's log")
        return {stored.key: cause for stored, cause in refusals}

    def _write(self, pairs: list[tuple[Stored, dict[str, Any]]]) -> list[tuple[Stored, str]]:
        causes = self.write_sources([source for _, source in pairs])
        return [(stored, cause) for (stored, _), cause in zip(pairs, causes, strict=True) if cause]

    def write_sources(self, sources: Sequence[dict[str, Any]]) -> list[str | None]:
        """Why each was refused, or None."""
        lines = []
        for source in sources:
            # With the commit's time as the version, a late redelivery cannot replace a newer verdict.
            action = {"_id": source["key"], "version": source["scored"], "version_type": "external_gte"}
            lines.append(msgspec.json.Encoder().encode_lines([{"index": action}, source]))
        return self._bulk(lines)

    def check_ready(self) -> None:
        """Raises UnavailableError unless every entry can be read. Part of them would give wrong answers."""
        if not (formats := self.formats()):
            raise UnavailableError("there is no archive yet; run `rts up`, or `rts worker archiver`")
        if older := [name for name, stored in formats.items() if stored < entries.FORMAT]:
            with outages():
                left = self.client.count(index=older, ignore_unavailable=True)["count"]
            raise UnavailableError(
                f"the archive is being upgraded, with {left:,} documents to go; "
                "`rts up` or `rts worker archiver` does that, so keep one running and try again"
            )

    def catch_up(self) -> None:
        """Before a job that must not miss an entry: searches see a write only after a second."""
        self.check_ready()
        self.refresh()

    def search(self, *searches: dict[str, Any], seconds: float | None = None) -> list[dict[str, Any]]:
        """The whole reply to each search."""
        self.check_ready()
        body = msgspec.json.Encoder().encode_lines(line for search in searches for line in ({}, search))
        with outages():
            replies: list[dict[str, Any]] = self.client.msearch(
                index=self.name, body=body, request_timeout=seconds
            )["responses"]
        for reply in replies:
            if "error" in reply or reply["timed_out"] or reply["_shards"]["failed"]:
                cause = explain(reply["error"]) if "error" in reply else "a partial reply; see its log"
                raise UnavailableError(f"OpenSearch could not search the archive ({cause})")
        return replies

    def count(self, filters: Sequence[Query]) -> int:
        (reply,) = self.search({"size": 0, "track_total_hits": True, "query": {"bool": {"filter": filters}}})
        return int(reply["hits"]["total"]["value"])

    def scan(self, filters: Sequence[Query], fields: Sequence[str]) -> Iterator[list[dict[str, Any]]]:
        """Every hit, in batches. They go by key, so an entry that is rewritten meanwhile comes only once."""
        search: dict[str, Any] = {"query": {"bool": {"filter": filters}}, "_source": fields}
        search |= {"sort": {"key": "asc"}, "size": next_size([]), "track_total_hits": False}
        while hits := self.search(search, seconds=WRITE_SECONDS)[0]["hits"]["hits"]:
            yield hits
            search |= {"search_after": hits[-1]["sort"], "size": next_size(hits)}

    def stored(self, filters: Sequence[Query]) -> Iterator[list[Stored]]:
        """Every result, in batches. An entry that is only a note of its id has none."""
        for hits in self.scan(filters, ["scored", *entries.RESULT_FIELDS]):
            yield [entries.stored_of(hit) for hit in hits if "result" in hit["_source"]]

    def find(self, *, id: str | int | None = None, key: str | None = None, limit: int = 20) -> list[Result]:
        """The results for a document's `id`, or the one with a view's `key`. The newest comes first."""
        wanted = {"term": {"key": key} if id is None else {"id_key": entries.keyword(id)}}
        search = {"query": wanted, "sort": {"scored": "desc"}, "size": limit}
        hits = self.search(search | {"_source": entries.RESULT_FIELDS})[0]["hits"]["hits"]
        return [entries.result_of(hit["_source"]) for hit in hits if "result" in hit["_source"]]

    def summary(self) -> Summary:
        causes = {"causes": {"terms": {"field": "refused"}}}
        (reply,) = self.search({"size": 0, "track_total_hits": True, "aggs": causes})
        refused = {each["key"]: each["doc_count"] for each in reply["aggregations"]["causes"]["buckets"]}
        return Summary(reply["hits"]["total"]["value"], refused)
