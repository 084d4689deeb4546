"""`make spike`: a tenfold burst in the default profile, whose encoder makes the scorer the bottleneck.

The burst is at twice the rate that this machine can score, so it builds a backlog on any machine.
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

from rts.settings import Settings
from tests import posts
from tests.benchmarks.flow import cpu_by_role, idle_latency, pass_through
from tests.stack import Stack

MOST_SCORERS = max(Settings().max_workers, 2)
BURST_FROM, BURST_TO, END = 10, 30, 180  # It ends sooner once the scorers are back to one.
TICK = 0.1

numbers = itertools.count()


def documents(count, **fields):
    return [posts.document(next(numbers), profile="rts", **fields) for _ in range(count)]


def drain(stack, subscriber, scorers):
    """Documents a second, and the scorers' CPU seconds."""
    stack.rts("scale", "scorer", scorers)
    pass_through(stack, subscriber, documents(256 * scorers))
    backlog, processes = documents(1_000 * MOST_SCORERS), stack.processes()
    started, before = time.perf_counter(), cpu_by_role(processes)
    pass_through(stack, subscriber, backlog)
    seconds, cpu = time.perf_counter() - started, cpu_by_role(processes) - before
    each, share = 1000 * cpu.total() / len(backlog), cpu["scorer"] / cpu.total()
    memory = max(process.memory_info().rss for process in processes["scorer"]) / 2**20
    print(
        f"Scorers: {scorers}; {len(backlog) / seconds:,.0f} documents a second at {each:.1f} ms of CPU each, "
        f"{share:.0%} of it in the scorers, of which the largest process has {memory:,.0f} MB",
        flush=True,
    )
    return len(backlog) / seconds, cpu["scorer"]


def burst(stack, subscriber, calm_rate):
    """Returns samples of (time, backlog, scorers, asked for), latencies by time, and results by id."""
    samples, latencies, counts, start = [], [], Counter(), time.monotonic()
    asked, settled = stack.output.count("Scaling scorer"), threading.Event()

    def clock():
        return time.monotonic() - start

    def publish():
        with stack.publisher() as publisher:
            due = 0
            for tick in range(round(END / TICK)):
                if settled.wait(max(0, tick * TICK - clock())):
                    break
                due += TICK * calm_rate * (10 if BURST_FROM <= tick * TICK < BURST_TO else 1)
                some = documents(round(due) - len(counts), meta={"sent": clock()})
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
                (
                    clock(),
                    status.backlog,
                    status.workers["scorer"],
                    stack.output.count("Scaling scorer") > asked,
                )
            )
            if all(at > BURST_TO and count == 1 for at, _, count, _ in samples[-25:]):
                settled.set()
            if done and not status.backlog and not status.subscriptions[0].lag:
                return samples, latencies, counts


def plot(samples, latencies, calm_rate, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 6), layout="constrained")
    backlog, workers, latency = axes = figure.subplots(3, sharex=True)
    times, backlogs, scorers, _ = zip(*samples, strict=True)
    backlog.plot(times, backlogs)
    workers.step(times, scorers, where="post")
    workers.set_yticks(range(max(scorers) + 1))
    latency.plot(*zip(*latencies, strict=True), ".", markersize=1)
    for axis, label in zip(axes, ("backlog (documents)", "scorers", "latency (s)"), strict=True):
        axis.axvspan(BURST_FROM, BURST_TO, color="0.92")
        axis.set(ylabel=label, ylim=(0, None))
        axis.spines[["top", "right"]].set_visible(False)
    backlog.set_title(f"{calm_rate} documents a second, and {10 * calm_rate} while shaded", loc="left")
    latency.set_xlabel("seconds")
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=100)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plot", type=Path, default=Path("build/spike.png"))
    path = parser.parse_args().plot
    with (
        tempfile.TemporaryDirectory(prefix="rts-spike-") as home,
        Stack(home, max_workers=MOST_SCORERS) as stack,
        stack.subscriber(name="spike") as subscriber,
    ):
        # OpenSearch's JVM is slow at first. Documents in `fast` warm it up sooner.
        pass_through(stack, subscriber, [posts.document(next(numbers)) for _ in range(10_000)])
        (most_rate, most_cpu), (one_rate, one_cpu) = (drain(stack, subscriber, n) for n in (MOST_SCORERS, 1))
        median, tail = idle_latency(stack, subscriber, 300, profile="rts")
        stack.rts("scale", "scorer", "auto")
        calm_rate = max(round(max(most_rate, one_rate) / 5), 1)
        samples, latencies, counts = burst(stack, subscriber, calm_rate)
    plot(samples, latencies, calm_rate, path)
    asked = min((at for at, _, _, scaling in samples if scaling), default=END) - BURST_FROM
    working = min((at for at, _, count, _ in samples if count > 1), default=END) - BURST_FROM
    most, last, once = max(sample[2] for sample in samples), samples[-1][2], list(counts.values()).count(1)
    waste = most_cpu / one_cpu
    checks = [
        (0 <= asked <= 5, f"scale-up starts {asked:.1f} s into the burst (5), and is up at {working:.1f} s"),
        (
            waste <= 1.15,
            f"{MOST_SCORERS} scorers take {waste:.2f} times the CPU that one does (1.15)",
        ),
        (last < most, f"scorers rise to {most} and fall to {last}"),
        (once == len(counts), f"{once:,} of {len(counts):,} documents get exactly one result"),
        (tail < 100, f"idle latency: median {median:.0f} ms, 99th percentile {tail:.0f} ms (100)"),
    ]
    for passed, text in checks:
        print(f"{'ok' if passed else 'MISSED':<8}{text}")
    seconds = [latency for _, latency in latencies]
    print(f"Burst latency: median {statistics.median(seconds):.2f} s, most {max(seconds):.1f} s; see {path}")
    return int(not all(passed for passed, _ in checks))


if __name__ == "__main__":
    sys.exit(main())
