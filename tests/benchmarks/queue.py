"""Publish to subscribe beside its baselines: `python -m tests.benchmarks.queue TEXTS.jsonl`.

Uses the case base in RTS_HOME, on servers of its own. CPU time counts every process: both Redis servers,
OpenSearch, the supervisor, the services, the publisher and the subscriber. Timed texts are distinct,
and in the profile `fast` where a row names no other.
"""

import argparse
import contextlib
import html
import itertools
import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import psutil

from rts import Classifier
from rts.archive.positions import Positions
from rts.archive.store import Archive
from rts.bus.registry import STAGES
from rts.casebase.opensearch import connect
from rts.records import Document
from rts.settings import Settings
from tests.benchmarks import plain_celery
from tests.benchmarks.flow import cpu_by_role, idle_latency, pass_through
from tests.stack import Stack


class Cost(NamedTuple):
    documents: int
    seconds: float
    cpu: Counter

    @property
    def cpu_ms(self):
        return 1000 * self.cpu.total() / self.documents

    def row(self, name):
        return f"{name:<44}{self.documents:>10,}{self.documents / self.seconds:>10,.1f}{self.cpu_ms:>10.2f}"


def cost_of(work, documents, processes):
    before, started = cpu_by_role(processes()), time.perf_counter()
    work(documents)
    seconds = time.perf_counter() - started
    return Cost(len(documents), seconds, cpu_by_role(processes()) - before)


