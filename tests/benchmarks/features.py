"""The monitoring features through Python, the command and HTTP, at a usual size and at ten times that.

    python -m tests.benchmarks.features [PART...]

It starts its own `rts up`, on the starter cases, and takes real reviews from the public corpora. Large
inputs are copies of 2,000 scored reviews under other ids, dates, sites and brands, which spares the encoder.
"""

import argparse
import collections
import contextlib
import datetime
import functools
import itertools
import os
import random
import tempfile
import time

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # As the `rts` command does, before NumPy is imported

import msgspec
import psutil
from msgspec.structs import replace

import rts
from rts.archive.entries import Stored, key_of
from rts.casebase import corpora
from rts.indexing.casebase import CaseBase
from rts.settings import Settings
from tests.benchmarks.flow import cpu_by_role
from tests.gateway_client import client_for, link_of
from tests.servers import wait_for
from tests.stack import Stack

REVIEWS, BRANDS, SITES, DAYS = 2_000, 200, 5_000, 730
TODAY = datetime.datetime.now(datetime.UTC).replace(microsecond=0)


def invented_names(count):
    """Each has an alias, an exclusion and a site, and occurs in no review."""
    choose = random.Random(0).choices
    words = ["".join(choose("bdgkvz", k=2) + choose("aeiourl", k=6)).title() for _ in range(count)]
    return [rts.Watched(w, (f"The {w} Group",), None, (f"a {w}",), (f"{w}.example/".lower(),)) for w in words]


NAMES = [name.name for name in invented_names(BRANDS)]


def copy_of(result, number):
    """As in a crawl, a few brands and sites have most of the posts, and some dates have no time."""
    chance = random.Random(number)
    brand, site = NAMES[int(BRANDS ** chance.random()) - 1], int(SITES ** chance.random())
    moment = TODAY - datetime.timedelta(seconds=chance.randrange(DAYS * 86_400))
    return replace(
        result,
        id=number,
        text=f"{result.text} {number}",
        url=f"https://site{site}.example/{number}",
        published=(moment if number % 2 else moment.date()).isoformat(),
        targets=[replace(target, name=brand) for target in result.targets],
        aspects=[replace(aspect, target=aspect.target and brand) for aspect in result.aspects or ()],
    )


