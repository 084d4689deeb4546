"""What reading and printing cost a row, beside VADER scoring the same rows in the same run.

    python -m tests.benchmarks.readers [--rows N]

The rows are generated, 90 words each. Times are CPU time, the best of five passes.
"""

import argparse
import collections
import contextlib
import csv
import gzip
import json
import os
import random
import tempfile
import time
from pathlib import Path

from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from rts import Classifier
from rts.readers import read_documents
from rts_services.cli.output import Printer

WORDS = (
    "the kettle was good but its lid is not, and we would never buy one again. I love how it looks "
    "on a shelf; my sister thinks that this model seems cheap, slow or simply too small for her family"
)


def cost(work, rows):
    """Microseconds a row."""
    times = []
    for _ in range(5):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times) / rows * 1e6


def write_files(folder, rows):
    lines = "".join(json.dumps(row) + "\n" for row in rows)
    (folder / "rows.jsonl").write_text(lines)
    (folder / "rows.jsonl.gz").write_bytes(gzip.compress(lines.encode()))
    (folder / "rows.json").write_text(json.dumps(rows))
    (folder / "rows.txt").write_text("\n".join(row["text"] for row in rows))
    with (folder / "rows.csv").open("w", newline="") as file:
        csv.writer(file).writerows([rows[0].keys(), *(row.values() for row in rows)])


def measure(count):
    choose = random.Random(0).choices
    rows = [{"id": n, "text": " ".join(choose(WORDS.split(), k=90)), "stars": 3} for n in range(count)]
    sample = [row["text"] for row in rows[:512]]
    vader = SentimentIntensityAnalyzer().polarity_scores
    costs = {"VADER, scoring only": cost(lambda: list(map(vader, sample)), len(sample))}
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder), rows)
        for path in sorted(Path(folder).iterdir()):
            costs[f"read {path.name}"] = cost(lambda p=path: collections.deque(read_documents(p), 0), count)
        results = list(Classifier(home=Path(folder, "home")).score_many(sample))
    with Path(os.devnull).open("w") as sink, contextlib.redirect_stdout(sink):
        for format in ("jsonl", "csv", "table"):
            costs[f"print {format}"] = cost(lambda f=format: Printer(f).write(results), len(results))
    return costs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=20_000)
    costs = measure(parser.parse_args().rows)
    print(f"{'step':<22}{'µs a row':>10}{'of VADER':>10}")
    for step, spent in costs.items():
        print(f"{step:<22}{spent:>10.1f}{spent / costs['VADER, scoring only']:>10.1%}")


if __name__ == "__main__":
    main()
