"""`make spike`: a tenfold burst, with a delay in front of OpenSearch so that the cores are not the limit.

The documents are in the profile `fast`, and only the retrievers may scale.
"""

import argparse
import itertools
import statistics
import sys
import tempfile
import threading
import time
from collections import Counter
from pathlib import Path

from tests import posts, servers
from tests.benchmarks.flow import idle_latency, pass_through
from tests.faults.proxy import Proxy
from tests.stack import Stack

DELAY_SECONDS = 0.008  # a query, so one retriever manages about 120 documents a second
CALM_RATE = 40
BURST_FROM, BURST_TO, END = 10, 40, 110
TICK = 0.1

numbers = itertools.count()


def documents(count, **fields):
    return [posts.document(next(numbers), **fields) for _ in range(count)]


def drain_rate(stack, subscriber, retrievers):
    stack.rts("scale", "retriever", retrievers)
    pass_through(stack, subscriber, documents(256 * retrievers))
    backlog, started = documents(4096), time.perf_counter()
    pass_through(stack, subscriber, backlog)
    return len(backlog) / (time.perf_counter() - started)


def burst(stack, subscriber):
    """Returns samples of (time, backlog, retrievers, asked for), latencies by time, and results by id."""
    samples, latencies, counts, start = [], [], Counter(), time.monotonic()
    asked = stack.output.count("Scaling")

    def clock():
        return time.monotonic() - start

    def publish():
        with stack.publisher() as publisher:
            for tick in range(round(END / TICK)):
                time.sleep(max(0, tick * TICK - clock()))
                rate = CALM_RATE * (10 if BURST_FROM <= tick * TICK < BURST_TO else 1)
                some = documents(round(rate * TICK), meta={"sent": clock()})
                counts.update(dict.fromkeys((document["id"] for document in some), 0))
                publisher.publish_many(some)

    publishing = threading.Thread(target=publish)
    publishing.start()
    while True:
        deliveries = subscriber.read(TICK)
        subscriber.ack(deliveries)
        counts.update(delivery.result.id for delivery in deliveries)
        latencies += [(clock(), clock() - delivery.result.meta["sent"]) for delivery in deliveries]
        if not samples or clock() > samples[-1][0] + 2 * TICK:
            done, status = not publishing.is_alive(), stack.status()
            samples.append(
                (clock(), status.backlog, status.workers["retriever"], stack.output.count("Scaling") > asked)
            )
            if done and not status.backlog and not status.subscriptions[0].lag:
                return samples, latencies, counts


def plot(samples, latencies, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 6), layout="constrained")
    backlog, workers, latency = axes = figure.subplots(3, sharex=True)
    times, backlogs, retrievers, _ = zip(*samples, strict=True)
    backlog.plot(times, backlogs)
    workers.step(times, retrievers, where="post")
    workers.set_yticks(range(max(retrievers) + 1))
    latency.plot(*zip(*latencies, strict=True), ".", markersize=1)
    for axis, label in zip(axes, ("backlog (documents)", "retrievers", "latency (s)"), strict=True):
        axis.axvspan(BURST_FROM, BURST_TO, color="0.92")
        axis.set(ylabel=label, ylim=(0, None))
        axis.spines[["top", "right"]].set_visible(False)
    backlog.set_title(f"{CALM_RATE} documents a second, and {10 * CALM_RATE} while shaded", loc="left")
    latency.set_xlabel("seconds")
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=100)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plot", type=Path, default=Path("build/spike.png"))
    path = parser.parse_args().plot
    with (
        tempfile.TemporaryDirectory(prefix="rts-spike-") as home,
        servers.opensearch_server() as url,
        Proxy(url) as proxy,
        Stack(home, opensearch_url=proxy.url, max_workers=1) as stack,
        stack.subscriber(name="spike") as subscriber,
    ):
        stack.rts("scale", "retriever", 1)
        pass_through(stack, subscriber, documents(10_000))
        median, tail = idle_latency(stack, subscriber, 300)
        proxy.delay = DELAY_SECONDS
        four, one = (drain_rate(stack, subscriber, count) for count in (4, 1))
        stack.rts("scale", "retriever", "auto")
        samples, latencies, counts = burst(stack, subscriber)
    plot(samples, latencies, path)
    asked = min((at for at, _, _, scaling in samples if scaling), default=END) - BURST_FROM
    working = min((at for at, _, count, _ in samples if count > 1), default=END) - BURST_FROM
    most, once = max(sample[2] for sample in samples), list(counts.values()).count(1)
    checks = {
        f"scale-up starts {asked:.1f} s into the burst (5); a second retriever is up at {working:.1f} s": 0
        <= asked
        <= 5,
        f"4 retrievers drain {four:.0f} a second and 1 drains {one:.0f}: {four / one:.1f} times (3)": four
        >= 3 * one,
        f"retrievers rise to {most} and fall to {samples[-1][2]}": samples[-1][2] < most,
        f"{once:,} of {len(counts):,} documents get exactly one result": once == len(counts),
        f"idle latency: median {median:.0f} ms, 99th percentile {tail:.0f} ms (100)": tail < 100,
    }
    for text, passed in checks.items():
        print(f"{'ok' if passed else 'MISSED':<8}{text}")
    seconds = [latency for _, latency in latencies]
    print(f"Burst latency: median {statistics.median(seconds):.2f} s, most {max(seconds):.1f} s; see {path}")
    return int(not all(checks.values()))


if __name__ == "__main__":
    sys.exit(main())
