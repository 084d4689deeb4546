"""What a watch list and targets cost a review: python -m tests.benchmarks.watch FILE..."""

import itertools
import random
import re
import sys
import time

from rts import Classifier, Watched
from rts.readers import read_documents

REVIEWS = 300


def invented_names(count):
    """Each has an alias, an exclusion and a site, and occurs in no review."""
    choose = random.Random(0).choices
    words = ["".join(choose("bdgkvz", k=2) + choose("aeiourl", k=6)).title() for _ in range(count)]
    return [Watched(w, (f"The {w} Group",), None, (f"a {w}",), (f"reviews.example/{w}",)) for w in words]


def microseconds(classifier, documents):
    """Of CPU a document, in the best of three runs."""

    def once():
        started = time.process_time()
        list(classifier.score_many(documents))
        return time.process_time() - started

    return min(once() for _ in range(3)) / len(documents) * 1e6


def main(paths):
    texts = [document.text for document in itertools.islice(read_documents(paths), REVIEWS)]
    print(f"{len(texts)} reviews of {sum(map(len, texts)) // len(texts)} characters; µs of CPU a review")
    pages = [{"text": text, "url": "https://reviews.example/other"} for text in texts]
    for count in (0, 1, 1_000, 5_000):
        cost = microseconds(Classifier("fast", watched=invented_names(count)), pages)
        print(f"fast, {count:>5} watched names, none occurring {cost:>8.0f}")
    classifier = Classifier(watched=())
    words = [list(dict.fromkeys(re.findall("[a-z]{5,}", text))) for text in texts[:100]]
    for count in (0, 1, 10):
        targets = [random.Random(0).sample(its, min(count, len(its))) for its in words]
        documents = [{"text": text, "targets": its} for text, its in zip(texts, targets, strict=False)]
        print(f"rts,  {count:>5} targets, all occurring        {microseconds(classifier, documents):>8.0f}")


if __name__ == "__main__":
    main(sys.argv[1:])
