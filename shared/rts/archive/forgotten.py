"""A record of what was forgotten and when, so that a write that was already under way cannot bring it back.

It holds only hashes, and expires as the archive does.
"""

from collections.abc import Iterable, Sequence

import msgspec
from msgspec.structs import replace

from rts.archive import entries
from rts.archive.entries import Stored
from rts.archive.index import Index
from rts.casebase.opensearch.client import outages
from rts.errors import UnavailableError

_DEFINITION = {
    "settings": {"number_of_shards": 1},
    "mappings": {
        "_meta": {"format": 1},
        "dynamic": "strict",
        "properties": {"scored": {"type": "date", "format": "epoch_millis"}},
    },
}


def id_hash(id: str | int) -> str:
    return entries.digest("id", str(id))


def url_hash(url: str) -> str:
    return entries.digest("url", entries.url_key(url))


def case_hash(id: str) -> str:
    return entries.digest("case", id)


class Forgotten(Index):
    """A hash applies to the results that were scored up to its time. A later crawl is a new decision."""

    DEFINITION = _DEFINITION

    def record(self, hashes: Iterable[str], now: float) -> None:
        self.create()
        encode, body = msgspec.json.Encoder().encode_lines, {"scored": round(now * 1000)}
        if cause := next(
            filter(None, self._bulk([encode([{"index": {"_id": h}}, body]) for h in hashes])), ""
        ):
            raise UnavailableError(f"{self.name} refuses a write ({cause}); see OpenSearch's log")
        self.refresh()

    def applied_to(self, batch: Sequence[Stored]) -> list[Stored]:
        """The results that were not forgotten, without the excerpts of the cases that were."""
        if not batch or not self.any_between(min(stored.scored for stored in batch)):
            return list(batch)
        hashes = list({each for stored in batch for each in (*_own_hashes(stored), *_case_hashes(stored))})
        found = zip(hashes, self.get(hashes, ["scored"]), strict=True)
        times = {each: record["scored"] for each, record in found if record}
        kept = []
        for stored in batch:
            gone = {each for each, time in times.items() if time >= round(stored.scored * 1000)}
            if gone.isdisjoint(_own_hashes(stored)):
                cases = [
                    replace(c, excerpt="") if case_hash(c.id) in gone else c for c in stored.result.cases
                ]
                kept.append(stored._replace(result=replace(stored.result, cases=cases)))
        return kept

    def any_between(self, first: float, last: float | None = None) -> bool:
        """Whether anything was forgotten between these Unix times, or since the first."""
        bounds = {"gte": round(first * 1000), "lte": last and round(last * 1000)}
        body = {"query": {"range": {"scored": bounds}}}
        with outages():
            reply = self.client.count(index=self.name, body=body, ignore_unavailable=True)
        return bool(reply["count"] or reply["_shards"]["failed"])


def _own_hashes(stored: Stored) -> list[str]:
    result = stored.result
    return [id_hash(result.id), *([url_hash(result.url)] if result.url else [])]


def _case_hashes(stored: Stored) -> list[str]:
    return [case_hash(case.id) for case in stored.result.cases]
