import base64
import json
import pickle

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rts.bus.intake import Entry
from rts.entries import MAX_ENTRY_BYTES, document_of
from rts.errors import InputError


def envelope(body, content_type, **headers):
    return json.dumps(
        {
            "body": base64.b64encode(body).decode(),
            "content-type": content_type,
            "content-encoding": "binary",
            "headers": headers,
            "properties": {"body_encoding": "base64"},
        }
    ).encode()


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.sampled_from(["document", "item", "kombu", "other"]), st.binary(max_size=40), st.booleans())
def test_any_bytes_are_a_document_or_a_clear_error(kind, body, wrapped):
    try:
        document = document_of(
            Entry("1-0", kind, "", envelope(body, "application/x-msgpack") if wrapped else body)
        )
    except InputError as error:
        assert str(error)
    else:
        assert document.id is not None


@pytest.mark.parametrize(
    ("kind", "body", "cause"),
    [
        ("item", b'{"price": 3}', "price"),
        ("item", b"[" * 100_000, "nested too deeply"),
        ("document", msgspec.msgpack.encode({"text": "fine", "channel": "a.b"}), "channel"),
        ("kombu", envelope(pickle.dumps({"text": "x"}), "application/x-python-serialize"), "json or msgpack"),
        ("kombu", envelope(b"x", "application/json", compression="application/x-gzip"), "compression"),
        ("kombu", b'{"text": "plain JSON on the wrong list"}', r"\*:items"),
    ],
    ids=range(6),
)
def test_causes(kind, body, cause):
    with pytest.raises(InputError, match=cause):
        document_of(Entry("1-0", kind, "", body))


def test_an_oversized_entry_is_refused_unread():
    with pytest.raises(InputError, match="the limit is 20,000,000"):
        document_of(Entry("1-0", "item", "", bytes(MAX_ENTRY_BYTES + 1)))
