import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rts.archive.entries import MARK, UNMARK
from rts.archive.passages import best

FILLER = "and so on " * 40


def marked(text):
    return text.replace("[", MARK).replace("]", UNMARK)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Nice. The [battery] [life] is poor. Really.", "The battery life is poor. Really."),
        ("A title\n\nGood [battery]\nhere\n\nNext", "Good battery here"),
        (f"My [life] {FILLER}. The [battery] [life] is poor. {FILLER}", "The battery life is poor."),
    ],
)
def test_a_passage_is_whole_sentences_where_the_words_meet(text, expected):
    assert best(marked(text)).text == expected


def test_an_endless_sentence_is_cut_between_words():
    passage = best(marked(f"{FILLER}[battery] {FILLER}"))
    assert passage.text[0] == passage.text[-1] == "…"
    assert set(passage.text[1:-1].split()) == {"and", "so", "on", "battery"}


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["[cell]", "[cell. cell]", " ", ". ", "\n\n", "\U0001f50b", "x" * 45])))
def test_marks_cover_only_the_marked_words(pieces):
    passage = best(marked("".join([*pieces, "[cell]"])))
    assert passage.marks and not {MARK, UNMARK} & set(passage.text)
    assert all(set(passage.text[start:end]) <= set("cell. ") for start, end in passage.marks)
