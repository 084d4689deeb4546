import datetime
import json
import time
import uuid

import kombu
import pytest
import redis

from rts import Publisher, Subscriber
from rts.bus import dead, intake, leases, status
from rts.bus.connection import FORMAT, Bus
from rts.bus.lists import Lists
from rts.entries import document_of
from rts.errors import InputError, IntakeFullError, StoreError, UnavailableError
from rts.records import accept
from rts.settings import Settings
from rts_services.stack.servers import free_port


def numbered(count, size=1, first=0):
    return [{"id": n, "text": "x" * size} for n in range(first, first + count)]


def ids(bench):
    with Subscriber(server=bench.url, prefetch=100_000) as subscriber:
        return [delivery.result.id for delivery in subscriber.read(0)]


def test_a_retry_gives_one_result_and_new_text_another(bench):
    publisher = Publisher(bench.url)
    assert publisher.publish_many(numbered(3)) == (3, 0)
    bench.drain()
    assert publisher.publish_many([*numbered(3), {"id": 1, "text": "edited"}]) == (1, 3)
    bench.drain()
    assert ids(bench) == [0, 1, 2, 1]


def test_equal_documents_in_one_call_are_each_counted_and_a_retry_is_still_safe(bench):
    documents = ["Great service"] * 9 + ["Slow"]
    assert Publisher(bench.url).publish_many(documents[:4]) == (4, 0)
    assert Publisher(bench.url).publish_many(iter(documents)) == (6, 4)
    bench.drain()
    assert ids(bench) == [accept(text).id for text in documents]


def test_an_endless_stream_is_counted_in_bounded_memory(monkeypatch):
    monkeypatch.setattr(intake, "MOST_COUNTED", 3)
    packer = intake.Packer()
    assert len({packer.pack(accept(str(n % 5))).digest for n in range(40)}) == 40


def test_equal_items_from_different_lists_are_different_documents(bench):
    for name in ("north:items", "south:items", "south:items"):
        bench.redis.rpush(name, '{"text": "Great service"}')
    Lists(bench.bus, bench.settings).pull()
    assert sorted(entry.source for entry in bench.acquire().entries) == ["north:items", "south:items"]


def test_no_list_is_taken_unless_the_settings_name_it(bench):
    bench.redis.rpush("cart:42:items", "socks")
    Lists(bench.bus, Settings(redis_url=bench.url)).pull()
    assert (bench.redis.llen("cart:42:items"), bench.acquire()) == (1, "empty")


def test_of_two_dispatchers_that_saw_the_same_entries_one_leases_them(bench):
    Publisher(bench.url).publish_many(numbered(3))
    waiting = leases.peek(bench.bus, most_leases=9, most_documents=9)
    assert leases.acquire(bench.bus, waiting, 2).documents == 2
    assert leases.acquire(bench.bus, waiting, 3) is None
    assert bench.acquire().entries == waiting.entries[2:]


def test_the_repeat_window_ends(bench):
    bench.set_state("repeat_seconds", 1)
    publisher = Publisher(bench.url)
    publisher.publish("again")
    time.sleep(1.05)
    assert publisher.publish_many(["again"]) == (1, 0)


def test_documents_before_a_bad_one_are_kept(bench):
    with pytest.raises(InputError, match=r"limit is 20,000,000.*before this: 2"):
        Publisher(bench.url).publish_many(iter(["a", "b", "x" * 20_000_001, "c"]))
    assert status.read(bench.bus).backlog == 2


def test_a_full_intake_refuses_and_drops_nothing(bench):
    bench.set_state("budget", 400_000)
    publisher = Publisher(bench.url, timeout=0)
    publisher.publish_many(numbered(10, 10_000))
    with pytest.raises(IntakeFullError, match="rts status"):
        publisher.publish({"id": 10, "text": ""})
    assert "The intake is full, so publishers wait." in status.read(bench.bus).holdups
    bench.drain()
    publisher.publish({"id": 10, "text": ""})
    bench.drain()
    assert ids(bench) == list(range(11))


def test_batches_are_bounded_in_count_bytes_and_number(bench):
    Publisher(bench.url).publish_many([*numbered(4), *numbered(2, 600_000, 4), *numbered(2, 2_000_000, 6)])
    sizes = [len(bench.acquire(most_documents=3, most_leases=4).entries) for _ in range(4)]
    assert sizes == [3, 2, 1, 1]
    assert bench.acquire(most_leases=4) == "busy"


def test_a_commit_counts_once_however_often_it_is_made(bench):
    Publisher(bench.url).publish_many(numbered(3))
    first = bench.acquire()
    (second,) = leases.requeue(bench.bus, first.lease, failed=False)
    assert leases.requeue(bench.bus, first.lease, failed=False) == [], "one dispatcher wins"
    for leased in (first, second, first):
        bench.commit(leased)
    leases.dead_letter(bench.bus, first.lease, "scorer", {first.entries[0].id: "too late"})
    now = status.read(bench.bus)
    assert (ids(bench), now.backlog, now.dead_letters, now.memory.intake) == ([0, 1, 2], 0, 0, 0)
    assert leases.active(bench.bus) == []


def test_a_failed_append_keeps_the_entry(bench):
    Publisher(bench.url).publish("kept")
    bench.redis.set("rts:results", "not a stream")
    with pytest.raises(UnavailableError):
        bench.commit(bench.acquire())
    assert bench.redis.xlen("rts:intake") == 1


