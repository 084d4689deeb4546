import numpy as np
import pandas as pd
import polars as pl
import pytest

from rts import Classifier, Document, frames
from rts.errors import InputError
from rts.records import Result, Target, accept

COLUMNS = {
    "Review Text": ["Good", None],
    "id": [7, 8],
    "date": ["01/02/2024", "26/01/2024"],
    "stars": [4.5, None],
}


@pytest.mark.parametrize("library", [pd, pl])
def test_a_frame_reads_as_its_file_would(read, library):
    content = '{"text": "Good", "id": 7, "date": "2024-02-01", "stars": 4.5}\n'
    content += '{"text": "", "id": 8, "date": "2024-01-26", "stars": null}\n'
    assert list(frames.inputs(library.DataFrame(COLUMNS))) == read("a.jsonl", content)[0]


@pytest.mark.parametrize("library", [pd, pl])
def test_a_series_gives_its_texts(library):
    series = library.Series(["Good", None])
    assert list(frames.inputs(series)) == ["Good", ""]
    assert [document.text for document in frames.documents(series)] == ["Good", ""]


def test_numpy_and_pandas_values_are_accepted():
    item = {
        "text": np.nan,
        "id": np.int64(3),
        "published": pd.Timestamp("2024-01-26"),
        "targets": np.array(["a"]),
    }
    first, *others = map(
        accept, frames.inputs([item | {"meta": {"n": np.int64(1)}}, np.nan, pd.NA, np.str_("Good")])
    )
    assert (first.text, first.id, first.published, first.targets) == ("", 3, "2024-01-26T00:00:00", ("a",))
    assert first.meta == {"n": 1} and [document.text for document in others] == ["", "", "Good"]


def test_columns_can_be_named():
    data = pd.DataFrame({"words": ["Good"], "brand": ["Acme"], "when": [pd.NaT], "shape": [object()]})
    (document,) = frames.documents(data, "words", {"targets": "brand", "published": "when"})
    assert (document.text, document.targets, document.published) == ("Good", ("Acme",), None)
    with pytest.raises(InputError, match="text_field"):
        frames.documents(data)


def results():
    common = {"topic": "t", "profile": "rts", "model": "m"}
    yield Result(
        id=1, label="positive", score=0.5, targets=[Target("Acme", "negative", -0.5, [(0, 4)])], **common
    )
    yield Result(id=2, label="unsupported", **common)


def test_results_make_a_flat_frame_with_the_same_index():
    data = pd.DataFrame(COLUMNS, index=["b", "a"])
    joined = data.join(frames.frame_of(results(), data))
    assert joined["label"].to_dict() == {"b": "positive", "a": "unsupported"}
    assert joined["target.Acme.score"].mean() == -0.5 and joined["confidence"].dtype == float
    assert "label" in frames.frame_of([], data[:0])


def test_polars_gets_a_polars_frame():
    scored = frames.frame_of(results(), pl.Series(["a", "b"]))
    assert scored.select("score", "target.Acme.label").rows() == [(0.5, "negative"), (None, None)]


@pytest.mark.parametrize("library", [pd, pl])
def test_the_classifier_takes_frames_and_series(library, tmp_path):
    classifier, data = Classifier(home=tmp_path), library.DataFrame(COLUMNS)
    assert [(result.id, result.text) for result in classifier.score_many(data)] == [(7, "Good"), (8, "")]
    scores = [result.score for result in classifier.score_many(data["Review Text"], ["Good"])]
    for given in (data, data["Review Text"]):
        scored = classifier.score_frame(given, ["Good"])
        assert isinstance(scored, library.DataFrame) and "target.Good.label" in scored.columns
        assert (scored["score"][0], scored["label"][1]) == (scores[0], "unsupported")
    assert classifier.score(Document(text="Good", id=np.int64(3))).id == 3
