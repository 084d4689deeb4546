"""The bus on a real Redis, with the test playing the dispatcher and the workers."""

import pytest
import redis
from msgspec.structs import replace

from rts.bus import leases
from rts.bus.connection import STATE, Bus
from rts.entries import document_of
from rts.records import Result
from rts.settings import Settings


class Bench:
    def __init__(self, url):
        self.url, self.settings, self.bus = (
            url,
            replace(Settings.from_env(), redis_url=url, lists="*:items"),
            Bus(url),
        )
        self.redis = redis.Redis.from_url(url)
        self.bus.set_version("v1")

    def set_state(self, field, value):
        self.redis.hset(STATE, field, value)

    def acquire(self, most_documents=256, most_leases=100):
        waiting = leases.peek(self.bus, most_leases=most_leases, most_documents=most_documents)
        if not isinstance(waiting, leases.Waiting):
            return waiting
        return leases.Leased(leases.acquire(self.bus, waiting, most_documents), waiting.entries)

    def commit(self, leased):
        """A document's channel is its topic's first word, and its title the second."""
        documents = [document_of(entry) for entry in leased.entries]
        results = [
            Result(
                id=document.id,
                label="neutral",
                topic=f"{document.channel}.{document.title or 'neutral'}.none",
                text=document.text,
                profile="rts",
                model=leased.lease.version,
            )
            for document in documents
        ]
        leases.commit(self.bus, leased.lease, [entry.id for entry in leased.entries], results)

    def drain(self, most_documents=256):
        """Returns what stopped it."""
        while isinstance(leased := self.acquire(most_documents), leases.Leased):
            self.commit(leased)
        return leased


@pytest.fixture
def bench(redis_url):
    url = redis_url.removesuffix("/0") + "/7"
    with redis.Redis.from_url(url) as client:
        client.flushdb()
        yield Bench(url)
        client.config_set("maxmemory", 0, "maxmemory-policy", "noeviction")
