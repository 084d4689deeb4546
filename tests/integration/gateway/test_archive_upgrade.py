"""An archive of format 1 opens whole. released/capture.py made the fixture, with release 0.2.0's code."""

import json
import time
from pathlib import Path

import msgspec
import pytest

from rts.archive import store
from rts.archive.positions import Positions
from rts.archive.posts import list_posts
from rts.archive.scope import Scope
from rts.archive.store import Archive
from rts.archive.upgrade import upgrade
from rts.bus.subscriptions import Delivery
from rts.casebase.opensearch import connect
from rts.errors import UnavailableError
from rts.records import Result
from tests.servers import wait_for

STORED = json.loads((Path(__file__).parent / "released/archive.json").read_text())
RESULTS = msgspec.convert(STORED["results"], list[Result])


@pytest.fixture
def archive(opensearch_url, channel):
    client = connect(opensearch_url)
    for suffix, index in STORED["indexes"].items():
        alias = channel + suffix.removesuffix("-1")
        client.indices.create(index=channel + suffix, body=index["definition"] | {"aliases": {alias: {}}})
        for entry in index["entries"]:
            client.index(index=alias, version_type="external", refresh=True, **entry)
    yield Archive(client, channel)
    client.indices.delete(index=f"{channel}-*")


def test_an_interrupted_upgrade_loses_and_doubles_nothing(archive, monkeypatch):
    def outage(*_):
        raise UnavailableError("stopped between the copy and the deletion")

    with pytest.raises(UnavailableError, match="being upgraded, with 7 documents to go"):
        archive.summary()
    monkeypatch.setattr(store, "READ_AT_ONCE", 2)
    archive.create()
    newer, fresh = (msgspec.structs.replace(RESULTS[2], **change) for change in ({"model": "new"}, {"id": 8}))
    archive.keep([Delivery(8, time.time(), newer), Delivery(9, time.time(), fresh)])
    assert next(upgrade(archive)) == 2
    with monkeypatch.context() as patch, pytest.raises(UnavailableError):
        patch.setattr(archive, "delete", outage)
        next(upgrade(archive))
    with pytest.raises(UnavailableError, match="being upgraded"):
        Positions(archive).look_up("queue", [1])
    # An archiver of the old release is still running, and writes through the alias.
    late = STORED["indexes"]["-1"]["entries"][1]
    archive.client.index(index=archive.name, version_type="external", **late | {"id": "late"})

    archive.create()
    assert sum(upgrade(archive)) == 5 + 1
    assert archive.formats() == {f"{archive.name}-2": 2}
    expected = [*RESULTS[:2], newer, *RESULTS[3:], RESULTS[0]]
    assert [each.result for each in Positions(archive).look_up("queue", range(1, 8))] == expected
    assert (archive.summary().documents, archive.summary().refused) == (9, {})
    assert sum(map(len, archive.stored([{"exists": {"field": "dated"}}]))) == 9

    def ids(**filters):
        return sorted(post.id for post in list_posts(archive, Scope(**filters)).posts)

    assert (ids(target="Norvane"), ids(target="Quillo"), ids(target="Bo")) == ([1, 1], [], [6])
    assert ids(label="unsupported", language="de", words="schmutzige") == [4]
    (toaster, _) = list_posts(archive, Scope(site="a.example", timezone="America/Lima")).posts
    assert str(toaster.date) == "2024-03-05"


def test_the_archiver_upgrades_while_it_stores_new_results(archive, archiving, commit):
    def count():
        try:
            return archive.summary().documents
        except UnavailableError:
            return None

    commit([{"id": "new", "text": "Good."}])
    with archiving(archive, archive_days=100_000):
        wait_for(lambda: count() == 8)
