"""Filters, lists and rankings. The results are written here, so that no test leans on a verdict."""

import datetime

import pytest

from rts.archive import ranking, store
from rts.archive.posts import list_posts, whole_post
from rts.archive.ranking import rank
from rts.archive.scope import Scope
from rts.errors import InputError
from rts.records import Aspect, Passage, Result, Target
from tests.servers import wait_for

SCORES = {"positive": 0.9, "negative": -0.9, "neutral": 0.0, "unsupported": None}


def result(id, label="positive", text="Some words.", **fields):
    fields = {"score": SCORES[label], "language": "en"} | fields
    return Result(
        id=id, label=label, topic=f"web.{label}.hotels", profile="rts", model="m", text=text, **fields
    )


def acme(label, *spans, about=False):
    return Target("Acme", label, SCORES.get(label), list(spans), about)


@pytest.fixture
def ids(archive):
    return lambda **filters: sorted(post.id for post in list_posts(archive, Scope(**filters)).posts)


def test_a_label_is_toward_the_target_and_a_declared_target_counts(archive, keep, ids, monkeypatch):
    text = "Lovely holiday. Acme lost our Bags. Superb hotel."
    bags = Aspect("Bags", (30, 34), "negative", -0.9, "Acme")
    hotel = Aspect("hotel", (43, 48), "positive", 0.9)
    keep(
        result(1, text=text, targets=[acme("negative", (16, 20))], aspects=[bags, hotel]),
        result(2, "negative", "Acme was good.", targets=[acme("positive", (0, 4))], language="de"),
        result(
            3,
            "negative",
            "We flew. It was bad.",
            targets=[acme("negative", about=True)],
            passages=[Passage((9, 20), -0.9)],
        ),
        result(4, "negative", targets=[acme("absent")]),
        result(5, "unsupported"),
    )
    assert (ids(), ids(label="unsupported"), ids(label="negative")) == ([1, 2, 3, 4], [5], [2, 3, 4])
    assert (ids(target="ACME"), ids(target="acme", label="negative"), ids(language="DE")) == (
        [1, 2, 3],
        [1, 3],
        [2],
    )
    assert (
        ids(aspect=["bags", "luggage"], aspect_label="negative", target="Acme") == ids(aspect="hotel") == [1]
    )
    assert ids(aspect="bags", aspect_label="positive") == ids(aspect="hotel", target="Acme") == []

    def shown(**filters):
        posts = list_posts(archive, Scope(**filters), "negative").posts
        return {p.id: (p.label, p.passage, [p.passage[a:b] for a, b in p.marks]) for p in posts}

    assert shown(aspect="hotel") == {1: ("positive", text, ["hotel"])}
    monkeypatch.setattr("rts.archive.posts.SHORT_CHARACTERS", 0)
    assert shown(target="Acme", label="negative") == {
        1: ("negative", "Acme lost our Bags. Superb hotel.", ["Acme"]),
        3: ("negative", "It was bad.", []),
    }
    assert shown(aspect="hotel") == shown(words="hotels") == {1: ("positive", "Superb hotel.", ["hotel"])}
    assert list(shown(target="Acme"))[-1] == 2


@pytest.mark.parametrize(
    ("timezone", "late_day"), [("UTC", 22), ("America/New_York", 21), ("Pacific/Kiritimati", 22)]
)
def test_a_day_is_the_same_in_every_zone_and_a_moment_is_not(archive, keep, ids, timezone, late_day):
    dates = {1: "2024-12-22", 2: "2024-12-22 00:00:00", 3: "2024-12-22T00:00:00Z", 4: None}
    keep(*(result(id, published=published) for id, published in dates.items()))
    days = {1: 22, 2: 22, 3: late_day}
    posts = {post.id: post for post in list_posts(archive, Scope(timezone=timezone)).posts}
    assert {id: post.date.day for id, post in posts.items() if not post.undated} == days
    assert whole_post(archive, posts[3].key, timezone).date.day == late_day
    for day in (datetime.date(2024, 12, number) for number in (21, 22, 23)):
        assert ids(since=day, until=day, timezone=timezone) == [id for id in days if days[id] == day.day]
    assert ids(since=datetime.date.min, until=datetime.date.max, timezone=timezone) == [1, 2, 3, 4]
    assert ids(days=1, timezone=timezone) == [4]


