"""`make bench`: each figure of docs/performance.md beside its baseline, in one run.

It fetches the public case base into a home of its own, from RTS_CORPUS_URL if that is set, and times real
reviews from it. No text is scored twice within a timing. Name parts to run only those.
"""

import argparse
import collections
import html
import io
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path
from statistics import median

from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer
from warcio import StatusAndHeaders, WARCWriter

from rts import Classifier, Document
from rts.batch import Batch
from rts.casebase.segment import JUDGES
from rts.indexing.casebase import CaseBase
from rts.indexing.segments import build_version
from rts.profiles import PROFILES
from rts.readers.page import main_text
from rts.stages import form_query, rank_domains, tokenize
from rts.training.corpus import HELD_OUT_SOURCES
from rts.training.examples import example_of
from tests.benchmarks import distilbert

RTS = [sys.executable, "-m", "rts_services"]
FAST = [*RTS, "score", "--profile", "fast"]
VADER = "from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer as A; v = A()\n"
VADER_FILE = """
import json, sys
for line in open(sys.argv[1]):
    print(json.dumps(v.polarity_scores(json.loads(line)["text"])))
"""
PIPELINE = "import sys, transformers; transformers.pipeline('sentiment-analysis', sys.argv[1])(sys.argv[2])"
HARD = "Well, it arrived."
PLAIN = (
    "A superb radio with a rich sound, and great value. I love it and highly recommend it to everyone. " * 3
)
# A child's peak memory starts from its parent's, so a small process stands between.
LAUNCH = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def process(*command):
    """Seconds and peak megabytes."""
    return tuple(
        map(float, subprocess.check_output([sys.executable, "-c", LAUNCH, *map(str, command)]).split())
    )


def cold(*command, runs=9):
    """The median milliseconds."""
    return median(process(*command)[0] for _ in range(runs)) * 1e3


def each(work, items, rounds=5):
    """The median microseconds an item, over rounds that each get their own share of the items."""
    times = []
    for share in (items[start::rounds] for start in range(rounds)):
        started = time.perf_counter()
        collections.deque(work(share), 0)
        times.append((time.perf_counter() - started) / len(share) * 1e6)
    return median(times)


def row(work, ours, baseline, unit="us"):
    print(f"| {work} | {ours:,.1f} {unit} | {baseline:,.1f} {unit} | {baseline / ours:.2f} |", flush=True)


def write_lines(path, rows):
    path.write_text("".join(json.dumps(fields) + "\n" for fields in rows))
    return path


def library(store, texts, _):
    classifier, vader = Classifier("fast"), SentimentIntensityAnalyzer()
    paper = Classifier("paper")
    for warm in (classifier, paper):
        warm.score("Warming up")

    def baseline(items):
        return each(lambda share: map(vader.polarity_scores, share), items)

    def joined(count, documents):
        return ["\n\n".join(texts[n * count : (n + 1) * count]) for n in range(documents)]

    reviews = baseline(texts[:10_000])
    row("score_many; VADER", each(classifier.score_many, texts[:30_000]), reviews)
    row("score; VADER", each(lambda share: map(classifier.score, share), texts[:10_000]), reviews)
    short = [" ".join(text.split()[:15]) for text in texts[:20_000]]
    row("15 words; VADER", each(classifier.score_many, short), baseline(short))
    row("2,000 words; VADER", each(classifier.score_many, joined(22, 1_000)), baseline(joined(22, 50)))
    row(
        "20,000 words; ten of 2,000",
        each(classifier.score_many, joined(220, 100)),
        10 * each(classifier.score_many, joined(22, 1_000)),
    )
    row(
        "5 MB; ten of 500 KB",
        each(classifier.score_many, joined(10_000, 3), 3) / 1e3,
        each(classifier.score_many, joined(1_000, 30)) / 1e2,
        "ms",
    )
    aimed = [
        Document(text=text, targets=(max(text.split(), key=len), "price|cost")) for text in texts[:10_000]
    ]
    row("two targets; VADER", each(classifier.score_many, aimed[:500]), reviews)
    row("paper profile; VADER", each(paper.score_many, texts[:10_000]), reviews)
    tenth = build_version(classifier.version.model, store.public_reviews()[::10])
    for profile, whole in (("fast", classifier), ("paper", paper)):
        fewer = Classifier(profile, version=tenth)
        row(
            f"{profile}, all cases; a tenth",
            each(whole.score_many, texts[:10_000]),
            each(fewer.score_many, texts[:10_000]),
        )


