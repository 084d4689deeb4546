"""The bus on a real Redis, with the test playing the dispatcher and the workers."""

import pytest
import redis

from rts.bus import flights
from rts.bus.connection import Bus
from rts.records import Result
from rts.settings import Settings
from rts_services.pipeline.entries import document_of


class Bench:
    def __init__(self, url):
        self.url, self.settings, self.bus = url, Settings(redis_url=url), Bus(url)
        self.redis = redis.Redis.from_url(url)
        self.bus.set("version", "v1")

    def take(self, most_documents=256, most_flights=100):
        return flights.take(self.bus, most_flights=most_flights, most_documents=most_documents)

    def commit(self, taken):
        """A document's channel is its topic's first word, and its title the second."""
        documents = [document_of(entry) for entry in taken.entries]
        results = [
            Result(
                id=document.id,
                label="neutral",
                topic=f"{document.channel}.{document.title or 'neutral'}.none",
                text=document.text,
                profile="rts",
                model=taken.flight.version,
            )
            for document in documents
        ]
        flights.commit(self.bus, taken.flight, [entry.id for entry in taken.entries], results)

    def drain(self, most_documents=256):
        """Returns what stopped it."""
        while isinstance(taken := self.take(most_documents), flights.Taken):
            self.commit(taken)
        return taken


@pytest.fixture
def bench(redis_url):
    url = redis_url.removesuffix("/0") + "/7"
    with redis.Redis.from_url(url) as client:
        client.flushdb()
        yield Bench(url)
        client.config_set("maxmemory", 0, "maxmemory-policy", "noeviction")
