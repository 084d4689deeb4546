import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rts.errors import InputError
from rts.readers import jsons
from rts.readers.nested import documents_in
from rts.readers.options import Fields

ROWS = [{"id": 1, "text": "Café"}, {"id": 2, "text": "Bad"}]
LINES = "".join(json.dumps(row) + "\n" for row in ROWS)


@pytest.mark.parametrize("name", ["a.json", "a.jsonl", "a"])
@pytest.mark.parametrize(
    "content",
    [
        LINES,
        json.dumps(ROWS),
        json.dumps(ROWS, indent=2).encode("utf-16"),
        "\n".join(json.dumps(row, indent=1) for row in ROWS),
        json.dumps({"message": "ok", "data": {"count": 2, "reviews": ROWS}}),
        json.dumps({"reviews": ROWS}, indent=1),
        json.dumps([{"shop": "a", "description": "A shop", "reviews": [row]} for row in ROWS]),
    ],
)
def test_every_shape_under_every_name(texts, name, content):
    assert texts(name, content) == ["Café", "Bad"]


SAID = [{"id": 1, "message": "Café"}, {"id": 2, "message": "Bad"}]


@pytest.mark.parametrize(
    "value",
    [
        {"ok": True, "message": "Found two", "results": SAID},
        {"id": "r7", "message": "Found two", "data": {"page": SAID}},
        {"id": "r7", "message": "Found two", "response": {"found": ROWS}},
        {"post": ROWS[0], "comment": ROWS[1]},
        [{"message": "Café", "data": {"seen": 3}}, SAID[1]],
        {"code": 0, "message": "Found two", "comments": SAID},
        {"text": "Found two", "items": ROWS},
        {"id": 9, "description": "A shop", "opinions": SAID},
        {"data": ROWS, "includes": {"users": [{"id": 5, "description": "Keen cook"}]}},
        {"shop": "a", "comments": ["Café", "Bad"]},
        {"data": {"texts": ["Café", "Bad"]}},
        {"id": 1, "body": "Café", "replies": {"data": {"children": [{"data": {"id": 2, "body": "Bad"}}]}}},
        {"by": "a", "message": "Café", "replies": [{"by": "b", "message": "Bad", "replies": []}]},
        {"text": "Café", "comments": ["Bad"]},
        [
            {"text": "Café", "entities": {"hashtags": [{"text": "x"}]}},
            {"text": "Bad", "sentences": ["B", "ad"]},
        ],
        [{"id": 1, "message": "Café", "items": [{"description": "A mug"}]}, SAID[1]],
        {
            "orderedItems": [
                {"object": {"content": "Café"}},
                {"object": "https://a.test"},
                {"object": ROWS[1]},
            ]
        },
        {"feed": {"entry": [{"content": {"label": row["text"], "attributes": {}}} for row in ROWS]}},
        {"reviews": [{"rating": 1, "text": {"text": row["text"], "languageCode": "en"}} for row in ROWS]},
        {"review": {"0": "Café", "1": "Bad"}},
        {"id": {"a": 1, "b": 2}, "text": {"a": "Café", "b": "Bad"}},
        {"id": [1, 2], "text": ["Café", "Bad"]},
        {"columns": ["id", "text"], "index": [0, 1], "data": [[1, "Café"], [2, "Bad"]]},
        {"0": ROWS[0], "1": ROWS[1]},
        {"0": "Café", "1": "Bad"},
    ],
)
def test_envelopes_threads_lists_and_frames_read_alike_from_a_file_and_a_request(read, value):
    documents, errors = read("a.json", json.dumps(value))
    assert ([document.text for document in documents], errors) == (["Café", "Bad"], [])
    assert list(documents_in([value])) == documents


def test_a_reply_knows_its_post_and_is_not_kept_twice(read):
    thread = {
        "id": 1,
        "text": "a",
        "channel": "forum",
        "replies": [{"id": 2, "text": "b", "replies": ROWS[:1]}],
    }
    documents, _ = read("a.jsonl", json.dumps(thread) + "\n")
    assert [document.meta for document in documents] == [{}, {"reply_to": 1}, {"reply_to": 2}]
    assert {document.channel for document in documents} == {"forum"}


