"""The figures of docs/accuracy.md, for the case base in RTS_HOME.

    python -m tests.benchmarks.accuracy [--check FOLDER] [--systems NAME...] [--facts PAGE...] [--lodo ...]

FOLDER holds reviews/, short/, targets/, posts/, facts/ and teach/, each with labelled JSON Lines files.
"""

import argparse
import random
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from rts import Classifier
from rts.evaluation import metrics
from rts.evaluation.labelled import Outcome, outcomes, summarise
from rts.readers import read_documents, read_reviews
from tests.benchmarks import ablation, distilbert
from tests.benchmarks.tables import print_table

PROFILES = ("fast", "rts")


def peer(name):
    """A function from texts to scores from -1 to 1, and the size of score below which a text is neutral."""
    if name == "TextBlob":
        from textblob import TextBlob

        return lambda texts: [TextBlob(text).polarity for text in texts], 0.05
    if name == "VADER":
        from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

        vader = SentimentIntensityAnalyzer()
        return lambda texts: [vader.polarity_scores(text)["compound"] for text in texts], 0.05
    if name == "DistilBERT int8":
        return distilbert.score, 0
    from transformers import pipeline

    model, signs = pipeline("sentiment-analysis", distilbert.NAME), {"POSITIVE": 1, "NEGATIVE": -1}
    return lambda texts: [signs[found["label"]] for found in model(texts, truncation=True)], 0


def system(name):
    """A function from reviews to outcomes. A peer has no targets, so it judges the whole text."""
    if name in PROFILES:
        classifier = Classifier(name)
        return lambda reviews: list(outcomes(classifier, reviews))
    score, neutral = peer(name)

    def label(value):
        return "neutral" if abs(value) < neutral else "positive" if value > 0 else "negative"

    return lambda reviews: [
        Outcome(review.id, review.label, label(value), value, None, None, "")
        for review, value in zip(reviews, score([review.text for review in reviews]), strict=True)
    ]


def sets(folder):
    return {path.stem: list(read_reviews([path])) for path in sorted(folder.glob("*.jsonl"))}


def figures(judged):
    """Those that a set's labels allow. A score of zero counts as half right."""
    truths, summary = [outcome.truth for outcome in judged], summarise(judged)
    said = {truth: [o.label for o in judged if o.truth == truth] for truth in set(truths)}
    if set(said) == {"neutral"}:
        return {"called neutral": said["neutral"].count("neutral") / len(judged)}
    ties = ([tie if outcome.score == 0 else outcome.score for outcome in judged] for tie in (1, -1))
    found = {"sign": fmean(metrics.sign_accuracy(truths, scores).value for scores in ties)}
    if "neutral" in said:
        found["macro-F1"] = summary.macro_f1
    elif "mixed" in said:
        found["mixed, where it is"] = fmean(label == "mixed" for label in said["mixed"])
        found["mixed, elsewhere"] = fmean(label == "mixed" for label in said["positive"] + said["negative"])
    else:
        found["label"] = summary.label_accuracy.value
    if summary.calibration_error is not None:
        found["calibration error"] = summary.calibration_error
    return found


def compare(title, named, systems):
    tables = defaultdict(lambda: defaultdict(dict))
    for name, judge in systems.items():
        judged = {set_name: judge(reviews) for set_name, reviews in named.items()}
        for set_name, its in judged.items():
            for figure, value in figures(its).items():
                tables[figure][set_name][name] = value
        if (error := summarise([o for its in judged.values() for o in its]).calibration_error) is not None:
            tables["calibration error of all sets together"]["all"][name] = error
    for figure, rows in tables.items():
        mean = {name: fmean(row[name] for row in rows.values()) for name in next(iter(rows.values()))}
        print_table(f"{title}: {figure}", rows | {"mean": mean})


def buried(classifier, reviews, pages, separator):
    """The share of reviews that keep their label, and their sign, somewhere in 2,000 words of the pages."""
    chance, words = random.Random(0), "\n\n".join(pages * 20).split(" ")[:2_000]
    cuts = [chance.randrange(len(words)) for _ in reviews]
    posts = (
        separator.join([" ".join(words[:cut]), review.text, " ".join(words[cut:])])
        for review, cut in zip(reviews, cuts, strict=True)
    )
    pairs = list(
        zip(classifier.score_many(r.text for r in reviews), classifier.score_many(posts), strict=True)
    )
    return {
        "keeps its label": fmean(alone.label == inside.label for alone, inside in pairs),
        "keeps its sign": fmean((alone.score or 0) * (inside.score or 0) > 0 for alone, inside in pairs),
    }


def check(folder, names, facts):
    systems = {name: system(name) for name in names}
    for kind in ("reviews", "short", "targets", "posts", "facts"):
        compare(kind, sets(folder / kind), systems)
    named = sets(folder / "reviews")
    reviews = [review for its in named.values() for review in its]
    for classifier in (Classifier(name) for name in names if name in PROFILES):
        taught = {
            name: ablation.teaching(classifier.version, name, cases, named[name], profile=classifier.profile)
            for name, cases in sets(folder / "teach").items()
        }
        print_table(f"{classifier.profile}: teaching", taught)
        if facts:
            pages = list(classifier.score_many(read_documents(facts)))
            print("\nFactual pages:", *(page.label for page in pages))
            ways = {"as a paragraph": "\n\n", "run into the text": " "}
            texts = [page.text for page in pages]
            rows = {way: buried(classifier, reviews[::6], texts, gap) for way, gap in ways.items()}
            print_table(f"{classifier.profile}: a buried review", rows)
    if "fast" in names:
        print_table("fast: ablation", {"reviews": ablation.parts(Classifier().version, reviews)})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", type=Path)
    peers = ["TextBlob", "VADER"]
    parser.add_argument(
        "--systems",
        nargs="+",
        choices=[*peers, "DistilBERT", *PROFILES],
        default=[*peers, *PROFILES],
        help="DistilBERT needs the train extra",
    )
    parser.add_argument("--facts", type=Path, nargs="+", help="pages that hold no opinion")
    parser.add_argument(
        "--lodo", nargs="*", metavar="DOMAIN", help="train once without each public domain, or each of these"
    )
    options = parser.parse_args()
    if options.check:
        check(options.check, options.systems, options.facts)
    if options.lodo is not None:
        ablation.leave_each_domain_out(options.lodo or None)


if __name__ == "__main__":
    main()