class Bench:
    """What the parts share."""

    def __init__(self, stack, http, reviews):
        self.stack, self.http, self.reviews = stack, http, reviews
        self.client = rts.ArchiveClient()

    @functools.cached_property
    def _results(self):
        texts = [review.text for review in self.reviews[:REVIEWS]]
        return list(self.client.classifier().score_many(texts, about=NAMES[0], aspects=True))

    def copies(self, start, stop):
        return [copy_of(self._results[number % REVIEWS], number) for number in range(start, stop)]

    def store(self, results):
        self.client.archive.put([Stored(key_of(result, None), time.time(), result) for result in results])
        self.client.archive.refresh()

    def fill(self, size):
        for start in range(self.client.archive.summary().documents, size, 10_000):
            self.store(self.copies(start, min(start + 10_000, size)))

    def file(self, rows):
        (path := self.stack.home / "input.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(rows))
        return path

    def request(self, method, path, **options):
        return self.http.request(method, f"/v1/{path}", **options).raise_for_status()

    def time(self, work, *arguments, **options):
        """Seconds of wall time, and of CPU time in every process."""
        processes = self.stack.processes() | {"up": [psutil.Process(self.stack.process.pid)]}

        def clocks():
            return time.perf_counter(), cpu_by_role(processes).total() + sum(os.times()[2:4])

        before = clocks()
        work(*arguments, **options)
        return tuple(now - then for now, then in zip(clocks(), before, strict=True))

    def time_query(self, work, *arguments, **options):
        """The best of three. A write comes before each, which empties OpenSearch's caches as a crawl does."""
        times = []
        for _ in range(3):
            self.store(self.copies(0, 1))
            times.append(self.time(work, *arguments, **options))
        return min(times)


def report_on_files(bench, size):
    texts = [review.text for review in bench.reviews[:size]]
    classifier = rts.Classifier()
    yield (
        "Python, only scoring them with aspects",
        bench.time(list, classifier.score_many(texts, aspects=True)),
    )
    path = bench.file({"text": text} for text in texts)
    yield "command", bench.time(bench.stack.rts, "report", path, "--format", "html")


def report_on_results(bench, size):
    results = bench.copies(0, size)
    yield "Python, without themes", bench.time(rts.report, results=results, themes=0)
    yield "Python", bench.time(rts.report, results=results)
    yield "command", bench.time(bench.stack.rts, "report", bench.file(results), "--format", "html")


def watch_list(bench, size):
    names, watched = invented_names(size), bench.client.watch_list
    pages = [{"text": review.text, "url": "https://reviews.example/other"} for review in bench.reviews]
    for what, its in (("with no list", ()), ("with the list", names)):
        (classifier := rts.Classifier("fast", watched=its)).score(pages[0])
        yield (
            f"Python, {len(pages):,} reviews in `fast` {what}",
            bench.time(list, classifier.score_many(pages)),
        )
    lines = msgspec.json.Encoder().encode_lines(names).decode()
    ways = {
        "Python": lambda: watched.add(*names),
        "command": lambda: bench.stack.rts("watch", "add", "-", input=lines),
        "HTTP": lambda: bench.request("POST", "watch", content=msgspec.json.encode(names)),
    }
    for way, add in ways.items():
        yield f"{way}, adding them all", bench.time(add)
        if way == "command":
            score = ("score", "--profile", "fast", "--text", "A fine day")
            yield "command, cold start of `rts score`", bench.time(bench.stack.rts, *score)
        watched.remove(*(name.name for name in names))


def page(bench, size):
    bench.fill(size)
    since = (TODAY - datetime.timedelta(30)).date().isoformat()
    overview = {"brand": NAMES[:12], "themes": 3, "quotes": 0}
    queries = {
        "the overview of 12 brands": ("report", overview),
        "the same, of the last 30 days": ("report", overview | {"since": since}),
        "the busiest brand": ("report", {"target": NAMES[0], "quotes": 1}),
        "the report to download": ("report", {"format": "html"}),
        "brands, ranked": ("counts", {"by": "target", "limit": 1_000}),
        "sites, ranked": ("counts", {"by": "site", "sort": "negative_share"}),
        "trends by brand": ("trends", {"by": "target"}),
        "a brand's worst posts": ("posts", {"target": NAMES[0], "sort": "negative"}),
        "a search": ("search", {"q": "good price"}),
    }
    for what, (path, query) in queries.items():
        yield f"HTTP, {what}", bench.time_query(bench.request, "GET", path, params=query)
    exported = itertools.islice(bench.client.export(), 10_000)
    yield "Python, exporting 10,000", bench.time(collections.deque, exported, 0)
    yield "Python, the report", bench.time_query(rts.report)
    yield "command, the report", bench.time(bench.stack.rts, "report", "--format", "html")


def rescore(bench, size):
    """In a channel of its own, where every result is from an earlier version."""
    channel = f"rescore{size}"
    results = [
        replace(result, topic=result.topic.replace("default", channel, 1), model="earlier")
        for result in bench.copies(0, size)
    ]
    bench.store(results)
    scope = rts.Scope(channel=channel)
    yield "Python, all out of date", bench.time(bench.client.rescore, scope)
    yield "Python, all current", bench.time(bench.client.rescore, scope)
    yield "command, all current", bench.time(bench.stack.rts, "archive", "rescore", "--channel", channel)
    yield (
        "HTTP, all current",
        bench.time(bench.request, "POST", "archive/rescore", params={"channel": channel}),
    )


def teach(bench, size):
    """In a home of its own, since the stack would meanwhile be loading the new version."""
    path = bench.file({"text": review.text, "label": review.label} for review in bench.reviews[:size])
    with tempfile.TemporaryDirectory() as home, variables(bench.stack.env, RTS_HOME=home):
        yield "command", bench.time(bench.stack.rts, "casebase", "add", path, "--domain", "mine")


def teach_one_more(bench, size):
    """The cases are the same 625 reviews in each of many domains, so that only those are encoded."""
    store, some = CaseBase(bench.stack.home), bench.reviews[:625]
    cases = [replace(case, domain=f"mine{number}") for number in range(size // len(some)) for case in some]

    def in_service():
        wait_for(lambda: bench.stack.status().model == store.current_id(), 600)

    store.add(cases[: len(some)])
    store.add(cases[:-2])
    in_service()
    yield "Python", bench.time(store.add, cases[-2:-1])
    in_service()
    bench.store(results := bench.copies(0, 1))
    correction = f"posts/{key_of(results[0], None)}/correction"
    yield "HTTP, a correction", bench.time(bench.request, "PUT", correction, params={"label": "mixed"})
    store.remove("corrections")


@contextlib.contextmanager
def variables(environment, **values):
    before = dict(environment)
    environment.update(values)
    try:
        yield
    finally:
        environment.clear()
        environment.update(before)


# Each part's title, its measurements and its usual size. Those that change the case base come last.
PARTS = {
    "files": ("a report on reviews", report_on_files, 100),
    "results": ("a report on saved results", report_on_results, 2_000),
    "watch": ("watched names", watch_list, 100),
    "page": ("queries of an archive", page, 20_000),
    "rescore": ("rescoring", rescore, 100),
    "teach": ("teaching new cases", teach, 100),
    "one-more": ("one more case, after", teach_one_more, 5_000),
}


def run(bench, title, measure, usual):
    small, large = (dict(measure(bench, size)) for size in (usual, 10 * usual))
    print(f"| **{title}** | **{usual:,}** | **{10 * usual:,}** | | | |")
    for work, (wall, cpu) in small.items():
        cells = (wall, large[work][0], cpu, large[work][1])
        print(
            f"| {work} | {' | '.join(f'{cell:.2f}' for cell in cells)} | {cells[3] / cpu:.1f} |", flush=True
        )


def public_reviews():
    reviews = [
        review for review in corpora.load(Settings.from_env()) if 60 <= len(review.text.split()) <= 130
    ]
    return random.Random(0).sample(reviews, REVIEWS)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parts = parser.parse_args().parts or PARTS
    if unknown := set(parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    reviews = public_reviews()
    with (
        tempfile.TemporaryDirectory(prefix="rts-features-") as home,
        Stack(home, options=("--no-alerter",)) as stack,
        client_for(link_of(stack)) as http,
    ):
        os.environ.clear()
        os.environ.update(stack.env)
        wait_for(lambda: http.get("/v1/archive").is_success)
        bench = Bench(stack, http, reviews)
        print(
            "| work | wall s | at ten times | CPU s | at ten times | CPU, times |\n|---|--:|--:|--:|--:|--:|"
        )
        for name in filter(parts.__contains__, PARTS):
            run(bench, *PARTS[name])


if __name__ == "__main__":
    main()