def baseline(stack, send, queues, concurrency, documents):
    """The first tenth of the documents warm the workers up."""
    command = [
        sys.executable,
        "-m",
        "celery",
        "-q",
        "-A",
        plain_celery.__name__,
        "worker",
        "-c",
        str(concurrency),
    ]
    command += ["--without-mingle", "--without-gossip", "--without-heartbeat"]
    env = stack.env | stack.settings.to_env() | {"PYTHONWARNINGS": "ignore"}
    plain_celery.app.conf.broker_url = stack.settings.broker_url
    servers = {role: some for role, some in stack.processes().items() if role in ("broker", "opensearch")}

    def work(some):
        for document in some:
            send(document)
        plain_celery.collect(len(some))

    with contextlib.ExitStack() as running:
        workers = [
            running.enter_context(
                psutil.Popen([*command, "-Q", q, "-n", q], env=env, stdout=subprocess.DEVNULL)
            )
            for q in queues
        ]
        for worker in workers:
            running.callback(worker.terminate)
        work(documents[: len(documents) // 10])
        family = [process for worker in workers for process in (worker, *worker.children())]
        return cost_of(work, documents[len(documents) // 10 :], lambda: servers | {"workers": family})


def subscription_cost(stack, *arguments, **options):
    """Results matched, and microseconds of CPU in Redis and the subscriber for each one retained."""
    redis, matched = {"redis": stack.processes()["redis"]}, 0
    before = cpu_by_role(redis)
    with stack.subscriber(*arguments, **options) as subscriber:
        while deliveries := subscriber.read(0):
            matched += len(deliveries)
            subscriber.ack(deliveries)
    return matched, 1e6 * (cpu_by_role(redis) - before).total() / stack.status().retained


def archiving(stack, count):
    """What the archiver and OpenSearch spend on a result and its position, after as many to warm up."""
    client = connect(stack.settings.opensearch_url)
    archive = Archive(client)
    positions = Positions(archive)
    archive.create()
    positions.create()
    with stack.subscriber(prefetch=1_000) as source:

        def keep(numbers):
            left = len(numbers)
            while left:
                deliveries = source.read(5, min(left, 1_000))
                assert deliveries and not archive.keep(deliveries)
                positions.record("bench", deliveries)
                left -= len(deliveries)
            client.indices.flush(index="rts-archive-*")

        keep(range(count))
        cost = cost_of(keep, range(count), lambda: {"opensearch": stack.processes()["opensearch"]})
    client.indices.refresh(index="rts-archive-*")
    stats = client.indices.stats(index="rts-archive-*")["_all"]["primaries"]
    return cost, stats["store"]["size_in_bytes"] / archive.summary().documents


def report(stack, texts, count):
    numbers = itertools.count()
    warm_up, timed = texts[:-count], texts[-count:]

    def documents(some, key="text", **fields):
        return [{"id": next(numbers), key: text, "profile": "fast", **fields} for text in some]

    def through(some):
        def processes():
            return stack.processes() | {"up": [psutil.Process(stack.process.pid)]}

        return cost_of(lambda these: pass_through(stack, subscriber, these), some, processes)

    def loads():
        time.sleep(2)  # The dispatcher reports each second.
        return stack.status().stages

    subscriber = stack.subscriber(name="bench")
    through(documents(warm_up))
    earlier, ours, later = loads(), through(documents(timed)), loads()
    version = stack.status().model
    few = documents(timed[: max(count // 20, 20)])
    chain = baseline(stack, lambda d: plain_celery.send_chain(d, version), plain_celery.STEPS, 1, few)
    vader = baseline(stack, plain_celery.send_vader, ["vader"], 2, documents(timed[: count // 4]))

    words = sum(len(text.split()) for text in timed) / count
    print(f"Version {version}; texts of {words:.0f} words on average; {len(warm_up):,} more to warm up\n")
    print(f"{'':<44}{'documents':>10}{'a second':>10}{'CPU ms':>10}   RTS is faster by (CPU, clock)")
    print(ours.row("RTS `fast`, publish to subscribe"))
    for name, cost in (("one chain and one search a document", chain), ("one VADER task a document", vader)):
        clock = cost.seconds / cost.documents / (ours.seconds / count)
        print(f"{cost.row(name)}   {cost.cpu_ms / ours.cpu_ms:.1f}, {clock:.1f}")

    print(f"\n{'':<28}{'CPU ms a document':>18}{'bytes a document':>18}{'bytes a message':>17}")
    for role, seconds in ours.cpu.most_common():
        line = f"{role:<28}{1000 * seconds / count:>18.3f}"
        if role in STAGES:
            size = later[role].bytes_in - earlier[role].bytes_in
            line += f"{size / count:>18,.0f}{size / (later[role].batches - earlier[role].batches):>17,.0f}"
        print(line)

    print(f"\n{'subscription':<44}{'matched':>10}{'CPU us a retained result':>26}")
    for name, pattern, options in (
        ("everything, named", "#", {"name": "all"}),
        ("one label and domain, named", "*.negative.cars", {"name": "narrow"}),
        ("one label and domain, unnamed", "*.negative.cars", {}),
        ("intensity from 0.99, unnamed", "#", {"min_intensity": 0.99}),
    ):
        print("{:<44}{:>10,}{:>26.1f}".format(name, *subscription_cost(stack, pattern, **options)))
    for name in ("all", "narrow"):
        stack.rts("subscriptions", "delete", name)

    status = stack.status()
    cost, size = archiving(stack, count)
    print(f"\n{cost.row('archiving')}")
    print(
        f"Bytes a result: {status.memory.results / status.retained:,.0f} in Redis, {size:,.0f} in the archive"
    )

    median, tail = idle_latency(stack, subscriber, min(300, count // 10))
    print(f"\nIdle latency: median {median:.0f} ms, 99th percentile {tail:.0f} ms\n")

    some = timed[: count // 10]
    pages = [
        f"<html><body><nav>Home</nav><article><p>{html.escape(text)}</p></article></body></html>"
        for text in some
    ]
    long = " ".join(texts)
    long *= 5_500_000 // len(long) + 1
    through(documents(pages[:1], "html", profile="rts", targets=["the"]))  # Loads the extractor and encoder.
    for name, these in (
        ("the paper profile", documents(some, profile="paper")),
        ("three targets", documents(some, targets=["battery", "service|staff", "price"])),
        ("HTML pages", documents(pages[: len(pages) // 4], "html")),
        ("500 KB of text", documents(long[n * 9_999 :][:500_000] for n in range(20))),
        ("5 MB of text", documents(long[n * 9_999 :][:5_000_000] for n in range(5))),
    ):
        print(through(these).row(name))

    classifier = Classifier(home=stack.home)
    classifier.score(Document(text=warm_up[0], targets=("the",)))
    these, before = documents(some, profile="rts"), stack.status()
    queued, after = through(these), stack.status()
    embedded = cost_of(lambda these: list(classifier.score_many(these)), these, dict)
    print(f"\n{queued.row('the profile `rts`, publish to subscribe')}")
    print(embedded.row("the same texts, embedded"))
    size = (after.memory.results - before.memory.results) / (after.retained - before.retained)
    print(f"Bytes a result of `rts`: {size:,.0f} in Redis")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", type=Path, help='JSON Lines, each with a "text"')
    parser.add_argument(
        "--documents", type=int, default=30_000, help="to time; as many again warm the JVM up"
    )
    options = parser.parse_args()
    with options.texts.open(encoding="utf-8") as lines:
        texts = list(dict.fromkeys(json.loads(line)["text"] for line in lines))[: 2 * options.documents]
    if len(texts) < 400:
        parser.error("the file must hold at least 400 distinct texts")
    with tempfile.TemporaryDirectory(prefix="rts-bench-") as home:
        for name in ("casebase", "cases.jsonl"):
            if (source := Settings.from_env().home / name).exists():
                Path(home, name).symlink_to(source)
        # A fixed number of workers, so that no process starts or ends while CPU time is being counted.
        with Stack(home, max_retrievers=1, max_workers=1) as stack:
            report(stack, texts, len(texts) // 2)


if __name__ == "__main__":
    main()