def test_pages_hold_every_post_once_in_any_order(archive, keep, monkeypatch):
    archive.client.indices.put_settings(index=archive.name, body={"max_result_window": 10})
    monkeypatch.setattr(store, "READ_AT_ONCE", 10)
    keep(*(result(n, score=n % 3 / 7, targets=[acme("positive", about=True)]) for n in range(25)))
    for sort, scope in [(sort, Scope()) for sort in ("newest", "oldest", "negative")] + [
        ("positive", Scope(target="Acme"))
    ]:
        pages = [list_posts(archive, scope, sort, 5)]
        while pages[-1].next:
            pages.append(list_posts(archive, scope, sort, 5, pages[-1].next))
        assert [page.total for page in pages] == [25] * 5
        assert sorted(post.id for page in pages for post in page.posts) == list(range(25))
    assert sorted(each.result.id for batch in archive.stored([]) for each in batch) == list(range(25))
    for cursor in (pages[0].next, "é", "e30="):
        with pytest.raises(InputError, match="`after` must be"):
            list_posts(archive, Scope(), "newest", 5, cursor)


def test_sites_are_ranked_for_one_brand_and_none_is_cut(archive, keep, monkeypatch):
    monkeypatch.setattr(ranking, "_NAMES_AT_ONCE", 2)
    sites = {"a": (1, 0), "b": (8, 2), "c": (9, 21), "d": (0, 2), "e": (0, 1)}
    keep(
        *(
            result(f"{label}{n}", url=f"https://{site}/", targets=[acme(label, about=True)])
            for site, counts in sites.items()
            for label, count in zip(("negative", "positive"), counts, strict=True)
            for n in range(count)
        )
    )

    def names(*sort, **options):
        ranked = rank(archive, "site", Scope(target="Acme"), *sort, **options)
        return ranked.total, "".join(row.name for row in ranked.rows)

    assert (names(), names("negative"), names("negative_share")) == ((5, "cbdae"), (5, "cbade"), (5, "bacde"))
    assert (names("name", offset=3, limit=1), names(contains="B")) == ((5, "d"), (1, "b"))
    (row,) = rank(archive, "target", Scope()).rows
    assert (row.name, row.documents, row.negative, row.positive) == ("Acme", 44, 18, 26)
    assert rank(archive, "channel", Scope()).rows[0].positive == 44


# A language, a text, a query in another form than the text's, and what it must mark.
SEARCHES = [
    ("ar", "كانت البطارية ضعيفة.", "بطارية", "البطارية"),
    ("zh", "手机的电池不耐用。", "电池", "电池"),
    ("zh", "这茶很香。", "茶", "茶"),
    ("nl", "De kamers waren vies.", "kamer", "kamers"),
    ("fr", "L’hôtel a des chambres étroites.", "hotel", "L’hôtel"),
    ("fr", "Les sièges sont durs.", "siege", "sièges"),
    ("de", "Die Flüge waren verspätet.", "Flug", "Flüge"),
    ("id", "Makanannya tidak enak.", "makanan", "Makanannya"),
    ("it", "Il prezzo dell'albergo è alto.", "alberghi", "dell'albergo"),
    ("ja", "モバイルバッテリーがすぐ切れる。", "ﾊﾞｯﾃﾘｰ", "バッテリー"),
    ("pt", "As refeições eram frias.", "refeição", "refeições"),
    ("ru", "Проблемы с батареей.", "батарея", "батареей"),
    ("es", "Las habitaciones son sucias.", "habitación", "habitaciones"),
    ("tr", "ODALARI çok kirliydi.", "oda", "ODALARI"),
    ("tr", "Akşam yemeği soğuktu.", "akşam yemek", "Akşam yemeği"),
    ("sv", "Batteriet är dåligt.", "batteriet", "Batteriet"),
]


def test_words_are_found_in_each_language(archive, keep):
    keep(*(result(n, text=text, language=code) for n, (code, text, *_) in enumerate(SEARCHES)))
    keep(result("apart", text="池塘边没有电。", language="zh"))
    for _, text, query, marked in SEARCHES:
        posts = list_posts(archive, Scope(words=query)).posts
        assert [(p.passage, [p.passage[a:b] for a, b in p.marks]) for p in posts] == [(text, [marked])], query


def test_the_routes(http, channel):
    def get(path, **query):
        return http.get(path, params={"channel": channel, **query})

    post = {"text": "An awful kettle.", "url": "https://a.example/", "published": "2024-03-05"}
    http.post("/v1/documents", json=post | {"channel": channel})
    day = {"since": "2024-03-05", "until": "2024-03-05", "timezone": "America/Lima"}
    (listed,) = wait_for(lambda: get("/v1/posts", q="kettles", **day).json().get("posts"))
    assert (listed["date"], listed["site"], listed["marks"]) == ("2024-03-05", "a.example", [[9, 15]])
    assert get(f"/v1/posts/{listed['key']}").json()["result"]["text"] == post["text"]
    assert get("/v1/posts/absent").status_code == 404
    assert get("/v1/counts", sort="negative_share").json()["rows"][0]["name"] == "a.example"
    for wrong in ({"timezone": "../x"}, {"label": "bad"}, {"since": "2024-03-06", "until": "2024-03-05"}):
        assert get("/v1/posts", **wrong).status_code == 400
