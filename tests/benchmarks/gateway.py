"""What HTTP adds to publishing, scoring, subscribing and searching, beside the library in the same run.

    python -m tests.benchmarks.gateway [--documents N]

Starts its own `rts up`. Times are wall time, the median of five rounds that alternate between the two ways.
The posts are generated, about 90 words each, in the profile `fast`. A search runs the encoder either way.
"""

import argparse
import collections
import itertools
import statistics
import tempfile
import time

from rts.archive.scope import Scope
from rts.archive.store import Archive
from rts.archive.views import opposing
from rts.casebase.opensearch import OpenSearchCases, connect
from rts.classifier import Classifier
from tests.gateway_client import client_for, events, link_of
from tests.posts import post as post_text
from tests.servers import wait_for
from tests.stack import Stack, receive

ROUNDS = 5
SUBJECT = "good"


def compare(ways, prepare=lambda: None):
    """Median seconds for each way. `prepare` gives its argument, and is not timed."""
    times = [[] for _ in ways]
    for _ in range(ROUNDS + 1):
        for way, spent in zip(ways, times, strict=True):
            given = prepare()
            start = time.perf_counter()
            way(given)
            spent.append(time.perf_counter() - start)
    return [statistics.median(spent[1:]) for spent in times]


def measure(stack, http, many):
    """Yields the step, its size, and the seconds that the library and the gateway took."""
    client = connect(stack.settings.opensearch_url)
    archive, publisher, numbers = Archive(client), stack.publisher(), itertools.count()
    classifier = Classifier(version=OpenSearchCases(client).load(stack.status().model, stack.home))

    def posts(count):
        """New posts, once the queue and the archive have settled."""
        wait_for(lambda: archive.summary().documents == stack.status().totals.accepted, 600)
        return [{"text": post_text(next(numbers)), "profile": "fast"} for _ in range(count)]

    def post(path):
        return lambda documents: http.post(path, json=documents).raise_for_status().json()

    def subscribe(count):
        with stack.subscriber() as subscriber:
            receive(subscriber, count)

    def stream(count):
        with events(http) as results:
            collections.deque(itertools.islice(results, count), 0)

    searches = (
        lambda _: opposing(archive, classifier, SUBJECT, Scope()),
        lambda _: http.get("/v1/search", params={"q": SUBJECT}).raise_for_status().json(),
    )
    for count in (1, many):
        fresh = lambda count=count: posts(count)  # noqa: E731
        yield "publish", count, compare((publisher.publish_many, post("/v1/documents")), fresh)
        scorers = (lambda documents: list(classifier.score_many(documents)), post("/v1/score"))
        yield "score", count, compare(scorers, fresh)
        yield "subscribe", count, compare((subscribe, stream), lambda count=count: count)
        yield "search among", archive.summary().documents, compare(searches)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=1_000, help="in a large request; 1,000 at most")
    many = parser.parse_args().documents
    with (
        tempfile.TemporaryDirectory() as home,
        Stack(home, options=()) as stack,
        client_for(link_of(stack)) as http,
    ):
        wait_for(lambda: http.get("/v1/archive").is_success)
        print(f"{'step':<14}{'documents':>10}{'library ms':>12}{'HTTP ms':>10}{'ratio':>8}")
        for step, size, (library, gateway) in measure(stack, http, many):
            print(
                f"{step:<14}{size:>10,}{library * 1e3:>12.1f}{gateway * 1e3:>10.1f}{gateway / library:>8.2f}"
            )


if __name__ == "__main__":
    main()
