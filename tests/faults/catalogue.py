"""The faults. Each takes a Trial, and returns when the fault has ended."""

import contextlib
import functools
import json
import signal
import time
from pathlib import Path

import psutil
import redis

from rts import stages
from rts.bus import dead
from rts.bus.broker import queue_of
from rts.bus.registry import ROLES, STAGES
from rts.indexing.casebase import CaseBase
from rts.records import Review
from tests import posts
from tests.faults.trial import PATIENCE, retried
from tests.servers import answers, wait_for

JUNK = (
    b"",
    b"junk",
    b"\xff\xfe",
    b"[]",
    b"{}",
    b"null",
    b'{"properties":{}}',
    b'{"body":"x","properties":1}',
)


def _worker(trial, role, child=False):
    def find():
        with contextlib.suppress(psutil.NoSuchProcess):
            workers = retried(trial.stack.workers, role)
            return [c for worker in workers for c in worker.children()] if child else workers

    return trial.random.choice(wait_for(find, PATIENCE, role))


def _signal(process, number):
    with contextlib.suppress(psutil.NoSuchProcess):
        process.send_signal(number)


def stop_service(role, number, trial):
    _signal(_worker(trial, role), number)


def stop_child(number, trial):
    _signal(_worker(trial, trial.random.choice(STAGES), child=True), number)


def hang_worker(trial):
    """Never resumed: the stack has to notice."""
    _signal(_worker(trial, trial.random.choice(ROLES)), signal.SIGSTOP)


def hang_child(trial):
    _signal(_worker(trial, trial.random.choice(STAGES), child=True), signal.SIGSTOP)


def pause_worker(trial):
    """It comes back holding work that has since been given to another."""
    process = _worker(trial, trial.random.choice(ROLES))
    _signal(process, signal.SIGSTOP)
    time.sleep(6)
    _signal(process, signal.SIGCONT)


def die_in_commit(trial):
    (flag := trial.home / "die-in-commit").touch()
    trial.feed(10)
    wait_for(lambda: not flag.exists(), PATIENCE, "a commit")


def kill_redis(role, trial):
    process = wait_for(lambda: trial.stack.processes().get(role), PATIENCE, role)[0]
    process.kill()
    process.wait()
    wait_for(lambda: answers(trial.stack.settings.url(role)), PATIENCE, role)


def spoil_searches(mode, trial, seconds=3):
    before, trial.proxy.mode = trial.proxy.spoiled, mode
    trial.feed(10)
    wait_for(lambda: trial.proxy.spoiled > before, PATIENCE, "a search")
    time.sleep(min(seconds, trial.outage_seconds))
    trial.proxy.mode = None


def kill_opensearch(trial):
    trial.opensearch.kill()
    time.sleep(trial.outage_seconds)
    trial.opensearch.start()


def no_retrievers(trial):
    trial.stack.rts("scale", "retriever", 0)
    trial.feed(10)
    time.sleep(trial.outage_seconds / 6)
    assert any("No retriever" in holdup for holdup in trial.stack.status().holdups)
    trial.stack.rts("scale", "retriever", "auto")


def delete_queues(trial):
    for _ in range(10):
        retried(trial.broker.delete, *map(queue_of, STAGES))
        time.sleep(0.05)


def flush_broker(trial):
    retried(trial.broker.flushdb)


def junk_in_queues(trial):
    for stage in STAGES:
        retried(trial.broker.lpush, queue_of(stage), *JUNK)
    retried(trial.broker.set, queue_of(trial.random.choice(STAGES)), "not even a list")


def fill_redis(trial):
    """The crawler pushes until Redis refuses it."""
    for _ in range(100_000):
        documents = [trial.document(meta={"padding": "x" * 50_000}) for _ in range(100)]
        try:
            trial.redis.rpush("flood:items", *map(json.dumps, documents))
        except redis.OutOfMemoryError:
            for document in documents:
                del trial.ledger.valid[document["id"]]
            return
    raise AssertionError("Redis never filled")


def double_up(trial):
    """Two dispatchers and two scorers, until this fault is next drawn."""
    count = 1 if retried(trial.stack.status).workers["scorer"] > 1 else 2
    for role in ("dispatcher", "scorer"):
        trial.stack.rts("scale", role, count)


def kill_subscriber(trial):
    trial.ledger.killed_readers.add(trial.reader.pid)
    Path(f"{trial.log}.die").touch()
    trial.feed(10)
    trial.reader.wait(PATIENCE)
    trial.start_reader()


def poison(kind, trial):
    """One poison document among valid ones, which share its batch."""
    mark = trial.mark()
    poisoned = {
        "id": mark,
        "text": posts.post(0),
        "meta": {"poison": kind, "at": trial.random.choice(stages.__all__)},
    }
    trial.publisher.publish_many([trial.document(), poisoned, trial.document()])

    def dead_lettered():
        return any(mark.encode() in letter.body for letter in dead.letters(trial.stack.bus))

    wait_for(lambda: retried(dead_lettered), PATIENCE, "a dead letter")


def malformed(trial):
    items = [trial.mark(), json.dumps({"price": trial.mark()}), b"\xff" + trial.mark().encode()]
    retried(trial.redis.rpush, "spider:items", *items)
    retried(trial.redis.lpush, "rts.documents", trial.mark())


def switch_case_base(trial):
    numbers = [trial.random.randrange(10**9) for _ in range(10)]
    labels = ("positive", "negative")
    reviews = [Review(id=str(n), text=posts.post(n, 3), label=labels[n % 2], domain="own") for n in numbers]
    CaseBase(trial.home).add(reviews)
    version = trial.note_version()
    trial.feed(200)
    wait_for(lambda: retried(trial.stack.status).model == version, PATIENCE, "the new version")


_partial = functools.partial
QUICK = {
    **{f"kill -9 {role}": _partial(stop_service, role, signal.SIGKILL) for role in ROLES},
    **{f"SIGTERM {role}": _partial(stop_service, role, signal.SIGTERM) for role in ROLES},
    "kill -9 a pool child": _partial(stop_child, signal.SIGKILL),
    "SIGTERM a pool child": _partial(stop_child, signal.SIGTERM),
    "a scorer dies in its commit": die_in_commit,
    "kill -9 Redis": _partial(kill_redis, "redis"),
    "kill -9 the broker": _partial(kill_redis, "broker"),
    "OpenSearch drops connections": _partial(spoil_searches, "down"),
    "OpenSearch answers 429": _partial(spoil_searches, "429"),
    "OpenSearch fails single items": _partial(spoil_searches, "items"),
    "the Celery queues deleted": delete_queues,
    "the broker flushed": flush_broker,
    "junk in the Celery queues": junk_in_queues,
    "two dispatchers and two scorers": double_up,
    "the subscriber killed before it acknowledges": kill_subscriber,
    "malformed entries": malformed,
    "the case base switched": switch_case_base,
    "a document that raises": _partial(poison, "raise"),
    "a document that kills its worker": _partial(poison, "kill"),
    "a worker paused": pause_worker,
    "a hung worker": hang_worker,
    "a hung pool child": hang_child,
    "no retrievers": no_retrievers,
}
# Drawn once a run.
SLOW = {
    "OpenSearch killed and down for a minute": kill_opensearch,
    "OpenSearch stalls": _partial(spoil_searches, "stall", seconds=25),
    "a crawler's list fills Redis": fill_redis,
    "a document that hangs its worker": _partial(poison, "hang"),
}
FAULTS = QUICK | SLOW
