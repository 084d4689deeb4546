"""Erasing forgotten documents from OpenSearch's disk. A deletion only marks them, until a merge."""

import contextlib
import time

from opensearchpy import exceptions

from rts.archive.index import WRITE_SECONDS
from rts.archive.store import Archive
from rts.casebase.opensearch.client import outages

# A merge keeps what was deleted until OpenSearch knows that no replica needs it, which takes 30 to 60 s.
SETTLE_SECONDS = 90

_DONE = "compacted"  # A record among the forgotten: up to its time, they are erased.
_CASE_PARTS = "rts-parts"
_START_SECONDS = 2


def compact_after_forgetting(archive: Archive) -> bool:
    """If it is due, start rewriting the segments that hold deleted entries or cases. Says whether it was."""
    (done,) = archive.forgotten.get([_DONE], ["scored"])
    settled = time.time() - SETTLE_SECONDS
    if not archive.forgotten.any_between((done["scored"] + 1) / 1000 if done else 0, settled):
        return False
    indices, both = archive.client.indices, {"index": [archive.name, _CASE_PARTS], "ignore_unavailable": True}
    with outages():
        indices.put_settings(body={"index.merge.policy.expunge_deletes_allowed": 0}, **both)
        indices.flush(force=True, request_timeout=WRITE_SECONDS, **both)
        with contextlib.suppress(exceptions.ConnectionTimeout):  # OpenSearch carries on alone.
            indices.forcemerge(only_expunge_deletes=True, request_timeout=_START_SECONDS, **both)
    archive.forgotten.record([_DONE], settled)
    return True
