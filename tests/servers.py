"""Real servers for tests: containers where a Docker engine answers, otherwise the conda-forge builds."""

import contextlib
import functools
import os
import secrets
import shutil
import subprocess
import tempfile
import time
import urllib.request
from pathlib import Path

import redis

from rts_services.stack import opensearch, servers

REDIS_IMAGE = "redis:8.2.1"
OPENSEARCH_IMAGE = "opensearchproject/opensearch:3.5.0"


def wait_for(condition, seconds=120, what="a condition"):
    """Poll until `condition()` is true, and return what it gave."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(0.05)
    return value


@functools.cache
def has_docker():
    import docker

    try:
        return docker.from_env(timeout=5).ping()
    except Exception:
        return False


def answers(url):
    try:
        if url.startswith("redis"):
            with redis.Redis.from_url(url, retry=None) as client:
                return client.ping()
        with urllib.request.urlopen(f"{url}/_cluster/health?wait_for_status=yellow", timeout=5):
            return True
    except (OSError, redis.RedisError):
        return False


class Local:
    """A conda-forge server in a scratch folder. `describe(folder)` says how to run it."""

    def __init__(self, describe):
        self._describe = describe

    def __enter__(self):
        self._scratch = Path(tempfile.mkdtemp(prefix="rts-test-"))
        self._scratch.chmod(0o711)
        self.process = None
        try:
            self._server = self._describe(self._scratch / "server")
            self.url = self._server.url
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def start(self):
        server, log = self._server, self._scratch / "log"
        with log.open("wb") as output:
            self.process = subprocess.Popen(
                server.command,
                env=os.environ | server.environment,
                cwd="/",
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        wait_for(lambda: self.process.poll() is not None or answers(self.url), 400, server.command[0])
        assert self.process.poll() is None, log.read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __exit__(self, *_):
        if self.process:
            self.kill()
        shutil.rmtree((self._scratch / "server").resolve(), ignore_errors=True)
        shutil.rmtree(self._scratch)


def local_opensearch(heap_mb=768):
    """It has no password, so that a test can put a proxy of its own in front."""

    def describe(folder):
        server = opensearch.server(folder, servers.free_port(), None, heap_mb=heap_mb)
        server.command.append("-Enode.attr.zone=a")  # For the tests that balance between zones.
        return server

    return Local(describe)


@contextlib.contextmanager
def redis_server():
    """Yields the URL of a new, empty Redis."""
    if has_docker():
        from testcontainers.community.redis import RedisContainer

        with RedisContainer(REDIS_IMAGE) as container:
            yield f"redis://{container.get_container_host_ip()}:{container.get_exposed_port(6379)}/0"
    else:
        port, password = servers.free_port(), secrets.token_hex(8)
        with Local(lambda folder: servers.redis(folder, port, password, durable=False)) as server:
            yield server.url


@contextlib.contextmanager
def opensearch_server():
    """Yields the URL of a new, empty OpenSearch."""
    if has_docker():
        from testcontainers.community.opensearch import OpenSearchContainer

        with OpenSearchContainer(OPENSEARCH_IMAGE).with_env("node.attr.zone", "a") as container:
            config = container.get_config()
            yield f"http://{config['host']}:{config['port']}"
    else:
        with local_opensearch() as server:
            yield server.url
