import itertools

import pytest

from rts import Publisher, Subscriber
from rts.bus import status, subscriptions
from rts.errors import InputError
from tests.servers import wait_for
from tests.stack import receive


@pytest.fixture
def score(bench):
    numbers = itertools.count()

    def score(count, size=1, **fields):
        documents = [{"id": next(numbers), "text": "x" * size, **fields} for _ in range(count)]
        Publisher(bench.url).publish_many(documents)
        return bench.drain(most_documents=2)

    return score


def ids(subscriber, count):
    return [result.id for result in receive(subscriber, count, 30)]


def gone(bench):
    wait_for(lambda: not any(one.consumers for one in subscriptions.list_all(bench.bus)))


def test_each_subscription_gets_its_topics_whenever_it_comes(bench, score):
    Subscriber("*.negative.#", "complaints", server=bench.url).close()
    score(2, title="positive")
    score(2, title="negative", channel="blogs")
    score(1, title="negative")
    with (
        Subscriber(name="complaints", server=bench.url) as named,
        Subscriber("blogs.#", server=bench.url) as other,
    ):
        assert (ids(named, 3), named.read(0)) == ([2, 3, 4], [])
        assert (ids(other, 2), other.read(0.01)) == ([2, 3], [])
    assert [(one.name, one.lag) for one in subscriptions.list_all(bench.bus)] == [("complaints", 0)]
    with pytest.raises(InputError, match=r"fixed to \*\.negative\.#"):
        Subscriber("#", "complaints", server=bench.url)


def test_a_loop_acknowledges_what_it_finished(bench, score):
    score(6)
    with pytest.raises(RuntimeError), Subscriber(name="a", server=bench.url) as subscriber:
        for result in subscriber:
            if result.id == 2:
                raise RuntimeError
    gone(bench)
    with Subscriber(name="a", server=bench.url) as subscriber:
        assert [result.id for result in itertools.islice(subscriber, 2)] == [2, 3]
    gone(bench)
    with Subscriber(name="a", server=bench.url) as subscriber:
        assert (ids(subscriber, 2), subscriber.read(0)) == ([4, 5], [])


def test_consumers_share_a_name_and_only_the_departed_are_relieved(bench, score):
    score(4)
    slow, other = (Subscriber(name="shared", server=bench.url, prefetch=2) for _ in range(2))
    assert [delivery.result.id for delivery in slow.read()] == [0, 1]
    assert (ids(other, 2), other.read(1.2)) == ([2, 3], [])
    assert subscriptions.list_all(bench.bus)[0].consumers == 2
    slow.close()
    assert ids(other, 2) == [0, 1]
    other.close()


def test_lost_connections_repeat_nothing(bench, score):
    score(4)
    with Subscriber(name="a", server=bench.url, prefetch=2) as subscriber:
        held = subscriber.read()
        for kind in ("normal", "pubsub"):
            bench.redis.client_kill_filter(_type=kind)
        assert ids(subscriber, 2) == [2, 3]
        subscriber.ack(held)
        assert subscriber.read(0) == []
    assert subscriptions.list_all(bench.bus)[0].lag == 0


def test_resuming_from_a_position(bench, score):
    score(3)
    position = Subscriber(server=bench.url).read()[0].position
    live = Subscriber(after="now", server=bench.url)
    score(1)
    assert ids(Subscriber(after=position, server=bench.url), 3) == [1, 2, 3]
    assert ids(live, 1) == [3]
    assert ids(Subscriber(after=10**6, server=bench.url), 1) == [0], "a position from an emptied Redis"


def test_replay_and_delete(bench, score):
    score(2)
    with Subscriber(name="a", server=bench.url) as subscriber:
        assert ids(subscriber, 2) == [0, 1]
        subscriptions.replay(bench.bus, "a")
        assert ids(subscriber, 2) == [0, 1]
        subscriptions.delete(bench.bus, "a")
        with pytest.raises(InputError, match="no subscription 'a'"):
            subscriber.read(0)
    for action in (subscriptions.replay, subscriptions.delete):
        with pytest.raises(InputError, match="no subscription 'a'"):
            action(bench.bus, "a")


def test_full_results_pause_the_pipeline_until_every_name_has_passed(bench, score, caplog):
    def holdups():
        return " ".join(status.read(bench.bus).holdups)

    bench.set_state("budget", 280_000)
    assert score(1, 10_000) == "empty"
    unnamed = Subscriber(server=bench.url)
    assert ids(unnamed, 1) == [0]
    assert score(5, 10_000) == "empty"
    assert score(6, 10_000) == "results full"
    assert "no named subscription" in holdups()
    fast, slow = (Subscriber(name=name, server=bench.url) for name in ("fast", "slow"))
    assert ids(fast, 10) == list(range(10))
    held = slow.read()
    slow.ack(held[1:])
    assert bench.drain() == "results full"
    assert "'slow' has 1 to acknowledge" in holdups()
    slow.ack(held[:1])
    assert bench.drain() == "empty"
    assert ids(fast, 2) == ids(slow, 2) == [10, 11]
    assert "Paused" not in holdups()
    first = ids(unnamed, 1)[0]
    assert unnamed.missed == first - 1 > 0
    new = Subscriber(name="new", server=bench.url)
    assert (ids(new, 1), new.missed) == ([first], first)
    assert f"passed over: {first}" in caplog.messages[-1]


def test_an_abandoned_name_holds_only_the_results_that_it_wants(bench, score):
    def drain():
        while (obstacle := bench.drain()) == "results full" and subscriptions.skip_unwanted(bench.bus):
            pass
        return obstacle

    bench.set_state("budget", 280_000)
    Subscriber("*.negative.#", "abandoned", server=bench.url).close()
    for title, expected in (("positive", "empty"),) * 3 + (
        ("negative", "empty"),
        ("positive", "results full"),
    ):
        score(6, 10_000, title=title)
        assert drain() == expected
    with Subscriber(name="abandoned", server=bench.url) as subscriber:
        assert (ids(subscriber, 6), subscriber.missed) == (list(range(18, 24)), 0)


def test_the_archivers_name_is_reserved(bench):
    with pytest.raises(InputError, match="away from the archive"):
        Subscriber(name="archiver", server=bench.url)
