import datetime
import json
import logging
import time

import msgspec
import pytest
from opensearchpy.exceptions import TransportError

from rts.archive import entries
from rts.archive.dates import day_of
from rts.archive.scope import Scope
from rts.archive.store import Archive, Summary
from rts.archive.views import opposing
from rts.bus import status, subscriptions
from rts.bus.subscriber import Delivery
from rts.errors import InputError, StoreError, UnavailableError
from rts.reports.trends import over_time
from tests.servers import wait_for

DAY = 86_400
PRAISE, COMPLAINT = "I love it. Excellent and wonderful.", "Terrible. An awful waste of money."
CROWDED = {"id": "crowded", "text": "Ada, Bo and Cy are great.", "targets": ["Ada", "Bo", "Cy"]}


@pytest.fixture
def client(archive):
    return archive.client


def test_a_result_is_kept_once_and_a_late_copy_does_not_replace_a_newer(archive, keep, classifier):
    result = classifier.score({"id": 1, "text": PRAISE})
    newer = msgspec.structs.replace(result, model="newer")
    assert keep(result, result, age=60) == keep(newer) == keep(result, age=60) == []
    assert archive.find(id=1) == [newer]
    keep({"id": 1, "text": COMPLAINT}, {"id": 1, "text": PRAISE, "channel": "other"})
    assert archive.summary() == Summary(3, {})


def test_another_target_other_meta_or_another_source_is_another_entry(archive, keep, classifier):
    post = {"id": 1, "text": "I love Acme. Zeta is awful."}
    variants = [
        {},
        {"targets": ["Acme"]},
        {"targets": ["Zeta"]},
        {"meta": {"shop": 1}},
        {"meta": {"shop": 2}},
    ]
    for _ in range(2):
        copy = Delivery(1, time.time(), classifier.score(post), "#2")
        assert archive.keep([copy]) == keep(*(post | variant for variant in variants)) == []
    assert archive.summary().documents == 6
    assert [each.name for each in over_time(archive, "target", Scope(target=["acme", "zeta"])).series] == [
        "Acme",
        "Zeta",
    ]


def test_no_value_of_a_users_breaks_the_mapping(archive, keep, classifier):
    documents = [
        {"meta": {"a": 1}, "published": "last Tuesday", "url": "http://[broken"},
        {"meta": {"a": {"b": [1, "x", {}]}, "a.b": 2**63, "": None, "_id": 3}, "published": "0001-01-01"},
        {"meta": {str(number): number for number in range(2_000)}, "published": "9999-12-31T23:59:59-23:00"},
        {"id": "i" * 40_000, "title": "t" * 40_000, "url": f"https://{'h' * 40_000}/"},
        {"text": f"{'w' * 40_000} {'w' * 1_000} is good", "targets": ["w" * 1_000]},
        {"text": f"Good {entries.MARK}and\x00 bad{entries.UNMARK} \U0001f600"},
        {"text": "", "id": 2**64 - 1},
    ]
    results = [classifier.score({"text": PRAISE} | document) for document in documents]
    assert keep(*results) == []
    assert [archive.find(id=result.id) for result in results] == [[result] for result in results]


@pytest.mark.parametrize(
    ("published", "expected"),
    [
        ("2024-03-05T23:30:00-02:00", "2024-03-06"),
        ("2024-03-05 10:00:00", "2024-03-05"),
        ("Tue, 05 Mar 2024 10:00:00 GMT", "2024-03-05"),
        ("March 5, 2024", "2024-03-05"),
        ("5 Mar 2024", "2024-03-05"),
        ("3/25/2024", "2024-03-25"),
        *((odd, "2025-01-01") for odd in (None, "", "03/05/2024", "yesterday", "1900-01-01", "2031-01-01")),
    ],
)
def test_a_doubtful_date_counts_as_the_time_of_scoring(published, expected):
    scored = datetime.datetime(2025, 1, 1, tzinfo=datetime.UTC).timestamp()
    assert str(day_of(published, scored, datetime.UTC)) == expected


def test_a_refused_result_is_kept_unindexed_and_blocks_nothing(archive, keep, client):
    client.indices.put_settings(index=archive.name, body={"mapping.nested_objects.limit": 2})
    ((refused, cause),) = keep(PRAISE, CROWDED, COMPLAINT)
    assert refused == "crowded"
    assert archive.summary() == Summary(3, {cause: 1})
    assert archive.find(id="crowded")[0].text == CROWDED["text"]
    assert over_time(archive, "domain", Scope()).overall.documents == 2


def test_a_result_too_large_for_the_server_leaves_a_note(archive, keep, client, monkeypatch):
    def bulk(*, body, send=client.bulk, **options):
        if len(body) > 20_000:
            raise TransportError(413, "too large")
        return send(body=body, **options)

    monkeypatch.setattr(client, "bulk", bulk)
    assert keep(PRAISE, {"id": "long", "text": "Good. " * 5_000}, COMPLAINT) == [
        ("long", "request_too_large")
    ]
    assert archive.summary() == Summary(3, {"request_too_large": 1})


