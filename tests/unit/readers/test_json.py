import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rts.readers import jsons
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


def test_a_post_with_comments_is_one_document(texts):
    assert texts("a.json", json.dumps({"body": "Post", "comments": ROWS})) == ["Post"]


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
    documents, (error,) = read("a.json", json.dumps({"data": [*ROWS, {"id": 3}]}))
    assert len(documents) == 2 and error.startswith("a.json:1 (record 3): no `text`")


def test_an_array_cut_short_is_reported(read):
    documents, (error,) = read("a.json", json.dumps(ROWS)[:-1])
    assert len(documents) == 2 and "cut short" in error


def test_a_wrapper_larger_than_a_row_is_streamed(monkeypatch):
    monkeypatch.setattr(jsons, "MAX_ROW", 100)
    text = json.dumps({"tags": ["x"], "total": 40, "data": {"reviews": ROWS * 20}, "paging": {"next": 1}})
    blocks = [text[at : at + 20] for at in range(0, len(text), 20)]
    assert [record for _, record in jsons.json_values(blocks, Fields())] == ROWS * 20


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
