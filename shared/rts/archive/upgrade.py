"""Moving the entries of format 1 into the current index, a batch at a time.

`Archive.create` has already moved the alias, so new results never wait for this. An entry leaves the old
index only once it is in the new one, with its key and version. So the work can stop anywhere, and several
archivers can share it.
"""

import contextlib

from opensearchpy import exceptions

from rts.archive import entries
from rts.archive.index import WRITE_SECONDS
from rts.archive.store import READ_AT_ONCE, Archive
from rts.casebase.opensearch.client import outages

# An archiver of format 1 that is still running writes such entries to the new index, until it notices.
_OUTDATED = {"bool": {"must_not": {"exists": {"field": "key"}}}}


def upgrade_some(archive: Archive) -> int:
    """Returns how many entries were moved. That is 0 once the upgrade is over."""
    older = [name for name, stored in archive.formats().items() if stored < entries.FORMAT]
    if moved := _move(archive, older[0] if older else archive.index):
        return moved
    for name in older:
        with outages(), contextlib.suppress(exceptions.NotFoundError):
            archive.refresh()
            archive.client.indices.delete(index=name, request_timeout=WRITE_SECONDS)
    return 0


def _move(archive: Archive, index: str) -> int:
    options = {"index": index, "ignore_unavailable": True, "request_timeout": WRITE_SECONDS}
    with outages():
        archive.client.indices.refresh(**options)
        body = {"query": _OUTDATED, "size": READ_AT_ONCE, "sort": "_doc", "track_total_hits": False}
        hits = archive.client.search(body=body, allow_partial_search_results=False, **options)["hits"]["hits"]
    archive.put([entries.stored_of(hit) for hit in hits if "result" in hit["_source"]])
    archive.write_sources(
        [hit["_source"] | {"key": hit["_id"]} for hit in hits if "result" not in hit["_source"]]
    )
    if index != archive.index:
        archive.delete([hit["_id"] for hit in hits], index)
    return len(hits)
