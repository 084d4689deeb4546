"""What release 0.1.0 stored opens whole. released/capture.py made the fixture, with that release's code."""

import json
from pathlib import Path

import msgspec
import pytest
import redis

from rts import Classifier, Result
from rts.archive.scope import Scope
from rts.archive.store import Archive
from rts.archive.upgrade import upgrade
from rts.bus import dead, leases
from rts.bus.broker import Broker
from rts.bus.connection import Bus
from rts.casebase.opensearch import connect
from rts.reports.trends import over_time
from rts.settings import Settings
from rts_services.pipeline import chain
from tests.servers import redis_server, wait_for
from tests.stack import Stack, receive

STORED = json.loads((Path(__file__).parent / "released/stored.json").read_text())
RESULTS = msgspec.convert(STORED["results"], list[Result])


@pytest.fixture(scope="module")
def archive(opensearch_url):
    archive = Archive(client := connect(opensearch_url), "released")
    client.indices.create(index="released-1", body=STORED["index"] | {"aliases": {"released": {}}})
    for entry in STORED["entries"]:
        client.index(index="released", version_type="external", refresh=True, **entry)
    archive.create()
    list(upgrade(archive))
    yield archive
    client.indices.delete(index="released-*")


@pytest.fixture(scope="module")
def upgraded(opensearch_url, tmp_path_factory):
    with redis_server() as url, redis.Redis.from_url(url) as client:
        for command in STORED["redis"]:
            client.execute_command(*(part.encode("latin-1") for part in command))
        # A broker that outlived the upgrade still has that release's batches, under that release's version.
        settings = Settings(redis_url=url)
        for lease in leases.active(Bus(url)):
            Broker(url).put(lease, b"a payload that no longer decodes")
            chain.send(chain.application(settings), lease, settings)
        with Stack(
            tmp_path_factory.mktemp("upgraded"), redis_url=url, opensearch_url=opensearch_url
        ) as stack:
            wait_for(lambda: not stack.status().backlog)
            yield stack


def holds(record, fields):
    """Whether a record has all of these fields, with these values. It may have gained others."""
    if isinstance(fields, dict):
        return all(holds(record[name], value) for name, value in fields.items())
    if isinstance(fields, list):
        return len(record) == len(fields) and all(map(holds, record, fields))
    return record == fields


def test_results_and_the_intake(upgraded):
    results = receive(upgraded.subscriber(), len(RESULTS) + len(STORED["waiting"]))
    assert holds(json.loads(msgspec.json.encode(results[: len(RESULTS)])), STORED["results"])
    expected = Classifier(home=upgraded.home).score_many(STORED["waiting"])
    assert {each.id: each for each in results[len(RESULTS) :]} == {each.id: each for each in expected}


def test_subscriptions_keep_their_filters_places_and_unacknowledged_results(upgraded):
    assert {each.name: str(each.filter) for each in upgraded.status().subscriptions} == {
        "archiver": "#",
        "brand": "#, target 'Norvane', intensity from 0.1",
        "complaints": "*.negative.#",
        "misspelt": "*.Negative.#",
    }
    assert [each.id for each in receive(upgraded.subscriber(name="complaints"), 2)] == [3, 4]
    assert receive(upgraded.subscriber(name="brand"), 1) == RESULTS[:1]


def test_dead_letters(upgraded):
    (letter,) = dead.letters(upgraded.bus)
    assert (letter.body, letter.source, letter.stage) == (b"\xff not JSON", "blog:items", "dispatcher")


def test_the_archive_and_storing_its_results_again_doubles_none(archive, upgraded):
    assert [archive.find(id=result.id) for result in RESULTS] == [[result] for result in RESULTS]
    assert over_time(archive, "target", Scope()).series[0].name == "Norvane"
    archiver = next(each for each in upgraded.status().subscriptions if each.name == "archiver")
    assert (upgraded.bus.state().format, archiver.passed) == (2, 0), "their positions are yet to be recorded"
    assert archive.keep(upgraded.subscriber().read(limit=len(RESULTS))) == []
    archive.client.indices.refresh(index=archive.name)
    assert archive.summary().documents == len(RESULTS)
