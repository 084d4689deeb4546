from itertools import islice

import pytest

from rts import Subscriber
from rts.bus.connection import RESULTS
from rts_services.gateway import streams
from tests.gateway_client import client_for, events, serving
from tests.servers import wait_for

PRAISE, COMPLAINT = "I love it. Excellent and wonderful.", "Terrible. An awful waste of money."


@pytest.fixture(scope="module")
def client(idle):
    with serving(idle) as link, client_for(link) as client:
        yield client


def posts(*ids, text=PRAISE):
    return [{"id": id, "text": text} for id in ids]


def take(stream, count):
    found = list(islice(stream, count))
    return [event.data["id"] for event in found], found[-1].id


def listed(client):
    return {each["name"]: each for each in client.get("/v1/subscriptions").json()}


def read_and_leave(client, count, **query):
    """From a named stream. Returns once the gateway has seen the client go."""
    with events(client, **query) as stream:
        found = take(stream, count)
    wait_for(lambda: listed(client)[query["name"]]["consumers"] == 0)
    return found


def test_a_stream_follows_its_filter_and_resumes(client, commit):
    commit(posts(1, 2, text=COMPLAINT) + posts(3))
    with events(client, pattern="*.negative.#") as stream:
        ids, last = take(stream, 1)
    with (
        events(client, last, pattern="*.negative.#") as stream,
        events(client, after="now", target="quillo") as named,
    ):
        commit([*posts(4, text=COMPLAINT), {"id": 5, "text": "The Quillo is awful.", "targets": ["Quillo"]}])
        assert ids + take(stream, 3)[0] == [1, 2, 4, 5]
        assert take(named, 1) == ([5], "5")
    with events(client, after=-2) as stream:
        assert take(stream, 2)[0] == [4, 5]
    assert listed(client) == {}


def test_a_text_cannot_forge_an_event(client, commit):
    text = "Good.\n\nid: 99\r\ndata: {}\n\n\u2028"
    commit([{"text": text}])
    with events(client) as stream:
        event = next(stream)
    assert (event.id, event.data["text"]) == ("1", text)


def test_an_unnamed_stream_says_what_was_trimmed(client, bus, commit):
    commit(posts(1, 2, 3, 4))
    with bus.redis() as redis:
        redis.xtrim(RESULTS, 1, approximate=False)
    with events(client, "1") as stream:
        assert next(stream)[1:] == ("missed", {"missed": 2})
        assert take(stream, 1)[0] == [4]


def test_a_named_stream_sends_again_whatever_the_client_did_not_acknowledge(client, commit):
    commit(posts(1, 2, 3) + posts("other", text=COMPLAINT) + posts(4))
    assert read_and_leave(client, 2, name="a/b", pattern="*.positive.#")[0] == [1, 2]
    ids, last = read_and_leave(client, 2, name="a/b")
    assert ids == [1, 2]
    commit(posts(5))
    ids, last = read_and_leave(client, 3, name="a/b", last=last)
    assert ids == [3, 4, 5]
    acknowledged = [client.post("/v1/subscriptions/a/b/ack", params={"id": last}).json() for _ in range(2)]
    assert acknowledged == [{"acknowledged": 3}, {"acknowledged": 0}]
    assert listed(client)["a/b"]["lag"] == 0

    assert client.post("/v1/subscriptions/a/b/replay").status_code == 204
    with events(client, name="a/b") as stream:
        assert take(stream, 5)[0] == [1, 2, 3, 4, 5]
        assert [client.delete("/v1/subscriptions/a/b").status_code for _ in range(2)] == [204, 404]
        assert next(stream).kind == "trouble"


def test_acknowledging_covers_only_what_came_earlier_on_that_stream(client, idle, commit):
    commit(posts(1))
    with Subscriber(name="shared", server=idle) as other:
        assert len(other.read(60)) == 1
        with events(client, name="shared") as stream:
            commit(posts(2))
            ids, second = take(stream, 1)
            other.close()
            assert ids + take(stream, 1)[0] == [2, 1]
            assert (
                client.post("/v1/subscriptions/shared/ack", params={"id": second}).json()["acknowledged"] == 1
            )
            assert listed(client)["shared"]["unacknowledged"] == 1


def test_a_named_stream_ends_so_that_the_client_acknowledges(client, commit, monkeypatch):
    monkeypatch.setattr(streams, "TURN_SECONDS", 0)
    commit(posts(1, 2))
    with events(client, name="turns") as stream:
        ids, last = take(stream, 99)
    assert ids == [1, 2] and listed(client)["turns"]["unacknowledged"] == 2
    with events(client, last, name="turns") as stream:
        assert listed(client)["turns"]["unacknowledged"] == 0
        commit(posts(3))
        ids, last = take(stream, 99)
    assert ids == [3]
    client.post("/v1/subscriptions/turns/ack", params={"id": last})


def test_streams_are_limited_and_a_closed_one_frees_its_place(client, bus, monkeypatch):
    def status():
        with client.stream("GET", "/v1/events") as reply:
            return reply.status_code

    with events(client):
        monkeypatch.setattr(streams, "MAX_STREAMS", 1)
        assert status() == 429
    wait_for(lambda: status() == 200)


@pytest.mark.parametrize(
    ("query", "last", "cause"),
    [
        ({"pattern": "negative"}, "", "can match no topic"),
        ({"min_intensity": 2}, "", "from 0 to 1"),
        ({"after": "soon"}, "", "cannot start after"),
        ({"name": "archiver"}, "", "away from the archive"),
        ({"name": ""}, "", "1 to 100"),
        ({"name": "n"}, "12", "quote it as it was sent"),
    ],
)
def test_a_wrong_subscription_is_refused(client, bus, query, last, cause):
    reply = client.get("/v1/events", params=query, headers={"Last-Event-ID": last})
    assert reply.status_code == 400 and cause in reply.json()["detail"]
    assert listed(client) == {}
