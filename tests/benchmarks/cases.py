"""How like a review its first case is, how honest `other` is, and what the public cases' vote would add.

    python -m tests.benchmarks.cases FILE... [--read 30]

Each FILE holds reviews as JSON Lines with `text` and `label`. Run `rts casebase fetch` first. Likeness is the
cosine between the review and the excerpt by the untouched all-MiniLM-L6-v2, which this downloads.
"""

import argparse
import json
import random
from pathlib import Path

import numpy as np
from msgspec.structs import astuple

from rts import Classifier, Document
from rts.arrays import rows_of, total
from rts.batch import Batch
from rts.casebase import bundle
from rts.evaluation.folds import capped
from rts.indexing.casebase import CaseBase
from rts.indexing.counting import count_words
from rts.models import domains
from rts.profiles import precedents
from rts.settings import Settings
from rts.stages import rank_domains, tokenize
from rts.tables import Logits
from rts.text.tokens import split_all
from rts.training.sentence_model import SentenceModel
from tests.benchmarks.tables import print_table

# The public domains of which no other is a near relation, as food is of restaurants or films are of books
WITHOUT_SIBLING = ("cars", "clothing", "colleges", "destinations", "employers", "music", "sports")
TESTED, COUNTED = 400, 6_000  # Reviews of each domain


def likeness(sets, results, judge):
    rows = {}
    for name, reviews in sets.items():
        cited = [(result.text, result.cases[0].excerpt) for result in results[name] if result.cases]
        texts, excerpts = (judge.embed(column) for column in zip(*cited, strict=True))
        rows[name] = {"with a case": len(cited) / len(reviews), "likeness": (texts * excerpts).sum(1).mean()}
    return with_mean(rows)


def with_mean(rows):
    return rows | {
        "mean": {key: np.mean([row[key] for row in rows.values()]) for key in next(iter(rows.values()))}
    }


def votes(version, texts):
    """Each text's mean stars, from -1 to 1, over its near cases of either label, weighted by similarity."""
    batch = Batch(version=version.id, profile="fast", documents=[Document(text=text) for text in texts])
    subjects, segment = rank_domains(tokenize(batch, version), version).subjects, version.segments["public"]
    unsure = Logits(np.zeros(len(texts)), np.full(len(texts), np.inf), np.zeros(len(texts)))
    hits = version.engine.search("public", "rts", precedents.queries(subjects, unsure))
    rows = rows_of(hits.offsets)
    weights = precedents.best_excerpts(segment, rows, hits.cases, subjects.vectors)[1] ** 8
    sums = total(rows, weights * (segment.stars[hits.cases] - 3) / 2, len(texts))
    return sums / (total(rows, weights, len(texts)) + 0.5**8)


def with_votes(version, sets, results):
    rows = {}
    for name, reviews in sets.items():
        signs = np.array([{"positive": 1, "negative": -1}.get(review["label"], 0) for review in reviews])
        logits = np.array([sum(astuple(found.evidence)) if found.evidence else 0 for found in results[name]])
        vote = votes(version, [review["text"] for review in reviews])
        sums = {f"vote × {weight}": logits + weight * vote for weight in (0, 0.25, 0.5, 1, 2)} | {
            "vote alone": vote
        }
        rows[name] = {key: np.mean((its * signs)[signs != 0] > 0) for key, its in sums.items()}
    return with_mean(rows)


def other(reviews, vectors):
    """The share of each domain's unseen reviews that is called `other`, when it is known and when not."""
    rated = capped((review for review in reviews if review.kind == "reviews"), TESTED + COUNTED)
    tested = set(capped(rated, TESTED))
    written = [case for case in bundle.starter_cases() if case.domain == domains.OTHER]
    counted = [review for review in rated if review not in tested]

    def called_other(model, domain):
        tokens = split_all([review.text for review in tested if review.domain == domain])
        nearest = model.rank(tokens, vectors.read(tokens).vectors).argmax(1)
        return np.mean(nearest == model.words.names.index(domains.OTHER))

    def ranker(without=None):
        words = count_words([review for review in counted if review.domain != without], 3)
        return domains.smoothed(words.merged(count_words(written, 1)), vectors)

    knowing = ranker()
    rows = {
        domain: {"known": called_other(knowing, domain), "left out": called_other(ranker(domain), domain)}
        for domain in sorted({review.domain for review in rated})
    }
    return with_mean(rows) | {
        "mean, no sibling": with_mean({name: rows[name] for name in WITHOUT_SIBLING})["mean"]
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE")
    parser.add_argument("--profiles", nargs="+", default=["rts", "fast"])
    parser.add_argument(
        "--read", type=int, default=0, help="print this many reviews, each with its first case"
    )
    parser.add_argument(
        "--other", action="store_true", help="leave each public domain out of the domain ranker"
    )
    options = parser.parse_args()
    store = CaseBase(Settings.from_env().home)
    version = store.current()
    sets = {path.stem: list(map(json.loads, path.read_text().splitlines())) for path in options.files}
    for profile in options.profiles if sets else ():
        classifier = Classifier(profile, version=version)
        results = {
            name: list(classifier.score_many(row["text"] for row in rows)) for name, rows in sets.items()
        }
        print_table(f"First cases in {profile}", likeness(sets, results, SentenceModel(quantised=False)))
        print_table(f"Sign accuracy of {profile} with the cases' vote", with_votes(version, sets, results))
        for result in random.Random(0).sample(
            [found for its in results.values() for found in its], options.read
        ):
            print(
                result.text[:200].replace("\n", " "),
                "\n    ",
                result.cases[0].excerpt if result.cases else "(none)",
            )
    if options.other:
        print_table("Called other", other(store.public_reviews(), version.model.vectors))


if __name__ == "__main__":
    main()
