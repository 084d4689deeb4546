"""Export, rescore and forget."""

import base64
import json
import secrets
import time

import msgspec
import pytest
import redis
from opensearchpy import helpers

from rts import Classifier
from rts.archive import compaction, forgotten, store
from rts.archive.client import ArchiveClient
from rts.archive.posts import list_posts
from rts.archive.rescore import Progress, rescore
from rts.archive.scope import Scope
from rts.bus import case_changes, dead
from rts.bus.subscriptions import Delivery
from rts.errors import InputError
from rts.records import Case, Review, Watched
from tests.servers import wait_for

ACME = Watched("Acme", ("ACME Corp",), sites=("acme.example",))


def stored(archive, **filters):
    archive.refresh()
    return [each for batch in archive.stored(Scope(**filters).filters(unscored=True)) for each in batch]


def drained(stack):
    def is_drained():
        now = stack.status()
        return not now.backlog and not next(each.lag for each in now.subscriptions if each.name == "archiver")

    wait_for(is_drained)


def test_an_export_is_read_back_to_the_same_documents_and_doubles_nothing(stack, http, channel, tmp_path):
    documents = [
        {"id": 1, "text": "The NV kettle is excellent.", "targets": ["Norvane|NV", "Quillo"]},
        {"id": "1", "text": "Late again.", "title": "Delays", "about": ["Acme, Inc."], "aspects": True},
        {"id": "007", "text": "<b>cafÃ©</b> is bad", "url": " https://a.example/ ", "profile": "paper"},
        {"id": 4, "text": "Fine. " * 20_000, "published": "01/02/2024"},
        {"id": 5, "text": "", "published": "March 5, 2024", "meta": {"text": [{"text": "a"}], "id": None}},
    ]
    documents = [document | {"channel": channel} for document in documents]
    twice = {"text": "Great service.", "channel": channel}
    with stack.publisher() as publisher:
        publisher.publish_many([*documents, twice, twice])
    drained(stack)
    archive = ArchiveClient(stack.settings).archive
    before = stored(archive, channel=channel)

    stack.rts("archive", "export", "--channel", channel, "--output", path := tmp_path / "export.jsonl")
    assert http.get("/v1/archive/export", params={"channel": channel}).content == path.read_bytes()
    exported = [json.loads(line) for line in path.read_text().splitlines()]
    assert len(exported) == 7
    for document in documents:
        (found,) = (each for each in exported if each["id"] == document["id"])
        assert found == {"profile": "rts", "archive_key": found["archive_key"]} | document

    assert "Published 7 documents" in stack.rts("publish", path).stderr
    drained(stack)
    after = stored(archive, channel=channel)
    assert [(each.key, each.result) for each in after] == [(each.key, each.result) for each in before]
    assert all(new.scored > old.scored for new, old in zip(after, before, strict=True))


def test_a_crawl_after_the_watch_list_changed_is_the_same_document(archive, keep, classifier):
    page = {"text": "Acme was awful.", "url": "https://acme.example/1"}
    watching = Classifier(version=classifier.version, watched=[ACME])
    for each in (classifier, watching, classifier):
        keep(result := each.score(page))
        assert [each.result for each in stored(archive)] == [result]


def test_rescore_does_what_is_out_of_date_in_place_and_resumes(archive, keep, classifier, monkeypatch):
    documents = [
        {"id": 1, "text": "ACME Corp was awful."},
        {"id": 2, "text": "A lovely flight.", "title": "Rome", "url": "https://acme.example/2"},
        {
            "id": 3,
            "text": "The NV kettle is excellent.",
            "targets": ["Norvane|NV", "Quillo"],
            "profile": "fast",
        },
        {"id": 4, "text": "Poor food.", "about": ["Zeta"], "meta": {"n": 1}},
        {"id": 5, "text": ""},
    ]
    results = list(classifier.score_many(documents))
    keep(*results[:3], *(msgspec.structs.replace(each, model="old") for each in results[3:]), age=1_000)
    before = [each[:2] for each in stored(archive)]
    watching = Classifier(version=classifier.version, watched=[ACME])
    monkeypatch.setattr(store, "READ_AT_ONCE", 2)

    interrupted = rescore(archive, watching, [])
    assert next(interrupted) == Progress(5)
    first = next(interrupted)
    *_, rest = rescore(archive, watching, [])
    assert (first.rescored + rest.rescored, first.changed + rest.changed, rest.checked) == (4, 2, 5)
    assert [each[:2] for each in stored(archive)] == before
    assert [archive.find(id=each["id"])[0] for each in documents] == list(watching.score_many(documents))
    assert list_posts(archive, Scope(target="acme")).total == 2
    assert list(rescore(archive, watching, []))[-1] == Progress(5, 5)

    assert list(rescore(archive, classifier, []))[-1].rescored == 2
    assert list_posts(archive, Scope(target="acme")).total == 0


