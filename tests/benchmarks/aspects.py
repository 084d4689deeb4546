"""How well aspects are marked and judged.

    python -m tests.benchmarks.aspects FILE       on JSON Lines of `text`, `target` and `label`
    python -m tests.benchmarks.aspects --choose   each threshold, on the held-out part of the training corpora

The aspects to find are the targets whose label is not neutral. One is found exactly if the spans are equal,
and in part if they overlap. The baseline is the result's `terms`.
"""

import argparse
import json
import re
from collections import Counter, defaultdict
from pathlib import Path
from unittest import mock

from rts import Classifier
from rts.casebase import corpora
from rts.models.encoder import reading_once
from rts.profiles import aspects
from rts.settings import Settings
from rts.training import corpus
from rts.training.targets import read_targets

ASPECT_CORPORA = ("mams", "dmaste", "oats", "tsa_md")
THRESHOLDS = (0.0, -0.5, -1.0, -1.5, -2.0, -2.5)


def labelled(path):
    """For each text, the label of each span. A target is taken where it first stands as whole words."""
    gold = defaultdict(dict)
    for line in path.read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        places = re.finditer(rf"(?<!\w){re.escape(row['target'])}(?!\w)", row["text"])
        spans = gold[row["text"]]
        if span := next((place.span() for place in places if place.span() not in spans), None):
            spans[span] = row["label"]
    return gold


def held_out():
    sources, folder = corpora.fetch(Settings.from_env(), corpus.SOURCES)
    examples = [
        e for source in sources if source.name in ASPECT_CORPORA for e in read_targets(source, folder)
    ]
    by_source = defaultdict(dict)
    for example in corpus.split(examples)[1]:
        spans = {span: target.label for target in example.targets for span in target.spans}
        by_source[example.source][example.text] = spans
    return by_source


def marked(gold, version):
    found = aspects.read_aspects([aspects.Reviewed(text, text, ()) for text in gold], version)
    return [{aspect.span: aspect.label for aspect in its} for its in found]


def measure(gold, found):
    counts = Counter()
    for labels, given in zip(gold.values(), found, strict=True):
        wanted = {span: label for span, label in labels.items() if label != "neutral"}
        pairs = [(a, b) for a in given for b in wanted if a[0] < b[1] and b[0] < a[1]]
        counts.update(given=len(given), wanted=len(wanted), exact=len(given.keys() & wanted.keys()))
        counts.update(right=len({a for a, _ in pairs}), found=len({b for _, b in pairs}), pairs=len(pairs))
        counts.update(agreeing=sum(given[a] == wanted[b] for a, b in pairs))
    precision, recall = counts["right"] / counts["given"], counts["found"] / counts["wanted"]
    return {
        "aspects": counts["wanted"],
        "exact F1": 200 * counts["exact"] / (counts["given"] + counts["wanted"]),
        "partial precision": 100 * precision,
        "partial recall": 100 * recall,
        "partial F1": 200 * precision * recall / (precision + recall),
        "sign of those found": 100 * counts["agreeing"] / counts["pairs"],
    }


def show(name, figures):
    print(f"{name}: " + ", ".join(f"{what} {round(value, 1)}" for what, value in figures.items()))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    which = parser.add_mutually_exclusive_group(required=True)
    which.add_argument("file", type=Path, nargs="?")
    which.add_argument("--choose", action="store_true")
    arguments, classifier = parser.parse_args(), Classifier(watched=())
    if arguments.file:
        gold = labelled(arguments.file)
        show("aspects", measure(gold, marked(gold, classifier.version)))
        terms = [
            {term.span: "positive" if term.weight > 0 else "negative" for term in result.terms}
            for result in classifier.score_many(list(gold))
        ]
        show("terms", measure(gold, terms))
        return
    sources = held_out()
    with reading_once():
        for threshold in THRESHOLDS:
            with mock.patch.object(aspects, "MARKED", threshold):
                figures = {
                    name: measure(gold, marked(gold, classifier.version)) for name, gold in sources.items()
                }
            exact = {name: its["exact F1"] for name, its in figures.items()}
            show(f"exact F1 at {threshold}", exact | {"mean": sum(exact.values()) / len(exact)})


if __name__ == "__main__":
    main()
