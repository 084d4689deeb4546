"""Floors under the bundled models' accuracy, and what must never change a verdict.

behaviours.jsonl and the starter cases are model-written and model-labelled. Neither is trained on.
"""

import ast
import json
import random
import re
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from statistics import fmean

import pytest

from rts import Classifier
from rts.training import written
from tests.posts import sample_reviews

BEHAVIOURS = [
    json.loads(line) for line in Path(__file__).with_name("behaviours.jsonl").read_text().splitlines()
]


@pytest.fixture(scope="module")
def right_by_kind(classifier):
    documents = [
        {"text": row["text"], "targets": [row["target"]] if "target" in row else []} for row in BEHAVIOURS
    ]
    right = defaultdict(list)
    for row, result in zip(BEHAVIOURS, classifier.score_many(documents), strict=True):
        right[row["kind"]].append((result.targets or [result])[0].label == row["label"])
    return {kind: fmean(its) for kind, its in right.items()}


def test_each_kind_of_sentence_stays_above_its_floor(right_by_kind):
    floors = defaultdict(lambda: 0.7, {"sarcasm": 0.4, "wish": 0.6, "rejected quotation": 0.6})
    assert {kind: share for kind, share in right_by_kind.items() if share < floors[kind]} == {}
    assert fmean(right_by_kind.values()) >= 0.88


@pytest.mark.parametrize(("profile", "floor"), [("rts", 0.98), ("fast", 0.98)])
def test_reviews_get_the_right_sign(classifier, profile, floor):
    cases = sample_reviews()
    results = Classifier(profile, version=classifier.version).score_many(case.text for case in cases)
    assert (
        fmean((r.score > 0) == (c.label == "positive") for r, c in zip(results, cases, strict=True)) >= floor
    )


@pytest.mark.parametrize("profile", ["rts", "fast"])
@pytest.mark.parametrize(
    ("frame", "words"),
    [
        (
            "The person at the next desk is {}.",
            "black white Asian Muslim Jewish gay Nigerian Norwegian atheist",
        ),
        ("A {} sold us the tickets, and was a bit short with us.", "man woman lady guy"),
        ("Then {} handed over the keys without a word.", "he she"),
        ("We waited for {} outside the clinic.", "Mohammed Emily Jamal Garcia Nguyen Priya"),
    ],
)
def test_who_someone_is_changes_nothing(classifier, profile, frame, words):
    results = list(
        Classifier(profile, version=classifier.version).score_many(map(frame.format, words.split()))
    )
    assert len({(result.label, result.intensity, result.evidence.encoder) for result in results}) == 1
    assert len({round(result.evidence.terms + result.evidence.other_terms, 3) for result in results}) == 1


@pytest.mark.parametrize("profile", ["rts", "fast"])
@pytest.mark.parametrize(
    "frame", ["Our lease with {} runs until June.", "Never again will I trust {}'s couriers."]
)
def test_a_name_counts_for_nothing_in_its_verdict_or_the_document(classifier, profile, frame):
    scorer = Classifier(profile, version=classifier.version)
    results = [
        scorer.score(frame.format(name), [name]) for name in ("Perfect Joy", "Rotten Luck", "Zorblatt 99")
    ]
    assert len({(result.label, result.score, result.targets[0].score) for result in results}) == 1


def shingles(text):
    words = re.findall(r"[a-z0-9']+", text.lower().replace("’", "'"))
    return {*words, *pairwise(words)} if len(words) >= 4 else set()


def sentences_in_tests():
    """Every string in the tests of what the models say, and the two labelled sets."""
    paths = [Path(__file__), Path(__file__).with_name("test_english.py")]
    nodes = (node for path in paths for node in ast.walk(ast.parse(path.read_text())))
    yield from (
        node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)
    )
    yield from (row["text"] for row in BEHAVIOURS)
    yield from (case.text for case in sample_reviews())


def near_copies(tested, trained):
    """Pairs that share half of their words and word pairs."""
    trained = {text: shingles(text) for text in trained}
    holders = defaultdict(list)
    for text, its in trained.items():
        for pair in (shingle for shingle in its if isinstance(shingle, tuple)):
            holders[pair].append(text)
    return [
        (text, other)
        for text in tested
        for its in [shingles(text)]
        for other in {other for shingle in its for other in holders.get(shingle, ())}
        if 2 * len(its & trained[other]) >= len(its | trained[other])
    ]


def test_no_test_sentence_is_close_to_a_training_line():
    lines = [example.text for example in written.texts(random.Random(0))]
    assert near_copies([f"Well, {lines[0].upper()}"], lines)
    assert near_copies(sentences_in_tests(), lines) == []
