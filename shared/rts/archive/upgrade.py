"""Moving the entries of format 1 into the current index, a batch at a time.

`Archive.create` has already moved the alias, so new results never wait for this. An entry leaves the old
index only once it is in the new one, with its key and version. So the work can stop anywhere, and several
archivers can share it.
"""

from collections.abc import Iterator
from typing import Any

from rts.archive import entries
from rts.archive.index import WRITE_SECONDS
from rts.archive.store import Archive, next_size
from rts.casebase.opensearch.client import outages

# An archiver of format 1 that is still running writes such entries to the new index, until it notices.
_OUTDATED = {"bool": {"must_not": {"exists": {"field": "key"}}}}


def upgrade(archive: Archive) -> Iterator[int]:
    """Yields the size of each batch, once it is moved."""
    for index in (name for name, stored in archive.formats().items() if stored < entries.FORMAT):
        yield from _move(archive, index)
        archive.refresh()
        with outages():
            archive.client.indices.delete(index=index, ignore_unavailable=True, request_timeout=WRITE_SECONDS)
    yield from _move(archive, archive.index)


def _move(archive: Archive, index: str) -> Iterator[int]:
    hits = _outdated(archive, index, next_size([]))
    while hits:
        archive.put([entries.stored_of(hit) for hit in hits if "result" in hit["_source"]])
        notes = [hit["_source"] | {"key": hit["_id"]} for hit in hits if "result" not in hit["_source"]]
        archive.write_sources(notes)
        if index != archive.index:
            archive.delete([hit["_id"] for hit in hits], index)
        yield len(hits)
        hits = _outdated(archive, index, next_size(hits))


def _outdated(archive: Archive, index: str, size: int) -> list[dict[str, Any]]:
    body = {"query": _OUTDATED, "size": size, "sort": "_doc", "track_total_hits": False}
    options = {"index": index, "ignore_unavailable": True, "request_timeout": WRITE_SECONDS}
    with outages():
        archive.client.indices.refresh(**options)
        return list(
            archive.client.search(body=body, allow_partial_search_results=False, **options)["hits"]["hits"]
        )
