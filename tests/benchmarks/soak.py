"""`make soak`: a million documents through `rts up` with its default settings. Memory must stay flat.

Redis rightly grows until results fill their share and the repeat window is full. So each role's peak in the
last quarter of the run is held against its peak in the first half.
"""

import argparse
import contextlib
import sys
import tempfile
import threading
import time

import psutil

from tests import posts
from tests.stack import Stack

# The publisher stays this far ahead of the subscriber: enough for full batches, and a steady state.
AHEAD = 20_000
GROWTH, SLACK_MB = 1.10, 10


def document(number):
    """Enough of them need the encoder to show a leak in it, and not so many that the run takes hours."""
    return posts.mixed_document(number) if number // 1000 % 10 == 0 else posts.document(number)


def megabytes(stack):
    """The largest process of each role, since the number of workers varies."""
    sizes = {"redis data": stack.status().memory.used / 2**20}
    for role, processes in (stack.processes() | {"up": [psutil.Process(stack.process.pid)]}).items():
        for process in processes:
            with contextlib.suppress(psutil.NoSuchProcess):
                sizes[role] = max(sizes.get(role, 0), process.memory_info().rss / 2**20)
    return sizes


def soak(stack, total):
    counts, received, samples = bytearray(total), 0, []

    def publish():
        with stack.publisher(timeout=600) as publisher:
            for first in range(0, total, 1000):
                while first > received + AHEAD:
                    time.sleep(0.05)
                publisher.publish_many(list(map(document, range(first, min(first + 1000, total)))))

    with stack.subscriber(name="soak") as subscriber:
        threading.Thread(target=publish, daemon=True).start()
        while received < total and (deliveries := subscriber.read(300)):
            for delivery in deliveries:
                counts[delivery.result.id] += 1
            subscriber.ack(deliveries)
            received += len(deliveries)
            if received >= (len(samples) + 1) * total / 100:
                samples.append(megabytes(stack))
                if len(samples) % 5 == 0:
                    sizes = ", ".join(f"{role} {size:.0f}" for role, size in sorted(samples[-1].items()))
                    print(f"{received:>9,}  {sizes}", file=sys.stderr)
    return counts.count(1), samples


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=1_000_000)
    total = parser.parse_args().documents
    with tempfile.TemporaryDirectory(prefix="rts-soak-") as home, Stack(home) as stack:
        once, samples = soak(stack, total)
        totals = stack.status().totals
    print(f"{once:,} of {total:,} documents got exactly one result; {totals}")
    print(f"\n{'peak MB':<15}{'first half':>12}{'last quarter':>14}")
    grown = []
    for role in sorted(samples[-1]):
        early, late = (
            max(sample.get(role, 0) for sample in part)
            for part in (samples[: len(samples) // 2], samples[-(len(samples) // 4) :])
        )
        grown += [role] * (late > early * GROWTH + SLACK_MB)
        print(f"{role:<15}{early:>12.0f}{late:>14.0f}")
    print(f"\nMemory grew in: {', '.join(grown)}" if grown else "\nMemory stayed flat.")
    return int(bool(grown) or once != total)


if __name__ == "__main__":
    sys.exit(main())
