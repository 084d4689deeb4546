"""What the queue's benchmarks share: passing documents through a stack, and counting its CPU time."""

import contextlib
import statistics
import threading
import time
from collections import Counter

import psutil

from tests import posts


def cpu_by_role(processes):
    """Seconds so far, with those of children that have ended."""
    seconds = Counter({"publisher and subscriber": time.process_time()})
    for role, some in processes.items():
        for process in some:
            with contextlib.suppress(psutil.NoSuchProcess):
                seconds[role] += sum(process.cpu_times()[:4])
    return seconds


def pass_through(stack, subscriber, documents):
    """Publish them all, and return once the subscriber has a result for each."""
    with stack.publisher(timeout=600) as publisher:
        sending = threading.Thread(target=publisher.publish_many, args=(documents,))
        sending.start()
        wanted = {document["id"] for document in documents}
        while wanted:
            deliveries = subscriber.read(300)
            assert deliveries, f"{len(wanted)} results never came"
            subscriber.ack(deliveries)
            wanted.difference_update(delivery.result.id for delivery in deliveries)
        sending.join()


def idle_latency(stack, subscriber, count, **fields):
    """The median and 99th percentile, in milliseconds, of one document at a time after a lull."""
    times = []
    with stack.publisher() as publisher:
        for number in range(count):
            time.sleep(0.03 + number % 7 / 100)
            document = posts.document(-1 - number, **fields)
            started = time.perf_counter()
            publisher.publish(document)
            deliveries = subscriber.read(60)
            times.append(1000 * (time.perf_counter() - started))
            assert [delivery.result.id for delivery in deliveries] == [document["id"]]
            subscriber.ack(deliveries)
    return statistics.median(times), statistics.quantiles(times, n=100, method="inclusive")[98]