def test_results_expire_by_when_they_were_scored(archive, keep):
    keep({"id": "old", "text": PRAISE}, age=31 * DAY)
    keep({"id": "new", "text": PRAISE, "published": "2001-01-01"}, age=29 * DAY)
    assert archive.expire(30) == 1
    assert (len(archive.find(id="old")), len(archive.find(id="new"))) == (0, 1)


def test_a_newer_format_is_refused(archive, client):
    client.indices.put_mapping(index=archive.name, body={"_meta": {"format": entries.FORMAT + 1}})
    for use in (archive.create, archive.summary):
        with pytest.raises(StoreError, match="Upgrade RTS"):
            use()
    with pytest.raises(UnavailableError, match="no archive yet"):
        Archive(client, "test-absent").summary()


def test_another_programs_index_is_left_alone(archive, client):
    client.indices.create(index=(name := f"{archive.name}-foreign"))
    with pytest.raises(StoreError, match=f"{name} is not an RTS archive"):
        Archive(client, name).create()


def test_the_archiver_loses_nothing_to_a_full_disk_or_a_deleted_index(
    archive, archiving, client, bus, commit, caplog
):
    def stored(id):
        client.indices.refresh(index=f"{archive.name}*")
        try:
            return archive.find(id=id)
        except UnavailableError:
            return []

    caplog.set_level(logging.INFO, "rts")
    limits = {"blocks.read_only_allow_delete": False, "blocks.write": True, "mapping.nested_objects.limit": 2}
    client.indices.put_settings(index=archive.name, body=limits)
    commit([{"id": "first", "text": PRAISE}, CROWDED])
    with archiving(archive):
        holdup = wait_for(
            lambda: [said for said in status.read(bus).holdups if "archiver is waiting" in said]
        )
        assert "cluster_block_exception" in holdup[0] and "lift the block" in holdup[0]
        assert [(each.name, each.lag) for each in subscriptions.list_all(bus)] == [
            (subscriptions.ARCHIVER, 2)
        ]
        client.indices.put_settings(index=archive.name, body={"blocks.write": False})
        wait_for(lambda: subscriptions.list_all(bus)[0].lag == 0)
        assert stored("first") and "result not searchable" in caplog.messages

        client.indices.delete(index=f"{archive.name}-*")
        commit([{"id": "second", "text": PRAISE}])
        wait_for(lambda: stored("second"))


def test_views_are_judged_on_the_subject_and_not_the_whole_document(archive, keep, classifier):
    glowing = "A wonderful phone with a superb screen. I love it, and highly recommend it. " * 6
    keep(
        {"id": 1, "text": f"{glowing}\n\nThe battery life is terrible, just awful."},
        {
            "id": 2,
            "text": "\U0001f50b\U0001f50b Excellent BATTERY life, I love it.",
            "url": "http://www.a.example",
        },
        {"id": 3, "text": "\U0001f50b\U0001f50b Excellent BATTERY life, I love it."},
        {"id": 4, "text": "The life of the batteries is good enough, I suppose."},
        {"id": 5, "text": "The battery is awful, and so is nearly everything else in my life."},
        {"id": 6, "text": PRAISE},
    )
    views = opposing(archive, classifier, "battery life", Scope())
    assert (views.matches, views.together) == (4, True)
    assert [view.id for view in views.negative] == [1] and archive.find(id=1)[0].score > 0
    strong, mild = views.positive
    assert strong.id in (2, 3) and mild.id == 4 and strong.score > mild.score > 0
    assert [strong.passage[start:end] for start, end in strong.marks] == ["BATTERY life"]
    assert archive.find(key=mild.key)[0].id == 4

    narrowed = opposing(archive, classifier, "battery life", Scope(site="WWW.a.example"))
    assert [view.id for view in narrowed.positive + narrowed.negative] == [2]
    apart = opposing(archive, classifier, "life awful everything", Scope())
    assert (apart.matches, apart.together) == (1, False)


def test_the_exact_phrase_comes_first_and_only_its_sentence_is_judged(archive, keep, classifier):
    keep(
        {"id": "apart", "text": "Wonderful room, superb service!"},
        {"id": "exact", "text": "The room service was quite good."},
        {"id": "against", "text": "Lovely pool. The room service is terrible. Otherwise a wonderful hotel."},
    )
    views = opposing(archive, classifier, "room service", Scope())
    assert [(view.id, view.exact) for view in views.positive] == [("exact", True), ("apart", False)]
    assert [(view.passage, view.span) for view in views.negative] == [
        ("The room service is terrible.", (13, 42))
    ]


