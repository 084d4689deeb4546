"""The queue's baselines, as one would first write them: Celery's defaults, and one document a message.

They use the broker that keeps nothing on disk, and put results on a plain list: no durability to pay for.
"""

import functools
import os
import time

import celery
import msgspec
import redis

from rts import stages, wire
from rts.batch import Batch
from rts.casebase.opensearch import OpenSearchCases, connect
from rts.casebase.opensearch.search import OpenSearchEngine
from rts.records import accept
from rts.settings import Settings

STEPS = ("tokenize", "rank_domains", "form_query", "retrieve", "score")
RESULTS = "plain:results"

app = celery.Celery("plain", broker=os.getenv("RTS_BROKER_URL"))
app.conf.update(task_serializer="msgpack", accept_content=["msgpack"], task_ignore_result=True)


def _one_search_each(engine, segment, bodies):
    index = engine._indexes[segment]
    replies = (engine._client.search(index=index, body=body.partition("\n")[2]) for body in bodies)
    return [reply["hits"]["hits"] for reply in replies]


@functools.cache
def _version(id):
    OpenSearchEngine._msearch = _one_search_each
    settings = Settings.from_env()
    return OpenSearchCases(connect(settings.opensearch_url)).load(id, settings.home)


@functools.cache
def _redis():
    return redis.Redis.from_url(app.conf.broker_url)


@functools.cache
def _vader():
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    return SentimentIntensityAnalyzer()


@app.task(name="stage")
def stage(data, step):
    batch = wire.decode(data, Batch)
    output = getattr(stages, step)(batch, _version(batch.version))
    if step == "score":
        return _redis().rpush(RESULTS, msgspec.msgpack.encode(output[0]))
    return wire.encode(output)


@app.task(name="vader")
def vader(document):
    scores = _vader().polarity_scores(document["text"])
    _redis().rpush(RESULTS, msgspec.msgpack.encode(document | scores))


def send_chain(document, version):
    data = wire.encode(Batch(version=version, profile=document["profile"], documents=[accept(document)]))
    celery.chain(stage.s(step).set(queue=step) for step in STEPS).delay(data)


def send_vader(document):
    vader.apply_async((document,), queue="vader")


def collect(count):
    deadline = time.monotonic() + 60 + count
    while count:
        assert time.monotonic() < deadline, f"{count} results never came"
        _, results = _redis().blmpop(4, 1, RESULTS, direction="LEFT", count=count) or (None, [])
        count -= len([msgspec.msgpack.decode(result) for result in results])
