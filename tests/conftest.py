"""Fixtures that every suite shares. Each server starts on first use and lasts for the session."""

import contextlib
import os

# As the `rts` command does. It only counts before NumPy is imported.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest

from rts.errors import UnavailableError
from tests import servers
from tests.stack import Stack


@pytest.fixture(scope="session", autouse=True)
def _own_home(tmp_path_factory):
    """No test reaches the developer's own data or servers."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("RTS_")]:
            patch.delenv(name)
        patch.setenv("RTS_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@contextlib.contextmanager
def _required(server):
    """A server that cannot be downloaded skips its tests, except in CI."""
    with contextlib.ExitStack() as running:
        try:
            url = running.enter_context(server)
        except UnavailableError as error:
            (pytest.fail if os.getenv("CI") else pytest.skip)(str(error))
        yield url


@pytest.fixture(scope="session")
def redis_url():
    """A Redis with no workers behind it."""
    with _required(servers.redis_server()) as url:
        yield url


@pytest.fixture(scope="session")
def opensearch_url():
    with _required(servers.opensearch_server()) as url:
        yield url


@pytest.fixture(scope="session")
def stack(tmp_path_factory, opensearch_url):
    """One `rts up` for all tests, with the archiver and gateway. Give each test a channel of its own."""
    with Stack(tmp_path_factory.mktemp("stack"), options=(), opensearch_url=opensearch_url) as running:
        yield running
