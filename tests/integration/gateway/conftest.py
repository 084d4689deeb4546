import contextlib
import os
import secrets
import shutil
import threading
import time
from urllib.parse import urlsplit

import msgspec
import pytest
from playwright.sync_api import expect, sync_playwright

from rts import Classifier, Publisher
from rts.archive.store import Archive
from rts.bus import leases
from rts.bus.connection import Bus
from rts.bus.subscriptions import Delivery
from rts.casebase.opensearch import connect
from rts.settings import Settings
from rts_services.archiver import Archiver
from rts_services.health import Monitor
from tests.gateway_client import client_for, link_of
from tests.integration.gateway import browsing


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
        waiting = leases.peek(bus, most_leases=1, most_documents=len(documents))
        lease, ids = leases.acquire(bus, waiting, len(documents)), [entry.id for entry in waiting.entries]
        leases.commit(bus, lease, ids, list(classifier.score_many(documents)))

    return commit


@pytest.fixture
def archive(opensearch_url, channel):
    archive = Archive(connect(opensearch_url), channel)
    archive.create()
    yield archive
    archive.client.indices.delete(index=f"{channel}-*")


@pytest.fixture
def keep(archive, classifier):
    """Put documents or results in the archive, as scored `age` seconds ago. Returns the refusals."""

    def keep(*documents, age=0):
        results = [d if hasattr(d, "label") else classifier.score(d) for d in documents]
        refusals = archive.keep([Delivery(1, time.time() - age, result) for result in results])
        archive.refresh()
        return [(delivery.result.id, cause) for delivery, cause in refusals]

    return keep


@pytest.fixture
def archiving(idle, bus):
    """`with archiving(archive):` runs an archiver in a thread."""

    @contextlib.contextmanager
    def archiving(archive, **settings):
        with Monitor("archiver", idle) as monitor:
            archiver = Archiver(archive, msgspec.structs.replace(idle, **settings), monitor.trouble)
            thread = threading.Thread(target=archiver.run)
            thread.start()
            try:
                yield
            finally:
                archiver.stop.set()
                thread.join()

    return archiving


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        (pytest.fail if os.getenv("CI") else pytest.skip)("there is no chromium on PATH")
    expect.set_options(timeout=browsing.PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def page(browser, stack):
    """The page under `rts up`, opened from the link that it printed."""
    with browsing.tab(browser, link_of(stack), timezone_id="America/New_York") as page:
        yield page


@pytest.fixture
def store(stack, opensearch_url):
    """Put results straight into the archive of `rts up`."""
    archive = Archive(connect(opensearch_url))
    archive.create()

    def store(*results):
        assert archive.keep([Delivery(1, time.time(), result) for result in results]) == []
        archive.refresh()

    return store
