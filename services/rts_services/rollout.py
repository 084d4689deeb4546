"""Putting a version of the model and case base into service, and retiring the ones before it."""

import time
from pathlib import Path

from opensearchpy import OpenSearch

from rts.bus import leases
from rts.bus.connection import Bus
from rts.casebase.opensearch import OpenSearchCases, connect, create_index, outages
from rts.errors import StoreError
from rts.indexing.casebase import CaseBase

FORMAT = 1
# Namespaces may share one OpenSearch, so each records there which versions it still needs.
CLAIMS = "rts-claims"
INSTALL_SECONDS = 600
_CLAIMS_INDEX = {
    "settings": {"number_of_shards": 1},
    "mappings": {"dynamic": False},
}


def check_opensearch(client: OpenSearch) -> None:
    """Raises UnavailableError unless it answers. Asks for an index of ours, which any user of ours may."""
    with outages():
        client.count(index=CLAIMS, ignore_unavailable=True)


class Rollout:
    def __init__(self, bus: Bus, opensearch_url: str, home: Path) -> None:
        self.store = CaseBase(home)
        self._bus = bus
        self._client = connect(opensearch_url)
        self._cases = OpenSearchCases(self._client)

    def switch(self) -> str:
        """Install this home's current version whole, then point new batches at it. Returns its id."""
        version = self.store.current()
        self._claim(self._in_use() | {version.id}, installing_until=time.time() + INSTALL_SECONDS)
        self._cases.install(version)
        self._bus.set_version(version.id)
        self._claim(self._in_use())
        return version.id

    def retire(self) -> bool:
        """Drop the versions that no namespace needs. False if a batch or an install says to wait."""
        if len(in_use := self._in_use()) != 1:
            return False
        self._claim(in_use)
        with outages():
            body = {"size": 10_000}
            hits = self._client.search(index=CLAIMS, body=body, allow_partial_search_results=False)["hits"]
        claims = [hit["_source"] for hit in hits["hits"]]
        if any(claim["format"] > FORMAT for claim in claims):
            raise StoreError("a newer release shares this OpenSearch; upgrade RTS to drop old versions")
        if any(claim["installing_until"] > time.time() for claim in claims):
            return False
        self._cases.drop_except(in_use.union(*(claim["versions"] for claim in claims)))
        return True

    def _in_use(self) -> set[str]:
        current = self._bus.state().version
        return {lease.version for lease in leases.active(self._bus)} | ({current} if current else set())

    def _claim(self, versions: set[str], installing_until: float = 0) -> None:
        body = {"format": FORMAT, "versions": sorted(versions), "installing_until": installing_until}
        with outages():
            create_index(self._client, CLAIMS, _CLAIMS_INDEX)
            self._client.index(
                index=CLAIMS, id=self._bus.state().namespace, body=body, refresh=True, request_timeout=120
            )
