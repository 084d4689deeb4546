"""One watch list between homes and stacks. The texts here are model-written."""

import json
import uuid

import httpx
import kombu
import pytest
import redis
from msgspec.structs import replace

from rts import Classifier, Publisher, Watched, WatchList
from rts.bus.watched import StoredList
from rts.errors import UnavailableError
from rts.settings import Settings
from rts.watchlist import for_scoring, saved
from rts_services.dispatcher import Dispatcher
from rts_services.pipeline import chain
from tests import servers
from tests.stack import receive


def names(watched):
    return [name.name for name in watched]


def test_changes_made_with_no_server_are_joined_with_the_stacks_once(bench, tmp_path):
    offline, online = (
        WatchList(Settings(home=tmp_path / "mine", redis_url=url)) for url in (None, bench.url)
    )
    colleague = WatchList(Settings(home=tmp_path / "theirs", redis_url=bench.url))
    colleague.add("Acme|ACME Corp", "Old")
    offline.add("Acme|AC", "Mine")
    assert online.read() == (Watched("Acme", ("ACME Corp", "AC")), Watched("Mine"), Watched("Old"))

    colleague.remove("Mine")
    colleague.add("Theirs")
    offline.remove("Old")
    offline.add("Acme", replace=True)
    assert online.read() == colleague.read() == offline.read() == (Watched("Acme"), Watched("Theirs"))

    bench.redis.flushdb()
    assert names(online.read()) == names(StoredList(bench.bus).read().names) == ["Acme", "Theirs"]


def test_a_named_redis_that_is_away_refuses_changes_and_does_not_stop_scoring(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("RTS_HOME", str(tmp_path))
    WatchList().add("Acme")
    with servers.redis_server() as url:
        monkeypatch.setenv("RTS_REDIS_URL", url)
        watch_list = WatchList()
        watch_list.add("Zenith")
    with pytest.raises(UnavailableError):
        watch_list.add("Lost")
    assert names(for_scoring()) == ["Acme", "Zenith"]
    assert "Using this home's copy" in caplog.text

    (tmp_path / "stack").mkdir()
    (tmp_path / "stack/urls.env").write_text(f"RTS_REDIS_URL={url}")
    watch_list.add("Kept")
    assert names(saved(tmp_path)) == ["Acme", "Kept", "Zenith"]


@pytest.mark.parametrize(("text", "documents"), [("nothing", 256), ("Acme", 50)])
def test_the_dispatcher_sends_waiting_changes_and_counts_their_cost(
    bench, tmp_path, monkeypatch, text, documents
):
    sent = []
    monkeypatch.setattr(chain, "send", lambda _, lease, __: sent.append(lease))
    dispatcher = Dispatcher(replace(bench.settings, home=tmp_path))
    WatchList(Settings(home=tmp_path)).add("Acme")
    post = {"text": text + " x" * 1_000, "profile": "fast"}
    Publisher(bench.url).publish_many([post | {"id": n} for n in range(300)])
    dispatcher.admit()
    assert sent[0].documents in (documents, documents + 1)
    assert names(StoredList(bench.bus).read().names) == ["Acme"]

    (tmp_path / "watch.json").write_text("damaged")
    dispatcher.admit()
    assert len(sent) == 2


def test_every_way_in_is_judged_as_rts_score_would(stack):
    channel, settings = uuid.uuid4().hex, stack.settings
    address, token = stack.output.split("Page")[1].split()[0].split("/#token=")
    web = httpx.Client(base_url=f"{address}/v1", headers={"Authorization": f"Bearer {token}"}, timeout=60)
    wanted, unwanted = (
        "Lovely holiday, superb hotel. Vorlix was awful",
        "Vile hotel, awful food. Vorlix is great",
    )
    by_site = {"text": "Dreadful. They lost my bags.", "url": "https://vorlix.example/1"}
    fields = [{"text": wanted}] * 3 + [{"html": f"<p>{wanted}</p>"}, by_site, {"text": unwanted}]
    documents = [each | {"id": n, "channel": channel} for n, each in enumerate(fields)]
    everything = stack.subscriber(f"{channel}.#", after="now")
    start = stack.bus.state().scored

    stack.rts("watch", "add", "Vorlix, Inc.|Vorlix")
    try:
        assert web.post("/watch", json={"name": "Vorlix, Inc.", "sites": ["vorlix.example"]}).json()[0][
            "aliases"
        ]
        redis.Redis.from_url(settings.redis_url).rpush("watch:items", json.dumps(documents[0]))
        with kombu.Connection(settings.redis_url) as connection:
            connection.Producer().publish(documents[1], routing_key="rts.documents")
        web.post("/documents", json=documents[2])
        stack.publisher().publish_many(documents[3:])
        results = sorted(receive(everything, len(documents)), key=lambda result: result.id)
        assert results == list(Classifier(home=stack.home).score_many(documents))
        assert web.post("/score", json=documents[0]).json()["targets"][0]["name"] == "Vorlix, Inc."
    finally:
        assert web.delete("/watch/Vorlix, Inc.").status_code == 204
    assert web.delete("/watch/Vorlix, Inc.").status_code == 404
    assert web.put("/watch", json=[5]).status_code == 400
    assert "Vorlix, Inc." not in names(saved(stack.home)) + [
        each["name"] for each in web.get("/watch").json()
    ]

    options = ("--target", "vorlix, inc.", "--target-label", "negative", "--language", "en", "--idle", 0)
    printed = stack.rts("subscribe", f"{channel}.#", *options).stdout
    assert sorted(json.loads(line)["id"] for line in printed.splitlines()) == [0, 1, 2, 3, 4]
    query = {"pattern": f"{channel}.#", "target_label": "positive", "language": "en", "after": start}
    with web.stream("GET", "/events", params=query) as events:
        first = next(line for line in events.iter_lines() if line.startswith("data:"))
    assert json.loads(first.removeprefix("data:"))["id"] == 5
