"""The texts here are model-written."""

import msgspec
import pytest

from rts import Publisher, Subscriber
from rts.bus import dead, leases, status
from rts.bus.lists import Lists
from rts.forgetting import Forgotten, find, forget
from rts.records import Case, Result

SECRET = "my neighbour Zq9xv7 is rude"


def with_id(*ids):
    return lambda id, url: id in ids


def everything_stored(bench):
    """As Redis would write it to disk, where a deleted entry of a stream can linger."""
    bench.redis.config_set("rdbcompression", "no")
    return b"".join(map(bench.redis.dump, bench.redis.keys()))


def ids(subscriber):
    return [delivery.result.id for delivery in subscriber.read(0)]


def test_a_document_is_removed_wherever_it_has_got_to(bench):
    publisher = Publisher(bench.url)
    publisher.publish_many([{"id": n, "text": SECRET if n in (0, 20, 39) else "fine"} for n in range(40)])
    bench.drain()
    publisher.publish_many([{"id": "leased", "text": SECRET}, {"id": 40, "text": "fine"}])
    leased = bench.acquire()
    bench.redis.rpush("a:items", msgspec.json.encode({"link": "https://a.example/1", "blurb": SECRET}))
    Lists(bench.bus, bench.settings).pull()
    broken = bench.acquire()
    leases.dead_letter(bench.bus, broken.lease, "dispatcher", {broken.entries[0].id: "no text"})
    publisher.publish({"id": "waiting", "text": SECRET})

    def matches(id, url):
        return id in (0, 20, 39, "leased", "waiting") or url == "https://a.example/1"

    assert len(find(bench.bus, matches)) == 6
    assert SECRET.encode() in everything_stored(bench)
    assert forget(bench.bus, matches) == Forgotten(waiting=2, dead_letters=1, results=3, excerpts=0)
    bench.commit(leased)
    assert bench.drain() == "empty"
    assert SECRET.encode() not in everything_stored(bench)
    assert not list(dead.letters(bench.bus)) and not leases.active(bench.bus)
    assert status.read(bench.bus).memory.intake == 0
    for name in (None, "named"):
        with Subscriber(name=name, server=bench.url) as subscriber:
            assert ids(subscriber) == [n for n in range(41) if n not in (0, 20, 39)]
            assert subscriber.missed == 0


def test_a_result_that_quotes_a_case_keeps_its_place_and_loses_the_excerpt(bench):
    Publisher(bench.url).publish({"id": 1, "text": "x"})
    leased = bench.acquire()
    cases = [Case(id, "d", 1, 0.5, -0.1, excerpt) for id, excerpt in (("gone", SECRET), ("kept", "fine"))]
    result = Result(id=1, label="neutral", topic="a.neutral.d", cases=cases, profile="rts", model="v1")
    leases.commit(bench.bus, leased.lease, [leased.entries[0].id], [result])
    assert forget(bench.bus, with_id(), lambda case: case.id == "gone").excerpts == 1
    (delivery,) = Subscriber(server=bench.url).read(0)
    assert (delivery.position, [case.excerpt for case in delivery.result.cases]) == (1, ["", "fine"])
    assert SECRET.encode() not in everything_stored(bench)


@pytest.mark.parametrize("claimed_first", [True, False])
def test_a_forgotten_results_neighbours_are_kept_until_they_are_acknowledged(bench, claimed_first):
    publisher, first = Publisher(bench.url), Subscriber(name="s", server=bench.url)
    publisher.publish_many([{"id": n, "text": "fine"} for n in range(5)])
    bench.drain()
    if claimed_first:
        first.read(0)
    forget(bench.bus, with_id(2))
    first.read(0)
    first.close()
    bench.set_state("budget", 1_000)
    assert bench.acquire() == "results full"
    with Subscriber(name="s", server=bench.url) as second:
        deliveries = second.read(5)
        assert [delivery.result.id for delivery in deliveries] == [0, 1, 3, 4]
        second.ack(deliveries)
    assert bench.acquire() == "empty"
    assert status.read(bench.bus).retained == 0
