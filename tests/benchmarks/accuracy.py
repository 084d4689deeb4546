"""The figures of docs/accuracy.md, for the case base in RTS_HOME.

    python -m tests.benchmarks.accuracy [--check FOLDER] [--facts PAGE...] [--distilbert] [--lodo]

FOLDER holds reviews/, short/, targets/ and teach/, each with labelled JSON Lines files.
"""

import argparse
import random
from pathlib import Path
from statistics import fmean

from textblob import TextBlob
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from rts import Classifier
from rts.evaluation import metrics
from rts.evaluation.labelled import outcomes, summarise
from rts.readers import read_documents, read_reviews
from tests.benchmarks import ablation
from tests.benchmarks.tables import percent, print_table


def peers(distilbert):
    """Each peer's scores for a list of texts, and the size of score below which it calls a text neutral."""
    vader = SentimentIntensityAnalyzer()
    found = {
        "TextBlob": (lambda texts: [TextBlob(text).polarity for text in texts], 0.05),
        "VADER": (lambda texts: [vader.polarity_scores(text)["compound"] for text in texts], 0.05),
    }
    if distilbert:
        from transformers import pipeline

        model = pipeline("sentiment-analysis", "distilbert/distilbert-base-uncased-finetuned-sst-2-english")
        signs = {"POSITIVE": 1, "NEGATIVE": -1}
        found["DistilBERT"] = (lambda texts: [signs[r["label"]] for r in model(texts, truncation=True)], 0)
    return found


def sets(folder):
    return {path.stem: list(read_reviews([path])) for path in sorted(folder.glob("*.jsonl"))}


def compare(classifier, named, others):
    """Sign accuracy, and macro-F1 where a set has neutral rows. A peer's zero counts as half right."""
    rows = {}
    for name, reviews in named.items():
        truths, ours = [review.label for review in reviews], summarise(list(outcomes(classifier, reviews)))
        signs, three_way = {"rts": ours.sign_accuracy.value}, {"rts": ours.macro_f1}
        for peer, (score, neutral) in others.items():
            scores = score([review.text for review in reviews])
            ties = ([s or tie for s in scores] for tie in (1, -1))
            signs[peer] = fmean(metrics.sign_accuracy(truths, settled).value for settled in ties)
            labels = ["neutral" if abs(s) < neutral else "positive" if s > 0 else "negative" for s in scores]
            three_way[peer] = metrics.macro_f1(truths, labels)
        rows[name] = signs | {"rts label": ours.label_accuracy.value}
        if "neutral" in truths:
            rows[f"{name}, macro-F1"] = three_way
    rows["mean"] = {column: fmean(rows[name][column] for name in named) for column in rows[next(iter(named))]}
    return rows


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


def check(folder, facts, distilbert):
    classifier, others = Classifier(), peers(distilbert)
    named = sets(folder / "reviews")
    reviews = [review for its in named.values() for review in its]
    print_table("Reviews", compare(classifier, named, others))
    print(
        "Pooled calibration error, %:",
        percent(summarise(list(outcomes(classifier, reviews))).calibration_error),
    )
    print_table("Short texts", compare(classifier, sets(folder / "short"), others))
    whole = {"rts, whole text": (lambda texts: [r.score or 0 for r in classifier.score_many(texts)], 0)}
    print_table("Targets", compare(classifier, sets(folder / "targets"), whole))
    print_table("Ablation on the reviews", {"all sets": ablation.parts(classifier.version, reviews)})
    taught = {
        name: ablation.teaching(classifier.version, name, cases, named[name])
        for name, cases in sets(folder / "teach").items()
    }
    print_table("Teaching", taught)
    if facts:
        pages = list(classifier.score_many(read_documents(facts)))
        print("Factual pages:", *(page.label for page in pages))
        texts = [page.text for page in pages]
        ways = {"as a paragraph": "\n\n", "run into the text": " "}
        print_table(
            "A buried review", {way: buried(classifier, reviews, texts, gap) for way, gap in ways.items()}
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", type=Path)
    parser.add_argument("--facts", type=Path, nargs="+", help="pages that hold no opinion")
    parser.add_argument("--distilbert", action="store_true", help="needs torch and transformers")
    parser.add_argument("--lodo", action="store_true", help="train once without each public domain")
    options = parser.parse_args()
    if options.check:
        check(options.check, options.facts, options.distilbert)
    if options.lodo:
        ablation.leave_each_domain_out()


if __name__ == "__main__":
    main()
