import json
import uuid

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rts.errors import InputError
from rts.readers import read_documents
from rts.readers.fields import KNOWN
from rts.readers.items import document_from_item, parse_json
from rts.readers.options import Fields
from rts.records import Document, accept


def test_a_document_in_the_contracts_own_names_is_unchanged():
    item = {"id": 7, "text": "Good", "title": "T", "url": "u", "published": "today", "channel": "blogs"}
    item |= {"profile": "paper", "targets": ["A|a"], "meta": {"k": [1]}}
    assert document_from_item(item) == accept(item)


def test_scrapy_lists():
    item = {
        "title": ["Kettle"],
        "body": ["It is ", "not", " good.\n"],
        "url": ["https://a.test"],
        "tags": ["x"],
    }
    document = document_from_item(item | {"id": ["k"]})
    assert document == Document(
        id="k", title="Kettle", text="It is not good.", url="https://a.test", meta={"tags": ["x"]}
    )


def test_news_please():
    item = {"text": None, "maintext": "Body", "description": "Teaser", "date_publish": "2024-03-01 10:00:00"}
    document = document_from_item(item)
    assert (document.text, document.published) == ("Body", "2024-03-01 10:00:00")
    assert document.meta == {"description": "Teaser"}


def test_source_is_the_url_only_when_it_is_one():
    assert document_from_item({"text": "a", "source": "https://a.test/p"}).url == "https://a.test/p"
    assert document_from_item({"text": "a", "source": "Twitter"}).meta == {"source": "Twitter"}


@pytest.mark.parametrize(
    ("item", "text", "html"),
    [
        ({"content": "<p>Good</p>"}, None, "<p>Good</p>"),
        ({"content": {"rendered": "<p>Good</p>"}}, None, "<p>Good</p>"),
        ({"text": "<p>Good</p>"}, "<p>Good</p>", None),
        ({"body": "<3 this"}, "<3 this", None),
        ({"text": "", "html": "<p>Good</p>"}, None, "<p>Good</p>"),
        ({"text": "Good", "html": "<p>Good</p>"}, "Good", None),
        ({"text": None, "description": "A kettle"}, "", None),
        ({"text": " ", "body": "Good"}, "Good", None),
        ({"body": None, "message": "Good"}, "Good", None),
        ({"content": "", "reblog": {"content": "<p>Good</p>"}}, None, "<p>Good</p>"),
        ({"content": "It isn’t bad 👍".encode().decode("latin-1")}, "It isn’t bad 👍", None),
        ({"text": "It isn’t bad".encode().decode("cp1252")}, "It isn’t bad", None),
        ({"text": "Un café… “très” bon"}, "Un café… “très” bon", None),
        ({"Review Text": float("nan")}, "", None),
        ({"body": "café".encode()}, "café", None),
    ],
)
def test_the_body(item, text, html):
    document = document_from_item(item)
    assert (document.text, document.html) == (text, html)


@pytest.mark.parametrize(
    ("field", "targets"),
    [
        ({"target": "Acme, Inc."}, ("Acme, Inc.",)),
        ({"targets": "Acme|ACM; Bolt"}, ("Acme|ACM", "Bolt")),
        ({"targets": '["a, b"]'}, ("a, b",)),
        ({"target": ""}, ()),
        ({"target": "1"}, ()),
    ],
)
def test_targets(field, targets):
    assert document_from_item({"text": "a"} | field).targets == targets


@pytest.mark.parametrize("time", [1700000000, 1700000000000, "1700000000"])
def test_unix_times(time):
    assert document_from_item({"text": "a", "created_utc": time}).published == "2023-11-14T22:13:20+00:00"


def test_named_fields_reach_inside_and_join():
    fields = Fields((("text", "r.pros"), ("text", "Cons"), ("id", "ref")), keep=("channel",))
    item = {"r": {"pros": "Pay"}, "cons": "Hours", "ref": 3, "text": "other", "channel": "Mr. Cook"}
    document = document_from_item(item, fields)
    assert (document.id, document.text, document.channel) == (3, "Pay\n\nHours", "default")
    assert document.meta == {"r": {"pros": "Pay"}, "text": "other", "channel": "Mr. Cook"}


def test_a_channel_or_profile_that_cannot_be_ours_passes_through():
    own = {"channel": "Dr. Loaf", "profile": "https://a.test/me"}
    document = document_from_item({"text": "a"} | own)
    assert (document.channel, document.profile, document.meta) == ("default", None, own)


def test_a_uuid_is_an_id():
    assert document_from_item({"text": "a", "id": (given := uuid.UUID(int=7))}).id == str(given)


def test_meta_never_loses_a_field_to_a_clash():
    assert document_from_item({"text": "a", "k": 1, "meta": {"k": 2}}).meta == {"k": 1, "meta": {"k": 2}}


def test_what_json_allows_and_msgpack_does_not_is_kept():
    item = parse_json(b'{"text": "Great \\ud83d", "n": 123456789012345678901234567890, "\\udc00": NaN}')
    document = document_from_item(item)
    assert document.text == "Great \ufffd"
    assert document.meta == {"n": "123456789012345678901234567890", "\ufffd": None}


@pytest.mark.parametrize(
    ("item", "cause"),
    [
        ({"words": "a"}, "--text-field"),
        ({"title": "a", "comments": 5}, "'comments' is not text"),
        ({"text": {"0": "a"}}, "'text' is not text"),
        ({"reviews": ["Good", "Bad"]}, "holds 2 texts"),
        ({"text": "a", "m": parse_json("[" * 101 + "]" * 101)}, "more than 100 deep"),
        (["a"], "expected an object"),
    ],
)
def test_refusals_name_the_cause(item, cause):
    with pytest.raises(InputError, match=cause):
        document_from_item(item)


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=8),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=3,
)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.dictionaries(st.sampled_from(sorted(KNOWN)), VALUES, max_size=5))
def test_any_item_is_accepted_or_refused_in_one_line(item):
    try:
        document = document_from_item({"body": "Good"} | item)
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert accept(document).id == document.id


@pytest.mark.parametrize(
    ("fields", "targets", "about", "meta"),
    [
        (
            {"targets": "Acme, Inc., Zenith; Quillo, Ltd|Quillo"},
            ("Acme, Inc.", "Zenith", "Quillo, Ltd|Quillo"),
            (),
            [],
        ),
        ({"targets": "Acme, Corpus Books"}, ("Acme", "Corpus Books"), (), []),
        ({"About": "Hale, Birch & Sons; Zenith"}, (), ("Hale, Birch & Sons", "Zenith"), []),
        ({"about": ["Acme"]}, (), ("Acme",), []),
        ({"about": "Mother of two, and a keen traveller in my spare time"}, (), (), ["about"]),
        ({"about": {"@type": "Thing"}, "aspects": "seats"}, (), (), ["about", "aspects"]),
    ],
)
def test_names_in_fields(fields, targets, about, meta):
    document = document_from_item({"text": "x", **fields})
    assert (document.targets, document.about, list(document.meta)) == (targets, about, meta)


def test_an_exported_row_is_read_as_it_stands(tmp_path):
    row = {"id": 1, "text": "cafÃ©", "url": " a ", "published": "01/02/2024", "archive_key": "0" * 32}
    (tmp_path / "export.jsonl").write_text(json.dumps(row))
    assert list(read_documents([tmp_path / "export.jsonl"])) == [Document(**row)]
