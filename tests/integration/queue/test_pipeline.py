"""The commands and the library against the shared `rts up`."""

import base64
import json
import re
import sys
import urllib.request

import pytest
import redis
from prometheus_client.parser import text_string_to_metric_families

from rts import Classifier
from rts.bus.registry import ROLES
from tests import posts
from tests.servers import wait_for
from tests.stack import receive


def lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_the_queue_gives_what_the_classifier_gives(stack):
    page = f"<html><title>A page</title><body><article><p>{posts.post(1)}</p></article></body></html>"
    documents = [posts.mixed_document(n) for n in range(300)]
    documents += [posts.document(n, profile="paper") for n in range(300, 400)]
    documents += [
        {"id": "page", "html": page, "url": "https://example.com/", "meta": {"n": [1, None]}},
        {"id": "empty", "text": ""},
        {"id": "target", "text": "I love Acme. Zeta is awful.", "targets": ["Acme", "Zeta|Z"]},
        {"id": "large", "text": posts.post(2, sentences=110_000)},
    ]
    assert len(documents[-1]["text"]) > 5_000_000
    documents = [document | {"channel": "same"} for document in documents]
    with stack.subscriber("same.#", after="now") as subscriber, stack.publisher() as publisher:
        publisher.publish_many(documents)
        got = {result.id: result for result in receive(subscriber, len(documents))}
    assert got == {result.id: result for result in Classifier(home=stack.home).score_many(documents)}


@pytest.mark.skipif(sys.platform != "linux", reason="psutil lists memory maps only on Linux")
def test_of_the_pipeline_only_the_scorer_loads_the_encoder(stack):
    asked = {"text": "Not what I hoped for from Acme.", "targets": ["Acme"], "channel": "loads"}
    with stack.subscriber("loads.#", after="now") as subscriber, stack.publisher() as publisher:
        publisher.publish_many([asked | {"profile": profile} for profile in ("rts", "fast", "paper")])
        receive(subscriber, 3)
    loaded = {
        role
        for role, processes in stack.processes().items()
        if role in (*ROLES, "archiver")
        and any("onnxruntime" in mapped.path for process in processes for mapped in process.memory_maps())
    }
    assert loaded == {"scorer"}


def test_publish_and_subscribe_commands(stack):
    texts = [
        "Acme is wonderful, I love it!",
        "Acme is a terrible waste of money.",
        "Awful, it broke at once.",
    ]
    rows = [json.dumps({"id": n, "text": text}) for n, text in enumerate(texts)]
    rows.insert(1, "{broken")
    publish = ("publish", "-", "--channel", "cli", "--target", "Acme")
    done = stack.rts(*publish, input="\n".join(rows), check=False)
    assert done.returncode == 2
    assert re.search(r":2: .*\nPublished 3 documents", done.stderr)
    first = lines(stack.rts("subscribe", "cli.negative.#", "--name", "cli", "--count", 1))
    second = lines(stack.rts("subscribe", "--name", "cli", "--count", 1, "--with-text"))
    assert sorted(row["id"] for row in first + second) == [1, 2]
    assert "text" not in first[0] and second[0]["text"] in texts
    narrow = ("cli.negative.#", "--target", "acme", "--target", "zeta", "--min-intensity", 0.3, "--idle", 0)
    assert [row["id"] for row in lines(stack.rts("subscribe", *narrow))] == [1]
    listed = {row["name"]: row["filter"] for row in lines(stack.rts("subscriptions", "list"))}
    assert listed["cli"] == {"pattern": "cli.negative.#"}
    stack.rts("subscriptions", "delete", "cli")
    assert "cli" not in [one.name for one in stack.status().subscriptions]


def test_dead_letter_commands(stack):
    redis.Redis.from_url(stack.settings.redis_url).rpush("dead:items", b"\xff confidential")
    wait_for(lambda: stack.status().dead_letters)
    (letter,) = (row for row in lines(stack.rts("dead", "list")) if row["source"] == "dead:items")
    assert base64.b64decode(letter["body"]) == b"\xff confidential"
    assert "not valid JSON" in letter["cause"]
    buried = stack.status().totals.buried
    stack.rts("dead", "retry", letter["id"])
    wait_for(lambda: stack.status().totals.buried > buried)
    assert stack.rts("dead", "drop", check=False).returncode == 2
    stack.rts("dead", "drop", "--all")
    assert stack.status().dead_letters == 0
    assert "confidential" not in "".join(stack.logs().values())


def test_status_metrics_and_health(stack):
    wait_for(lambda: not stack.status().holdups)
    (status,) = lines(stack.rts("status"))
    assert status["model"] == Classifier(home=stack.home).score("good").model
    assert status["workers"]["tokenizer"] == 1
    address = re.search(r"(http://\S+)/metrics", stack.output)[1]
    text = urllib.request.urlopen(f"{address}/metrics").read().decode()
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    assert ("rts_workers", {"stage": "scorer"}, 1) in [sample[:3] for sample in samples]
    assert urllib.request.urlopen(f"{address}/healthz").status == 200
    assert urllib.request.urlopen(f"{address}/readyz").status == 200
    with pytest.raises(urllib.error.HTTPError, match="403"):
        urllib.request.urlopen(
            urllib.request.Request(f"{address}/status", headers={"Host": "rebound.example"})
        )


def test_secrets_stay_private(stack):
    password = re.search(r":(\w+)@", stack.settings.redis_url)[1]
    assert password not in stack.output + "".join(stack.logs().values())
    processes = [process for some in stack.processes().values() for process in some]
    assert password not in str([process.cmdline() for process in processes])
    for name in ("urls.env", "stack.json", "redis/redis.conf"):
        assert (stack.home / "stack" / name).stat().st_mode & 0o777 == 0o600
    sockets = [socket for process in processes for socket in process.net_connections()]
    assert {socket.laddr.ip for socket in sockets if socket.status == "LISTEN"} == {"127.0.0.1"}


def test_one_rts_up_to_a_home(stack):
    done = stack.rts("up", check=False)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "already running" in done.stderr
