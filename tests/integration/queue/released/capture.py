"""Writes stored.json: what a release leaves in Redis and the archive. Run it in a checkout of that release.

    PYTHONPATH=. python PATH/TO/capture.py [OPENSEARCH_URL]

Redis is saved as commands, with bytes as Latin-1, since a dump would load only in a Redis as new as this one.
"""

import contextlib
import json
import sys
import tempfile
from pathlib import Path

import kombu
import msgspec
import redis

from rts.casebase.opensearch import connect
from tests import servers
from tests.stack import Stack, receive

SCORED = [
    {"id": 1, "text": "The Norvane kettle is excellent.", "targets": ["Norvane|NV", "Quillo"]},
    {"id": "b", "text": "An awful kettle, a waste of money.", "channel": "shop", "meta": {"n": [1, None]}},
    {
        "id": 3,
        "text": "Terrible toaster. I hate it.",
        "url": "https://a.example/3",
        "published": "2024-03-05",
    },
    {"id": 4, "text": "A dreadful, broken lamp.", "profile": "paper"},
    {"id": 5, "text": ""},
]
WAITING = [
    {"id": "leased", "text": "A lovely lamp.", "targets": ["lamp"], "meta": {"k": 1}},
    {"id": "document", "html": "<p>A poor lamp.</p>", "channel": "shop", "profile": "paper"},
    {"id": "item", "text": "A fine chair."},
    {"id": "kombu", "text": "A wobbly chair."},
]


def commands(client):
    for key in sorted(client.keys("rts:*")):
        kind = client.type(key)
        if kind == b"hash":
            yield ["HSET", key, *(part for pair in client.hgetall(key).items() for part in pair)]
        elif kind == b"list":
            yield ["RPUSH", key, *client.lrange(key, 0, -1)]
        elif kind == b"stream":
            for id, fields in client.xrange(key):
                yield ["XADD", key, id, *(part for pair in fields.items() for part in pair)]
            for group in client.xinfo_groups(key):
                yield ["XGROUP", "CREATE", key, group["name"], group["last-delivered-id"]]
                for held in client.xpending_range(key, group["name"], "-", "+", 100):
                    yield ["XCLAIM", key, group["name"], held["consumer"], "0", held["message_id"], "FORCE"]


with contextlib.ExitStack() as opened:
    url = sys.argv[1] if sys.argv[1:] else opened.enter_context(servers.opensearch_server())
    home = opened.enter_context(tempfile.TemporaryDirectory())
    stack = opened.enter_context(Stack(home, options=("--no-gateway",), opensearch_url=url))
    client, search = redis.Redis.from_url(stack.settings.redis_url), connect(url)
    for document in SCORED:
        stack.publisher().publish(document)
        servers.wait_for(lambda: not stack.status().backlog)
    results = receive(stack.subscriber(), len(SCORED))
    with stack.subscriber("*.negative.#", "complaints") as subscriber:
        subscriber.ack(subscriber.read()[:1])
    stack.subscriber(name="brand", target="Norvane", min_intensity=0.1).close()
    stack.subscriber("*.Negative.#", "misspelt").close()
    client.rpush("blog:items", b"\xff not JSON")
    servers.wait_for(lambda: stack.status().dead_letters)
    stack.rts("scale", "scorer", 0)
    stack.publisher().publish(WAITING[0])
    client.rpush("blog:items", json.dumps(WAITING[2]))
    with kombu.Connection(stack.settings.redis_url) as connection:
        connection.Producer().publish(WAITING[3], routing_key="rts.documents", serializer="msgpack")
    servers.wait_for(lambda: stack.status().in_flight == 3)
    stack.rts("scale", "dispatcher", 0)
    stack.publisher().publish(WAITING[1])
    client.delete("rts:roster")
    search.indices.refresh(index="rts-archive")
    hits = search.search(index="rts-archive", body={"version": True})["hits"]["hits"]
    index = search.indices.get(index="rts-archive")["rts-archive-1"]
    stored = {
        "results": msgspec.to_builtins(results),
        "waiting": WAITING,
        "redis": [
            [part if isinstance(part, str) else part.decode("latin-1") for part in command]
            for command in commands(client)
            if command[1] != b"rts:roster"
        ],
        "index": {
            "mappings": index["mappings"],
            "settings": {"analysis": index["settings"]["index"]["analysis"]},
        },
        "entries": [{"id": hit["_id"], "version": hit["_version"], "body": hit["_source"]} for hit in hits],
    }
    Path(__file__).with_name("stored.json").write_text(json.dumps(stored) + "\n")