def encoder(store, texts, folder):
    """The default profile, beside DistilBERT if the train extra is there."""
    classifier = Classifier()
    # Of the public texts, these are the ones that neither network was trained on.
    unseen = [r for r in store.public_reviews() if example_of(r).source in HELD_OUT_SOURCES]
    random.Random(0).shuffle(unseen)
    reviews = [r.text for r in unseen if r.kind == "reviews" and 60 <= len(r.text.split()) <= 130]
    inputs = {
        "reviews": reviews,
        "tweets": [r.text for r in unseen if r.kind == "sentences"][:5_000],
        "2,000 words": ["\n\n".join(texts[n : n + 22]) for n in range(0, 4_400, 22)],
    }
    list(classifier.score_many(texts[-200:]))
    has_peer = find_spec("transformers") and distilbert.fused()
    name, peer = ("DistilBERT", distilbert.score) if has_peer else ("fast", Classifier("fast").score_many)
    for kind, items in inputs.items():
        row(f"rts, {kind}; {name}", each(classifier.score_many, items), each(peer, items[: len(items) // 2]))
        print(f"Of {len(items):,} {kind}, {judges(classifier, items[:500])}", file=sys.stderr)
    large, small = (["\n\n".join(texts[n * size :][:size]) for n in range(3)] for size in (10_000, 1_000))
    row(
        "rts, 5 MB; ten of 500 KB",
        each(classifier.score_many, large, 3),
        10 * each(classifier.score_many, small, 3),
    )
    one, ten = (
        [Document(text=text, targets=tuple(re.findall("[a-z]{5,}", text)[:count])) for text in texts[:500]]
        for count in (1, 10)
    )
    row("rts, ten targets; one", each(classifier.score_many, ten), each(classifier.score_many, one))

    lines, fewer = (
        write_lines(folder / f"{count}.jsonl", ({"text": text} for text in texts[:count]))
        for count in (20_000, 2_000)
    )
    seconds, memory = process(*RTS, "score", lines)
    if shutil.which("taskset"):
        row(
            "rts score, 20,000 lines; on one core",
            seconds,
            process("taskset", "1", *RTS, "score", lines)[0],
            "s",
        )
    row("its peak memory; on 2,000 lines", memory, process(*RTS, "score", fewer)[1], "MB")

    assert judges(classifier, [PLAIN]) == {"terms": "100%"}
    row(
        "cold start, terms settle it; fast",
        *(cold(*c, "--text", PLAIN) for c in ([*RTS, "score"], FAST)),
        "ms",
    )
    if has_peer:
        assert judges(classifier, [HARD]) == {"encoder": "100%"}
        theirs = cold(sys.executable, "-c", PIPELINE, distilbert.NAME, HARD, runs=3)
        row("cold start, with the encoder; transformers", cold(*RTS, "score", "--text", HARD), theirs, "ms")


def judges(classifier, texts):
    """The share of the texts on which each model has the last word."""
    batch = Batch(version=classifier.version.id, profile="rts", documents=[Document(text=t) for t in texts])
    for stage in (tokenize, rank_domains, form_query):
        batch = stage(batch, classifier.version)
    counts = collections.Counter(PROFILES["rts"].predict(batch, classifier.version).judges.tolist())
    return {JUDGES[judge]: f"{count / len(texts):.0%}" for judge, count in sorted(counts.items())}


def commands(store, texts, folder):
    # The corpora hold fewer than 100,000 reviews of this length, so each line joins the halves of two.
    half = [(text[: len(text) // 2], text[len(text) // 2 :]) for text in texts]
    lines = [
        {"text": half[n % len(half)][0] + half[(n + n // len(half)) % len(half)][1]} for n in range(100_000)
    ]
    path = write_lines(folder / "large.jsonl", lines)
    seconds, memory = process(*FAST, path)
    row(
        "rts score, 100,000 lines; VADER",
        seconds,
        process(sys.executable, "-c", VADER + VADER_FILE, path)[0],
        "s",
    )
    small = write_lines(folder / "small.jsonl", lines[:10_000])
    row("its peak memory; on 10,000 lines", memory, process(*FAST, small)[1], "MB")

    blob = cold(sys.executable, "-c", "from textblob import TextBlob; print(TextBlob('A fine day').polarity)")
    ours = cold(*FAST, "--text", "A fine day")
    row("cold start, command; TextBlob", ours, blob, "ms")
    row(
        "cold start, library; TextBlob",
        cold(sys.executable, "-c", "import rts; rts.Classifier('fast').score('A fine day')"),
        blob,
        "ms",
    )
    row(
        "cold start, command; VADER",
        ours,
        cold(sys.executable, "-c", VADER + "v.polarity_scores('A fine day')"),
        "ms",
    )

    untaught = each(Classifier("fast").score_many, texts[:10_000])
    reviews = [{"text": r.text, "label": r.label} for r in store.public_reviews() if r.domain == "books"][::5]
    mine = write_lines(folder / "mine.jsonl", reviews[:1_000])
    row(
        "casebase add, 1,000 reviews; the limit",
        process(*RTS, "casebase", "add", mine, "--domain", "mine")[0],
        5,
        "s",
    )
    row("score_many with those cases; without", each(Classifier("fast").score_many, texts[:10_000]), untaught)
    store.remove("mine")


def pages(_, texts, folder):
    """Posts of 900 words, each in a page with a menu of 300 links."""
    menu = "<nav><ul>" + "".join(f'<li><a href="/{n}">Post {n}</a></li>' for n in range(300)) + "</ul></nav>"
    bodies = (
        "".join(f"<p>{html.escape(text)}</p>" for text in texts[n : n + 10]) for n in range(0, 10_000, 10)
    )
    posts = [f"<html><body>{menu}<article>{body}</article></body></html>" for body in bodies]
    scored = each(Classifier("fast").score_many, [{"html": post} for post in posts]) / 1e3
    row(
        "HTML pages; only extracting their text",
        scored,
        each(lambda share: map(main_text, share), posts) / 1e3,
        "ms",
    )
    with (folder / "crawl.warc.gz").open("wb") as file:
        writer = WARCWriter(file)
        headers = StatusAndHeaders("200 OK", [("Content-Type", "text/html; charset=utf-8")], "HTTP/1.1")
        for number, post in enumerate(posts):
            address, body = f"https://example.org/{number}", io.BytesIO(post.encode())
            writer.write_record(writer.create_warc_record(address, "response", body, http_headers=headers))
    lines = write_lines(folder / "pages.jsonl", ({"html": post} for post in posts))
    row(
        "rts score, 1,000 pages as WARC; as JSON Lines",
        *(process(*FAST, path)[0] for path in (file.name, lines)),
        "s",
    )


def train(_, __, folder):
    seconds, memory = process(*RTS, "train", "--output", folder / "model")
    print(f"| train, without the encoder | {seconds:,.0f} s, {memory:,.0f} MB | | |")


def script(name, *arguments):
    subprocess.run([sys.executable, "-m", f"tests.benchmarks.{name}", *map(str, arguments)], check=True)


PARTS = {
    "library": library,
    "encoder": encoder,
    "commands": commands,
    "pages": pages,
    "train": train,
    "readers": lambda *_: script("readers"),
    "queue": lambda _, __, folder: script("queue", folder / "texts.jsonl"),
    "gateway": lambda *_: script("gateway"),
    "features": lambda *_: script("features"),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parts = [PARTS[name] for name in parser.parse_args().parts or PARTS]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Or a cold start would mostly time the compiler.
        os.environ["RTS_HOME"] = str(folder / "home")
        print("| work; baseline | RTS | baseline | baseline / RTS |\n|---|---|---|---|")
        row("fetch and index; the limit", process(*RTS, "casebase", "fetch")[0], 60, "s")
        store = CaseBase(folder / "home")
        texts = [review.text for review in store.public_reviews() if 60 <= len(review.text.split()) <= 130]
        random.Random(0).shuffle(texts)
        print(
            f"{len(texts):,} reviews of {sum(len(t.split()) for t in texts) / len(texts):.0f} words",
            file=sys.stderr,
        )
        write_lines(folder / "texts.jsonl", ({"text": text} for text in texts))
        for part in parts:
            part(store, texts, folder)


if __name__ == "__main__":
    main()