def test_only_failures_split_a_batch_and_only_failures_are_counted(bench):
    Publisher(bench.url).publish_many(numbered(3))
    leased = bench.acquire()
    for failed in (False, False, True, False):
        (leased,) = leases.requeue(bench.bus, leased.lease, failed=failed)
    singles = leases.requeue(bench.bus, leased.lease, failed=True)
    assert [[document_of(entry).id for entry in single.entries] for single in singles] == [[0], [1], [2]]
    first = singles[0].lease
    assert (
        leases.record_failure(bench.bus, first, "scorer", "died")
        == leases.record_failure(bench.bus, first, "scorer", "died")
        == []
    )
    (again,) = leases.requeue(bench.bus, first, failed=True)
    assert leases.record_failure(bench.bus, first, "scorer", "late") is None
    assert leases.record_failure(bench.bus, again.lease, "tokenizer", "died") == []
    assert leases.record_failure(bench.bus, again.lease, "scorer", "") == ["died"]


def test_lists_and_kombu_queues_are_taken_in_order_and_others_left(bench):
    bench.redis.rpush("blog:items", *map(json.dumps, numbered(2) * 2))
    others = ("celery", "blog:requests", "rts:stage:x:items")
    for key in others:
        bench.redis.rpush(key, "{}")
    bench.redis.set("string:items", "x")
    with kombu.Connection(bench.url) as connection:
        send = connection.Producer(routing_key="rts.documents").publish
        send({"id": 2, "text": "json", "published": datetime.datetime(2020, 1, 2)})
        for _ in range(2):
            send({"id": 3, "body": "msgpack"}, serializer="msgpack")
        send({"id": 4, "text": "with a priority"}, priority=5)
    Lists(bench.bus, bench.settings).pull()
    documents = [document_of(entry) for entry in bench.acquire().entries]
    assert [document.id for document in documents] == [0, 1, 2, 3, 4]
    assert (documents[2].published[:10], documents[3].text) == ("2020-01-02", "msgpack")
    assert [bench.redis.llen(key) for key in ("blog:items", "rts.documents", *others)] == [0, 0, 1, 1, 1]


def test_kombu_may_send_plain_text_or_a_uuid(bench):
    id = uuid.UUID(int=7)
    with kombu.Connection(bench.url) as connection:
        for body in ("Très bon", "Très bon!".encode(), "{laughs} Good", '{"text": "Made JSON"}'):
            connection.Producer().publish(body, routing_key="rts.documents")
        connection.Producer().publish({"id": id, "text": "Good", "job": id}, routing_key="rts.documents")
    Lists(bench.bus, bench.settings).pull()
    documents = [document_of(entry) for entry in bench.acquire().entries]
    assert [each.text for each in documents] == [
        "Très bon",
        "Très bon!",
        "{laughs} Good",
        "Made JSON",
        "Good",
    ]
    assert (documents[-1].id, documents[-1].meta) == (str(id), {"job": str(id)})


def test_a_redis_filled_by_a_list_still_drains(bench):
    bench.redis.config_set("maxmemory", bench.redis.info("memory")["used_memory"] + 8_000_000)
    pushed = 0
    with pytest.raises(redis.OutOfMemoryError):
        while True:
            bench.redis.rpush("blog:items", json.dumps({"id": pushed, "text": "x" * 20_000}))
            pushed += 1
    bench.redis.config_set("maxmemory", bench.redis.info("memory")["used_memory"] - 500_000)
    with pytest.raises(IntakeFullError):
        Publisher(bench.url, timeout=0).publish("no room")
    lists, received = Lists(bench.bus, bench.settings), []
    with Subscriber(name="late", server=bench.url) as subscriber:
        for _ in range(pushed):
            lists.pull()
            bench.drain()
            subscriber.ack(deliveries := subscriber.read(0))
            received += [delivery.result.id for delivery in deliveries]
    assert received == list(range(pushed))


def test_dead_letters_keep_their_bytes_and_can_be_retried_or_dropped(bench):
    bench.redis.rpush("blog:items", b"\xff one", b"two", b"three")
    Lists(bench.bus, bench.settings).pull()
    lease, entries = bench.acquire()
    leases.dead_letter(bench.bus, lease, "dispatcher", {entry.id: "not JSON" for entry in entries})
    one, two, _ = dead.letters(bench.bus)
    assert (one.body, one.source, one.cause) == (b"\xff one", "blog:items", "not JSON")
    with pytest.raises(InputError, match="no dead letter '-'"):
        dead.drop(bench.bus, [two.id, "-"])
    assert (dead.drop(bench.bus, [two.id]), dead.retry(bench.bus), dead.retry(bench.bus)) == (1, 2, 0)
    assert [(entry.kind, entry.body) for entry in bench.acquire().entries] == [
        ("item", one.body),
        ("item", b"three"),
    ]


def test_a_redis_that_evicts_is_refused(bench):
    bench.redis.config_set("maxmemory-policy", "allkeys-lru")
    with pytest.raises(InputError, match=r"allkeys-lru.*noeviction"):
        Bus(bench.url)


def test_a_newer_format_is_refused(bench):
    bench.set_state("format", FORMAT + 1)
    with pytest.raises(StoreError, match="Upgrade"):
        Publisher(bench.url)


def test_an_unreachable_redis_is_named_without_its_password():
    with pytest.raises(UnavailableError, match=r"redis://\*\*\*@127.0.0.1.*rts up") as raised:
        Publisher(f"redis://:hush@127.0.0.1:{free_port()}/0")
    assert "hush" not in str(raised.value)