def test_rescore_applies_a_watched_name_and_tells_no_subscriber(stack, http, channel):
    name = f"Norvane{secrets.token_hex(3)}"
    http.post("/v1/documents", json={"text": f"{name} was awful.", "channel": channel})
    drained(stack)
    scored = stack.bus.state().scored
    stack.rts("watch", "add", name)
    assert "Rescored: 1." in stack.rts("archive", "rescore", "--channel", channel).stderr
    assert http.get("/v1/posts", params={"target": name}).json()["total"] == 1
    stack.rts("watch", "remove", name)
    lines = http.post("/v1/archive/rescore", params={"channel": channel}).text.splitlines()
    assert json.loads(lines[-1]) == {"total": 1, "checked": 1, "rescored": 1, "changed": 1}
    assert stack.bus.state().scored == scored


@pytest.mark.parametrize("during_the_write", [False, True])
def test_a_result_on_its_way_does_not_bring_back_what_was_forgotten(
    archive, classifier, monkeypatch, during_the_write
):
    def forget():
        hashes = [forgotten.url_hash("a.example/1"), forgotten.case_hash("mine")]
        archive.forgotten.record(hashes, committed + 1)

    def write(sources, write=archive.write_sources):
        forget()
        return write(sources)

    committed, quote = time.time(), Case("mine", "shop", 1, 1, 1, "Secret words.")
    page = classifier.score({"id": 1, "text": "Secret words.", "url": "https://www.a.example/1/#top"})
    other = msgspec.structs.replace(classifier.score({"id": 2, "text": "Bad."}), cases=[quote])
    monkeypatch.setattr(archive, "write_sources", write) if during_the_write else forget()
    archive.keep([Delivery(1, committed, page), Delivery(2, committed, other)])
    assert [(each.result.id, each.result.cases[0].excerpt) for each in stored(archive)] == [(2, "")]
    archive.keep([Delivery(3, committed + 2, page)])
    assert len(stored(archive)) == 2, "a later crawl is kept"


def test_the_disk_is_compacted_once_after_forgetting_has_settled(archive):
    archive.forgotten.record([forgotten.id_hash(1)], time.time())
    assert not compaction.compact_after_forgetting(archive)
    archive.forgotten.record([forgotten.id_hash(2)], time.time() - compaction.SETTLE_SECONDS - 1)
    assert [compaction.compact_after_forgetting(archive) for _ in range(2)] == [True, False]


def places_with(marker, stack):
    """Every Redis key, OpenSearch index and file of the home that holds the marker."""
    found = set()
    for url in {stack.settings.url("redis"), stack.settings.url("broker")}:
        with redis.Redis.from_url(url) as client:
            read = {
                b"string": client.get,
                b"hash": client.hgetall,
                b"set": client.smembers,
                b"stream": client.xrange,
                b"list": lambda key: client.lrange(key, 0, -1),
                b"zset": lambda key: client.zrange(key, 0, -1),
                b"none": str,
            }
            keys = client.keys()
            found |= {key.decode() for key in keys if marker in repr(read[client.type(key)](key))}
    client = ArchiveClient(stack.settings).archive.client
    client.indices.refresh(index="rts-*")
    for index in client.indices.get_alias(index="rts-*"):
        is_parts = index == "rts-parts"  # These are in base64.
        for hit in helpers.scan(client, index=index, size=50 if is_parts else 1_000):
            source = hit.get("_source", {})
            if marker in repr(base64.b64decode(source["data"]) if is_parts else source):
                found.add(index)
    files = (path for path in stack.home.rglob("*") if path.is_file())
    return found | {
        str(path.relative_to(stack.home)) for path in files if marker.encode() in path.read_bytes()
    }


def test_forget_leaves_the_text_nowhere(stack, http, channel):
    marker = f"zq{secrets.token_hex(6)}"
    text = f"The flimsy kettle of {marker} leaked scalding water, a dreadful and dangerous kettle."
    url, client = f"https://a.example/{channel}", ArchiveClient(stack.settings)
    case = Review(id="another-id", text=text, label="negative", domain=channel)
    assert case_changes.submit(stack.bus, case_changes.Change(add=[case]), 120)
    with stack.publisher() as publisher:
        publisher.publish({"id": channel, "text": text, "url": url, "channel": channel})
        publisher.publish({"id": "other", "text": text.replace(marker, "mine"), "channel": channel})
    with stack.bus.redis() as connection:
        broken = msgspec.msgpack.encode({"id": 9, "text": text, "url": url, "channel": "not.a.channel"})
        connection.xadd("rts:intake", {"kind": "document", "source": "", "body": broken})
    wait_for(lambda: any(marker.encode() in letter.body for letter in dead.letters(stack.bus)))
    drained(stack)
    assert {"rts:results", "rts:dead", "rts-archive-2", "rts-parts", "cases.jsonl"} <= places_with(
        marker, stack
    )

    removed = http.post("/v1/archive/forget", params={"url": url}).json()
    assert removed == {
        "archived": 1,
        "waiting": 0,
        "results": 1,
        "dead_letters": 1,
        "cases": 1,
        "excerpts": 1,
    }
    wait_for(lambda: not places_with(marker, stack))  # The old version and Redis's old log go a moment later.
    (other,) = stored(client.archive, channel=channel)
    assert [case.excerpt for case in other.result.cases if case.id == "another-id"] == [""]
    assert "Nothing is kept" in stack.rts("archive", "forget", "--id", channel).stderr
    with pytest.raises(InputError, match="by its id or its URL"):
        client.forget()
