"""Which archive entry each position of a queue's results has, for subscribers that are behind Redis.

This is an index of its own because one entry may stand for many positions, as when a page is crawled again.
"""

from collections.abc import Sequence

import msgspec

from rts.archive import entries
from rts.archive.index import Index
from rts.archive.store import Archive
from rts.bus.subscriptions import Delivery
from rts.casebase.opensearch.client import outages
from rts.errors import UnavailableError

# A look-up stops after results of about this size.
REPLY_BYTES = 4_000_000

_DEFINITION = {
    "settings": {"refresh_interval": "30s"},
    "mappings": {
        "_meta": {"format": 1},
        "dynamic": False,
        "properties": {
            "namespace": {"type": "keyword"},
            "position": {"type": "long"},
            "scored": {"type": "date", "format": "epoch_millis"},
        },
    },
}


class Positions(Index):
    """Queues may share an archive, so a position counts within a `namespace`."""

    DEFINITION = _DEFINITION

    def __init__(self, archive: Archive) -> None:
        super().__init__(archive.client, f"{archive.name}-positions")
        self._archive = archive

    def record(self, namespace: str, deliveries: Sequence[Delivery]) -> None:
        """Call once the archive has kept these."""
        lines = []
        for position, time, result, source in deliveries:
            record = {
                "namespace": namespace,
                "position": position,
                "scored": round(time * 1000),
                "key": entries.key_of(result, source),
                "source": source,
                "bytes": len(msgspec.msgpack.encode(result)),
            }
            action = {"index": {"_id": f"{namespace}-{position}"}}
            lines.append(msgspec.json.Encoder().encode_lines([action, record]))
        if cause := next(filter(None, self._bulk(lines)), None):
            raise UnavailableError(f"{self.name} refuses a write ({cause}); see OpenSearch's log")

    def look_up(self, namespace: str, positions: Sequence[int]) -> list[Delivery | None]:
        """For the first of the positions at least, each one's result, or None if it is no longer kept."""
        ids, records, size = [f"{namespace}-{position}" for position in positions], [], 0
        for record in self.get(ids, ["position", "scored", "key", "source", "bytes"]):
            records.append(record)
            if (size := size + (record["bytes"] if record else 0)) >= REPLY_BYTES:
                break
        self._archive.check_ready()
        keys = [record["key"] for record in records if record]
        stored = zip(keys, self._archive.get(keys, entries.RESULT_FIELDS), strict=True)
        results = {key: entries.result_of(entry) for key, entry in stored if entry and "result" in entry}
        return [
            Delivery(record["position"], record["scored"] / 1000, results[record["key"]], record["source"])
            if record and record["key"] in results
            else None
            for record in records
        ]

    def oldest(self, namespace: str, at_most: int) -> int:
        """The lowest position recorded, if it is below `at_most`."""
        query = {"term": {"namespace": namespace}}
        body = {"size": 0, "query": query, "aggs": {"oldest": {"min": {"field": "position"}}}}
        with outages():
            self.client.indices.refresh(index=self.name)
            reply = self.client.search(index=self.name, body=body, allow_partial_search_results=False)
        return min(int(reply["aggregations"]["oldest"]["value"] or at_most), at_most)
