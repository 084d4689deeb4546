"""Accuracy against cost, for each profile and peer, on the same unseen texts. It needs the train extra.

    python -m tests.benchmarks.tradeoff FOLDER [--plot FILE]

FOLDER is that of the accuracy benchmark.
"""

import argparse
import time
from pathlib import Path
from statistics import fmean

from tests.benchmarks.accuracy import PROFILES, figures, sets, system

KINDS = {"reviews": "Reviews", "short": "Tweets, comments and sentences", "posts": "Whole posts"}
SYSTEMS = ("TextBlob", "VADER", "DistilBERT int8", *PROFILES)


def measure(name, named):
    """CPU milliseconds and wall milliseconds a text, and the mean sign accuracy of the sets."""
    judge, count = system(name), sum(map(len, named.values()))
    judge([review for reviews in named.values() for review in reviews[::5]])  # Loads what they need
    time.sleep(0.5)  # BLAS's threads spin for a moment after a model is loaded.
    cpu, wall = time.process_time(), time.perf_counter()
    judged = [judge(reviews) for reviews in named.values()]
    cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
    return 1e3 * cpu / count, 1e3 * wall / count, 100 * fmean(figures(its)["sign"] for its in judged)


def plot(measured, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 3.6), layout="constrained")
    for axes, (kind, points) in zip(figure.subplots(1, 3, sharey=True), measured.items(), strict=True):
        for name, (cpu, _, accuracy) in points.items():
            ours = name in PROFILES
            colour = "#1d5fbf" if ours else "#666666"
            axes.scatter(cpu, accuracy, s=55, color=colour, marker="o" if ours else "s", zorder=2)
            style = {"ha": "center", "color": colour, "weight": "bold" if ours else "normal"}
            axes.annotate(name, (cpu, accuracy), (0, 7), textcoords="offset points", **style)
        axes.set(title=KINDS[kind], xscale="log", xlabel="CPU ms a text", ylim=(55, 100), xmargin=0.22)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].set_ylabel("right sign, %")
    figure.savefig(path, dpi=110)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--plot", type=Path, default=Path("build/tradeoff.png"))
    options = parser.parse_args()
    print("| texts | system | CPU ms | wall ms | sign |\n|---|---|--:|--:|--:|")
    measured = {}
    for kind in KINDS:
        measured[kind] = {name: measure(name, sets(options.folder / kind)) for name in SYSTEMS}
        for name, (cpu, wall, accuracy) in measured[kind].items():
            print(f"| {kind} | {name} | {cpu:.3f} | {wall:.3f} | {accuracy:.1f} |", flush=True)
    options.plot.parent.mkdir(parents=True, exist_ok=True)
    plot(measured, options.plot)


if __name__ == "__main__":
    main()
