"""Stage 4: search the case base (section 3.3.2)."""

import numpy as np
from msgspec.structs import replace

from rts.arrays import Array, offsets_by, rows_of, sizes_of
from rts.batch import Batch
from rts.casebase.engine import Hits, Queries
from rts.casebase.version import Version


def retrieve(batch: Batch, version: Version) -> Batch:
    def search(queries: list[Queries]) -> list[Hits]:
        pairs = zip(version.segments, queries, strict=True)
        return [version.engine.search(segment, batch.profile, query) for segment, query in pairs]

    queries = batch.queries
    hits = search(queries)
    # A query that needs all its terms, and finds nothing in any segment, loses its last and is sent again.
    while queries[0].match_all:
        unanswered = np.all([sizes_of(found.offsets) == 0 for found in hits], axis=0)
        queries = [_relax(query, unanswered) for query in queries]
        if not len(queries[0].bags.keys):
            break
        hits = [_join(old, new) for old, new in zip(hits, search(queries), strict=True)]
    return replace(batch, queries=[], hits=hits)


def _relax(queries: Queries, unanswered: Array) -> Queries:
    rows = rows_of(queries.bags.offsets)
    last = np.arange(1, len(rows) + 1) == queries.bags.offsets[rows + 1]
    return replace(queries, bags=queries.bags.where(unanswered[rows] & ~last))


def _join(old: Hits, new: Hits) -> Hits:
    rows = np.concatenate([rows_of(old.offsets), rows_of(new.offsets)])
    order = rows.argsort(kind="stable")
    cases, scores = np.concatenate([old.cases, new.cases]), np.concatenate([old.scores, new.scores])
    return Hits(offsets_by(rows, len(old.offsets) - 1), cases[order], scores[order])