def test_what_is_passed_over_or_joined_is_counted(texts, caplog):
    value = {"message": "Found two", "data": [{"text": ["Not", "good"]}, {"id": 3}, {"id": 4}]}
    assert texts("a.json", json.dumps(value)) == ["Not good"]
    assert "a description beside the records (1)" in caplog.text and "items with no text (2)" in caplog.text
    assert "--text-field 'text[]' (1)" in caplog.text


@pytest.mark.parametrize(
    "value",
    [
        {"page": {"found": [{"n": 1, "said": {"words": "So good"}}, {"n": 2, "said": {"words": "So bad"}}]}},
        [{"id": 1, "said": {"words": "So good"}}, {"id": 2, "said": {"words": "So bad"}}],
        {"a": {"words": "So good"}, "b": {"words": "So bad"}},
        {"words": {"0": "So good", "1": "So bad"}},
        {"status": {"answers": ["So good", "So bad"]}},
        {"message": "Done", "data": [{"words": "So good"}, {"words": "So bad"}]},
        {"timestamp": 1, "message": "Done", "data": ["So good", "So bad"]},
    ],
)
def test_the_error_for_an_unknown_shape_names_a_field_that_works(read, texts, value):
    documents, errors = read("a.json", json.dumps(value))
    assert not documents
    path = re.search("as in --text-field '(.*)'", errors[0])[1]
    assert texts("a.json", fields=Fields((("text", path),))) == ["So good", "So bad"]


def test_a_bad_document_in_a_request_is_numbered():
    with pytest.raises(InputError, match="document 2: no `text`"):
        list(documents_in(["Good", b'{"colour": "red"}']))


def test_an_array_of_strings(texts):
    assert texts("a.json", '["a", "b"]') == ["a", "b"]


@pytest.mark.parametrize(
    "bad", ['{"text": "cut', "junk", "7", '{"words": "a"}', pytest.param('{"a":' * 5000, id="deep")]
)
@pytest.mark.parametrize("name", ["a.jsonl", "a"])
def test_a_bad_line_costs_only_itself(read, name, bad):
    documents, errors = read(name, f"{bad}\n{LINES}\n{bad}\n{LINES}")
    assert [document.id for document in documents] == [1, 2, 1, 2]
    assert [error.split(": ")[0] for error in errors] == [f"{name}:1", f"{name}:5"]


def test_an_array_resumes_after_a_bad_item(read):
    documents, (error,) = read("a.json", '[\n{"text": "a"},\n{"text": oops},\n{"text": "c \\ud83d"}\n]')
    assert [document.text for document in documents] == ["a", "c \ufffd"]
    assert error.startswith("a.json:3: not valid JSON")


def test_a_wrapped_record_without_text_is_reported(read):
    documents, (error,) = read("a.json", json.dumps({"data": [*ROWS, {"words": "So bad"}]}))
    assert len(documents) == 2 and error.startswith("a.json:1 (record 3): no `text`")


def test_an_array_cut_short_is_reported(read):
    documents, (error,) = read("a.json", json.dumps(ROWS)[:-1])
    assert len(documents) == 2 and "cut short" in error


def test_a_wrapper_larger_than_a_row_is_streamed(monkeypatch):
    monkeypatch.setattr(jsons, "MAX_ROW", 100)
    text = json.dumps({"tags": ["x"], "total": 40, "data": {"reviews": ROWS * 20}, "paging": {"next": 1}})
    blocks = [text[at : at + 20] for at in range(0, len(text), 20)]
    tag, *records, paging = (record for _, record in jsons.json_values(blocks, Fields()))
    assert records == ROWS * 20 and "too large" in tag.what and paging == tag


def test_a_long_run_of_one_fault_is_one_line(read):
    documents, errors = read("a.jsonl", '{"words": 1}\n' * 100 + LINES)
    assert len(documents) == 2 and len(errors) == 6
    assert errors[-1].startswith("a.jsonl:6 to 100: 95 more rows: no `text`")


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(
        st.fixed_dictionaries({"text": st.text(max_size=9), "n": st.floats(-1e30, 1e30) | st.booleans()})
    ),
    st.integers(1, 30),
    st.sampled_from([None, 2]),
)
def test_where_blocks_end_does_not_matter(rows, size, indent):
    text = json.dumps(rows, indent=indent)
    blocks = [text[at : at + size] for at in range(0, len(text), size)]
    assert [record for _, record in jsons.json_values(blocks, Fields())] == rows