def test_a_long_text_is_kept_whole_and_its_start_is_searched(archive, keep, classifier):
    text = f"A lovely kettle. {'It is here. ' * (entries.SEARCHED_CHARACTERS // 12)}An awful toaster."
    keep({"id": "long", "text": text})
    assert archive.find(id="long")[0].text == text
    assert [opposing(archive, classifier, query, Scope()).matches for query in ("kettle", "toaster")] == [
        1,
        0,
    ]


def test_a_query_is_only_words(archive, keep, classifier):
    keep(PRAISE, COMPLAINT, "Great " + "\U0001f600" * 400 + " kettle " + "\U0001f600" * 400)
    counts = {"*": 0, "label:positive": 0, "love OR terrible": 0, "-love": 1, '"love': 1, "\ud83d love": 1}
    for query, count in (counts | {"kettle": 1}).items():
        assert opposing(archive, classifier, query, Scope()).matches == count, query
    for query in (" ", "x" * 201):
        with pytest.raises(InputError, match="1 to 200 characters"):
            opposing(archive, classifier, query, Scope())


def test_trends_count_by_date_and_by_the_label_toward_each_target(archive, keep):
    both = "The Norvane is excellent and I love it. The Quillo is terrible, an awful waste of money."
    keep(
        {"text": both, "targets": ["Norvane", "Quillo", "Absent"], "published": "2024-03-01"},
        {"text": f"I bought a Norvane. {PRAISE}", "targets": ["NORVANE"], "published": "2024-04-10"},
        {"text": COMPLAINT, "url": "https://www.a.example/1"},
        {"text": ""},
    )
    everything = over_time(archive, "site", Scope())
    assert (everything.overall.documents, everything.undated) == (3, 1)
    (site,) = over_time(archive, "site", Scope(days=1)).series
    assert (site.name, site.documents, sum(site.negative)) == ("a.example", 1, 1)

    trends = over_time(archive, "target", Scope(target="norvane"))
    norvane, quillo = trends.series
    days = [str(time.date()) for time in trends.times]
    assert (trends.step_seconds, days[0], days[-1]) == (DAY, "2024-03-01", "2024-04-10")
    assert (norvane.name.lower(), norvane.positive) == ("norvane", [1, *[0] * 39, 1])
    assert (quillo.name, quillo.documents, quillo.negative[0]) == ("Quillo", 1, 1)
    assert over_time(archive, "domain", Scope(channel="none")).series == []


def test_rts_search_shows_what_the_queue_scored(stack, http, channel):
    good, bad = "The battery life is excellent, I love it.", "[red]Awful[/red] battery life, terrible \x1b[2J"
    http.post("/v1/documents", json=[{"text": text, "channel": channel} for text in (good, bad)])
    wait_for(
        lambda: http.get("/v1/search", params={"q": "life", "channel": channel}).json().get("matches") == 2
    )
    lines = stack.rts("search", "battery life", "--channel", channel).stdout.splitlines()
    views = [(view["label"], view["passage"]) for view in map(json.loads, lines)]
    assert views == [("positive", good), ("negative", bad)]
    table = stack.rts("search", "battery", "life", "--channel", channel, "--format", "table").stdout
    assert any("The battery" in line and "[red]Awful" in line for line in table.splitlines())
    assert "\x1b[2J" not in table


def test_rts_search_takes_several_targets(stack, http, channel):
    names = ["Norvane", "Quillo", "Tessory"]
    posts = [
        {"text": f"The {name} charger is excellent.", "targets": [name], "channel": channel} for name in names
    ]
    http.post("/v1/documents", json=posts)
    wait_for(
        lambda: http.get("/v1/search", params={"q": "charger", "channel": channel}).json().get("matches") == 3
    )
    done = stack.rts("search", "charger", "--channel", channel, "--target", "Norvane", "--target", "Quillo")
    assert sorted(json.loads(line)["passage"].split()[1] for line in done.stdout.splitlines()) == names[:2]


def test_an_absent_target_reaches_no_subscriber_trend_or_search(stack, http, channel):
    def get(path, **query):
        return http.get(path, params={"channel": channel, **query}).json()

    names = ["Norvane", "Quillo"]
    http.post(
        "/v1/documents",
        json={"text": "The Norvane charger is excellent.", "targets": names, "channel": channel},
    )
    wait_for(lambda: get("/v1/search", q="charger", target="Norvane").get("matches"))
    assert get("/v1/search", q="charger", target="Quillo")["matches"] == 0
    assert [series["name"] for series in get("/v1/trends", by="target")["series"]] == ["Norvane"]
    with stack.subscriber(f"{channel}.#", target="Norvane") as subscriber:
        (delivery,) = subscriber.read(0)
    assert delivery.result.targets[1].label == "absent"
    with stack.subscriber(f"{channel}.#", target="Quillo") as subscriber:
        assert subscriber.read(0) == []
