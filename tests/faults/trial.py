"""A running stack under a steady flow of documents, with a ledger of all of them."""

import contextlib
import itertools
import json
import os
import random
import subprocess
import sys
import threading
import time
from pathlib import Path

import kombu
import redis
import tenacity
from kombu.exceptions import OperationalError

from rts.bus.connection import retrying
from rts.errors import UnavailableError
from rts.indexing.casebase import CaseBase
from tests import posts
from tests.faults.ledger import Ledger
from tests.faults.proxy import Proxy
from tests.servers import wait_for
from tests.stack import Stack

PATIENCE = 600


class Trial:
    """`opensearch` is a URL, or a tests.servers.Local, which a fault may kill."""

    def __init__(self, home, opensearch, *, seed, outage_seconds, **settings):
        self.home, self.opensearch, self.outage_seconds = Path(home), opensearch, outage_seconds
        self.random = random.Random(seed)
        self._settings = settings
        self._numbers = itertools.count()
        self._feeders = []

    def __enter__(self):
        with contextlib.ExitStack() as opened:
            self.proxy = opened.enter_context(Proxy(getattr(self.opensearch, "url", self.opensearch)))
            path = [str(Path(__file__).with_name("inject")), str(Path(__file__).parents[2])]
            env = {"PYTHONPATH": os.pathsep.join([*path, *filter(None, [os.getenv("PYTHONPATH")])])}
            self.stack = Stack(self.home, env=env, opensearch_url=self.proxy.url, **self._settings)
            opened.enter_context(self.stack)
            self.publisher = opened.enter_context(self.stack.publisher(timeout=PATIENCE))
            self.redis = redis.Redis.from_url(self.stack.settings.redis_url, retry=None)
            self.broker = redis.Redis.from_url(self.stack.settings.broker_url, retry=None)
            self.log = self.home / "ledger.jsonl"
            self.ledger = Ledger(self.log)
            self.note_version()
            self.start_reader()
            opened.callback(lambda: (self.reader.kill(), self.reader.wait()))
            self.inject(lambda _: None, 0)  # Each worker loads the version.
            self._opened = opened.pop_all()
        return self

    def __exit__(self, *_):
        self._opened.close()

    def start_reader(self):
        command = [sys.executable, "-m", "tests.faults.reader", self.log]
        self.reader = subprocess.Popen(command, env=self.stack.env)

    def note_version(self):
        version = CaseBase(self.home).current()
        self.ledger.versions[version.id] = version
        return version.id

    def document(self, **fields):
        """A new valid document, which the caller must get accepted."""
        number = next(self._numbers)
        self.ledger.valid[number] = document = posts.mixed_document(number, **fields)
        return document

    def mark(self):
        """A new mark for a poison entry to carry."""
        mark = f"poison-{len(self.ledger.poison)}!"
        self.ledger.poison.append(mark.encode())
        return mark

    def feed(self, count):
        """Publish in the background, over about two seconds, by all three ways in."""
        documents = [self.document() for _ in range(count)]

        def send():
            for part in range(10):
                some = documents[part::10]
                way = {3: self._push, 6: self._produce}.get(part, self.publisher.publish_many)
                if some:
                    retried(way, some)
                time.sleep(0.2)

        self._feeders.append(threading.Thread(target=send, daemon=True))
        self._feeders[-1].start()

    def _push(self, documents):
        self.redis.rpush("spider:items", *map(json.dumps, documents))

    def _produce(self, documents):
        with kombu.Connection(
            self.stack.settings.redis_url, transport_options={"max_retries": 0}
        ) as connection:
            producer = connection.Producer()
            for document in documents:
                serializer = ("json", "msgpack")[document["id"] // 10 % 2]
                producer.publish(document, routing_key="rts.documents", serializer=serializer)

    def inject(self, fault, documents):
        """Apply a fault amid documents. Returns the seconds from its end until a newer one is delivered."""
        self.feed(documents)
        time.sleep(self.random.uniform(0.05, 0.8))
        fault(self)
        ended = time.monotonic()
        probe = self.publisher.publish(self.document())
        wait_for(
            lambda: probe in self.ledger.catch_up() or self._drained(), PATIENCE, "results to flow again"
        )
        return time.monotonic() - ended

    def _drained(self):
        status = retried(self.stack.status)
        in_lists = retried(lambda: self.redis.exists("spider:items", "flood:items", "rts.documents"))
        return not (in_lists or retried(self.stack.status).backlog or status.backlog) and not any(
            subscription.lag for subscription in status.subscriptions
        )

    def settle(self):
        """Wait for the queue to empty, and return the ledger's discrepancies."""
        for feeder in self._feeders:
            feeder.join()
        wait_for(
            lambda: self.stack.status().subscriptions and self._drained(), PATIENCE, "the queue to drain"
        )
        return self.ledger.discrepancies(self.stack)


def retried(call, *arguments):
    """As a careful crawler would: try again until Redis has taken it."""
    outage = tenacity.retry_if_exception_type((redis.RedisError, OperationalError, UnavailableError))
    return retrying(PATIENCE).copy(retry=outage)(call, *arguments)
