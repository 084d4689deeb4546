import secrets
from urllib.parse import urlsplit

import pytest

from rts import Classifier, Publisher
from rts.bus import leases
from rts.bus.connection import Bus
from rts.settings import Settings
from tests.gateway_client import client_for, link_of


@pytest.fixture(scope="session")
def classifier():
    return Classifier()


@pytest.fixture
def channel():
    return f"test-{secrets.token_hex(4)}"


@pytest.fixture
def http(stack):
    """A client of the gateway under `rts up`."""
    with client_for(link_of(stack)) as client:
        yield client


@pytest.fixture(scope="package")
def idle(redis_url, opensearch_url, tmp_path_factory):
    """Settings for a queue with no workers, in a database of its own."""
    url = urlsplit(redis_url)._replace(path="/11").geturl()
    return Settings(home=tmp_path_factory.mktemp("idle"), redis_url=url, opensearch_url=opensearch_url)


@pytest.fixture
def bus(idle):
    with Bus(idle) as bus:
        with bus.redis() as client:
            client.flushdb()
        bus.state()
        yield bus


@pytest.fixture
def commit(bus, idle, classifier):
    """Publish documents and commit their results, in place of the workers."""

    def commit(documents):
        with Publisher(idle) as publisher:
            publisher.publish_many(documents)
        bus.set_version(classifier.version.id)
        lease, entries = leases.acquire(bus, most_leases=1, most_documents=len(documents))
        leases.commit(bus, lease, [entry.id for entry in entries], list(classifier.score_many(documents)))

    return commit
