"""The OpenSearch engine: one msearch a batch, over rank features."""

from itertools import pairwise
from typing import Any

import numpy as np
from opensearchpy import OpenSearch

from rts.arrays import offsets_of
from rts.casebase.engine import Hits, Queries
from rts.casebase.opensearch.client import outages
from rts.errors import UnavailableError, UnknownVersionError
from rts.records import Profile

_REPLY = (
    "responses.status,responses.timed_out,responses.error.type,responses._shards,responses.hits.hits.sort"
)


class OpenSearchEngine:
    def __init__(self, client: OpenSearch, indexes: dict[str, str]) -> None:
        self._client, self._indexes = client, indexes

    def search(self, segment: str, profile: Profile, queries: Queries) -> Hits:
        # Only numbers go into these bodies, and formatting them is several times faster than encoding dicts.
        feature = '{"rank_feature":{"field":"' + profile + '.%d","linear":{},"boost":%d}}'
        clauses = [
            feature % term
            for term in zip(queries.bags.keys.tolist(), queries.bags.weights.tolist(), strict=True)
        ]
        body = (
            '{}\n{"size":%d,"stored_fields":"_none_","track_total_hits":false,"sort":["_score","case"],'
            '"query":{"bool":{"minimum_should_match":%d,"should":[%s]}}}\n'
        )
        rows = zip(pairwise(queries.bags.offsets.tolist()), queries.minimum_match().tolist(), strict=True)
        bodies = [body % (queries.limit, least, ",".join(clauses[a:b])) for (a, b), least in rows if b > a]
        found = self._msearch(self._indexes[segment], bodies) if bodies else []
        sizes = np.zeros(len(queries.bags.offsets) - 1, np.int64)
        sizes[np.diff(queries.bags.offsets) > 0] = [len(hits) for hits in found]
        ranks = np.array([value for hits in found for hit in hits for value in hit["sort"]], np.int32)
        return Hits(offsets_of(sizes), ranks[1::2], ranks[::2])

    def _msearch(self, index: str, bodies: list[str]) -> list[list[dict[str, Any]]]:
        with outages():
            reply = self._client.msearch(index=index, body="".join(bodies), filter_path=_REPLY)
        responses = reply.get("responses", []) if isinstance(reply, dict) else []
        if len(responses) != len(bodies):
            raise UnavailableError(
                f"OpenSearch answered {len(responses)} of {len(bodies)} searches; see its log"
            )
        for response in responses:
            cause, shards = response.get("error", {}).get("type"), response.get("_shards", {})
            if cause == "index_not_found_exception":
                raise UnknownVersionError(f"OpenSearch has lost the index {index}; load the case base again")
            whole = not shards.get("failed") and shards.get("successful", 0) == shards.get("total", 1)
            if cause or response.get("status") != 200 or response.get("timed_out") or not whole:
                raise UnavailableError(
                    f"a search failed in OpenSearch ({cause or 'partial answer'}); see its log"
                )
        return [response.get("hits", {}).get("hits", []) for response in responses]
