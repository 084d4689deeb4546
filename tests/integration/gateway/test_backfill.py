"""Subscribers that are behind Redis catch up from the archive."""

import pytest

from rts import Subscriber
from rts.archive import entries, positions
from rts.bus import backfill, status, subscriptions
from rts.errors import UnavailableError
from tests.servers import wait_for
from tests.stack import receive


def named(bus, name):
    return next((each for each in subscriptions.list_all(bus) if each.name == name), None)


@pytest.fixture
def overflow(bus, commit, classifier):
    """Commit several times what Redis keeps, with an archiver running. Returns the results."""

    def overflow(numbers):
        with bus.redis() as client:
            client.hset("rts:state", mapping={"budget": 400_000, "repeat_seconds": 0})
        # The fifth is the first again, so two positions share one entry of the archive.
        documents = [{"id": n * (n != 4), "text": "Good.", "meta": {"pad": "x" * 20_000}} for n in numbers]
        for at in range(0, len(documents), 2):
            wait_for(lambda: (archiver := named(bus, "archiver")) and not archiver.lag)
            commit(documents[at : at + 2])
        wait_for(lambda: not named(bus, "archiver").lag)
        assert bus.state().trimmed > numbers[0]
        return list(classifier.score_many(documents))

    return overflow


def test_nobody_misses_a_result_and_nobody_pauses_the_queue(
    archive, archiving, overflow, bus, idle, commit, monkeypatch
):
    monkeypatch.setattr(positions, "REPLY_BYTES", 50_000)
    url = idle.redis_url  # They are given no way to OpenSearch.
    Subscriber(name="abandoned", server=url).close()
    Subscriber("*.negative.#", "narrow", server=url).close()
    with archiving(archive):
        commit([{"id": "held", "text": "Good."}])
        with Subscriber(name="crashed", server=url) as crashed:
            (held,) = crashed.read()
        results = [held.result, *overflow(range(20))]
        assert not any("Paused" in holdup for holdup in status.read(bus).holdups)
        assert (named(bus, "abandoned").lag, named(bus, "abandoned").passed) == (21, 0)
        for name in (None, "abandoned", "crashed", "new"):
            with Subscriber(name=name, server=url, prefetch=7) as subscriber:
                assert (receive(subscriber, 21), subscriber.read(0), subscriber.missed) == (results, [], 0)
        with Subscriber(name="narrow", server=url) as subscriber:
            assert subscriber.read(0) == []
        assert {each.lag for each in subscriptions.list_all(bus)} == {0}

        subscriptions.replay(bus, "new")
        with Subscriber(name="new", server=url, prefetch=3) as subscriber:
            subscriber.ack(subscriber.read()[1:])
        wait_for(lambda: not named(bus, "new").consumers)
        assert (named(bus, "new").unacknowledged, named(bus, "new").lag) == (1, 19)
        with Subscriber(name="new", server=url) as subscriber:
            assert receive(subscriber, 19) == [results[0], *results[3:]]


def test_what_can_no_longer_be_had_is_counted_and_said(
    archive, archiving, overflow, bus, idle, caplog, monkeypatch
):
    Subscriber(name="late", server=idle).close()
    with archiving(archive):
        results = overflow(range(20))
    with monkeypatch.context() as patch, pytest.raises(UnavailableError, match="no archiver answers"):
        patch.setattr(backfill, "REPLY_SECONDS", 0.1)
        Subscriber(server=idle, patience=0).read(0)

    for position in (1, 2):  # These two expire, and one further on is deleted.
        archive.client.delete(index=f"{archive.name}-positions", id=f"{bus.state().namespace}-{position}")
    archive.client.delete(index=archive.name, id=entries.key_of(results[5], ""))
    with archiving(archive), Subscriber(name="late", server=idle) as subscriber:
        wait_for(lambda: named(bus, "late").passed == 2)
        assert (receive(subscriber, 17), subscriber.missed) == (results[2:5] + results[6:], 3)
    assert "no longer kept, and were passed over: 3" in caplog.text

    subscriptions.delete(bus, "archiver")
    with Subscriber(server=idle) as subscriber:
        assert subscriber.read(0)[0].position - 1 == subscriber.missed == bus.state().trimmed
