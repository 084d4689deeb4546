import functools
import json
import subprocess
import sys
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import kombu
import pytest

from rts.bus import subscriptions
from rts.readers import read_documents
from tests.gateway_client import link_of
from tests.servers import wait_for
from tests.stack import receive

EXAMPLES = Path(__file__).parents[3] / "examples"
POSTS = {
    "kettle": ("positive", "I love this kettle. It is excellent, beautiful and a joy to use every morning."),
    "toaster": (
        "negative",
        "This toaster is terrible. It broke in a week, and it is an awful waste of money.",
    ),
}


@pytest.fixture
def run(stack):
    def run(*arguments):
        env = stack.env | {"no_proxy": "127.0.0.1"}
        done = subprocess.run(
            [sys.executable, *arguments], env=env, capture_output=True, text=True, timeout=300
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture
def site(tmp_path):
    menu = "".join(f'<a href="{name}.html">All about the {name}</a>' for name in ("index", *POSTS))
    (tmp_path / "index.html").write_text(f"<html><body><nav>{menu}</nav></body></html>")
    for name, (_, text) in POSTS.items():
        (tmp_path / f"{name}.html").write_text(
            f"<html><head><title>My {name}</title></head><body><nav>{menu}</nav><article>"
            f'<time datetime="2026-03-01"></time><p>{text}</p><p>{text.replace(name, "thing")}</p>'
            "</article><footer>Cookie settings</footer></body></html>"
        )
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def test_the_demos_posts_can_be_read():
    assert len(list(read_documents([EXAMPLES / "posts.jsonl"]))) == 5


def test_the_publisher(run):
    receipt, *lines = run(EXAMPLES / "publish.py").splitlines()
    assert receipt == "2 accepted, 0 repeats"
    assert sorted(line.split()[0] for line in lines) == ["negative", "positive"]


def test_a_scrapy_crawl(stack, run, site):
    with stack.subscriber("blog.#", after="now") as subscriber:
        options = ("-a", f"start={site}", "-s", f"REDIS_URL={stack.settings.redis_url}")
        run("-m", "scrapy", "runspider", EXAMPLES / "spider.py", *options)
        results = {result.url: result for result in receive(subscriber, len(POSTS))}
    for name, (label, text) in POSTS.items():
        result = results[f"{site}{name}.html"]
        assert (result.label, result.title, result.published) == (label, f"My {name}", "2026-03-01")
        assert text in result.text and "Cookie" not in result.text and "<" not in result.text


def test_a_kombu_producer(stack, run):
    with stack.subscriber("kombu.#", after="now") as subscriber:
        run(EXAMPLES / "kombu_producer.py", stack.settings.redis_url)
        labels = {result.meta["sent_as"]: result.label for result in receive(subscriber, 2)}
    assert labels == {"json": "positive", "msgpack": "negative"}


def test_an_http_post(stack, run):
    with stack.subscriber("http.#", after="now") as subscriber:
        receipt = json.loads(run(EXAMPLES / "http_post.py", link_of(stack)))
        assert {result.id for result in receive(subscriber, 2)} == set(receipt["ids"])


def test_forwarding_to_a_topic_exchange(stack, idle, bus, channel):
    pattern = f"{channel}.#"
    queue = kombu.Queue("complaints", kombu.Exchange("sentiment", type="topic"), "*.negative.*")
    with kombu.Connection(idle.redis_url) as connection, connection.SimpleQueue(queue) as complaints:
        with stack.publisher() as publisher:
            publisher.publish_many(
                [{"id": id, "text": text, "channel": channel} for id, (_, text) in POSTS.items()]
            )
        command = [sys.executable, EXAMPLES / "forward_to_kombu.py", idle.redis_url, pattern]
        with subprocess.Popen(command, env=stack.env) as forwarder:
            try:
                message = complaints.get(timeout=120)
                wait_for(lambda: [s for s in stack.status().subscriptions if channel in s.name and not s.lag])
            finally:
                forwarder.terminate()
        subscriptions.delete(stack.bus, f"kombu {pattern}")
        message.ack()
        assert message.payload["id"] == "toaster" and queue(connection).get() is None
        assert message.delivery_info["routing_key"] == message.payload["topic"]
