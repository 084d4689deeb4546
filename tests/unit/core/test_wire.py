import contextlib

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from rts import Classifier, stages, wire
from rts.batch import Batch
from rts.records import accept

seeded = settings(derandomize=True, max_examples=100, deadline=None)
numbers = st.one_of(
    arrays.boolean_dtypes(),
    arrays.integer_dtypes(),
    arrays.unsigned_integer_dtypes(),
    arrays.floating_dtypes(),
)


@seeded
@given(arrays.arrays(numbers, arrays.array_shapes(min_side=0)), st.text(max_size=9))
def test_arrays_come_back_equal_and_aligned(array, padding):
    _, back = wire.decode(wire.encode((padding, array.T)), tuple[str, np.ndarray])
    np.testing.assert_array_equal(back, array.T)
    assert back.flags.aligned
    assert (back.dtype.kind, back.dtype.itemsize) == (array.dtype.kind, array.dtype.itemsize)


@seeded
@given(st.binary(max_size=40))
def test_a_damaged_array_is_a_decode_error_or_plain_numbers(data):
    with contextlib.suppress(msgspec.DecodeError):
        assert (
            wire.decode(msgspec.msgpack.encode(msgspec.msgpack.Ext(1, data)), np.ndarray).dtype.kind in "buif"
        )


def test_objects_never_travel():
    with pytest.raises(NotImplementedError):
        wire.encode(np.array([object()]))
    with pytest.raises(msgspec.DecodeError):
        wire.decode(msgspec.msgpack.encode(msgspec.msgpack.Ext(1, b"|O8\x01" + bytes(8))), np.ndarray)


@settings(seeded, max_examples=25)
@given(
    st.lists(st.one_of(st.text(), st.just("Acme is not very good, but I love it.")), min_size=1, max_size=4)
)
@pytest.mark.parametrize("profile", ["rts", "fast", "paper"])
def test_stages_give_the_same_results_across_the_wire(classifier, profile, texts):
    version = classifier.version
    documents = [accept({"text": text, "targets": ["Acme"], "meta": {"n": [1, None]}}) for text in texts]
    batch = Batch(version=version.id, profile=profile, documents=documents)
    for stage in (stages.tokenize, stages.rank_domains, stages.form_query, stages.retrieve):
        batch = wire.decode(wire.encode(stage(batch, version)), Batch)
    assert stages.score(batch, version) == list(Classifier(profile, version=version).score_many(documents))
