"""The OpenSearch engine: one msearch a batch, over rank features."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
from opensearchpy import OpenSearch, exceptions

from rts.arrays import offsets_of
from rts.casebase.engine import IndexName
from rts.casebase.opensearch.client import explain, outages, request_bodies
from rts.errors import UnavailableError, UnknownVersionError
from rts.tables import Hits, Queries

_REPLY = "responses.status,responses.timed_out,responses.error,responses._shards,responses.hits.hits.sort"


def count_cases(client: OpenSearch, index: str) -> int:
    try:
        return int(client.count(index=index)["count"])
    except exceptions.NotFoundError:
        return 0


class OpenSearchEngine:
    """`indexes` names each segment's index, and `size_of` says how many cases a segment has."""

    def __init__(self, client: OpenSearch, indexes: dict[str, str], size_of: Callable[[str], int]) -> None:
        self._client, self._indexes, self._size_of = client, indexes, size_of

    def search(self, segment: str, index: IndexName, queries: Queries) -> Hits:
        # Only numbers go into these bodies, and formatting them is several times faster than encoding dicts.
        feature = '{"rank_feature":{"field":"' + index + '.%d","linear":{},"boost":%d}}'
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
        found = self._msearch(segment, bodies) if bodies else []
        sizes = np.zeros(len(queries.bags.offsets) - 1, np.int64)
        sizes[np.diff(queries.bags.offsets) > 0] = [len(hits) for hits in found]
        ranks = np.array([value for hits in found for hit in hits for value in hit["sort"]], np.int32)
        return Hits(offsets_of(sizes), ranks[1::2], ranks[::2])

    def _msearch(self, segment: str, bodies: list[str]) -> list[list[dict[str, Any]]]:
        index = self._indexes[segment]
        responses: list[dict[str, Any]] = []
        with outages():
            for body in request_bodies(map(str.encode, bodies)):
                reply = self._client.msearch(index=index, body=body, filter_path=_REPLY)
                responses += reply.get("responses", []) if isinstance(reply, dict) else []
            # An index that has lost cases still answers. Counting last catches a loss during the search.
            held = count_cases(self._client, index)
        if held != (size := self._size_of(segment)):
            raise UnknownVersionError(
                f"OpenSearch's {index} holds {held:,} cases, not {size:,}; run `rts load`"
            )
        if len(responses) != len(bodies):
            raise UnavailableError(
                f"OpenSearch answered {len(responses)} of {len(bodies)} searches; see its log"
            )
        for response in responses:
            if "error" in response:
                raise UnavailableError(f"a search failed in OpenSearch: {explain(response['error'])}")
            shards = response.get("_shards", {})
            whole = not shards.get("failed") and shards.get("successful", 0) == shards.get("total", 1)
            if response.get("status") != 200 or response.get("timed_out") or not whole:
                raise UnavailableError("OpenSearch gave a partial answer to a search; see its log")
        return [response.get("hits", {}).get("hits", []) for response in responses]
