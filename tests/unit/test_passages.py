import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rts.archive.entries import MARK, UNMARK
from rts.archive.passages import around, marked_in

FILLER = "and so on " * 40


def best(text, **options):
    marked = text.replace("[", MARK).replace("]", UNMARK)
    return around(*marked_in({"highlight": {"text": [marked]}}), **options)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Nice. The [battery] [life] is poor. Really.", "The battery life is poor. Really."),
        ("A title\n\nGood [battery]\nhere\n\nNext", "Good battery here"),
        (f"My [life] {FILLER}. The [battery] [life] is poor. {FILLER}", "The battery life is poor."),
    ],
)
def test_a_passage_is_whole_sentences_where_the_words_meet(text, expected):
    assert best(text).text == expected


def test_an_endless_sentence_is_cut_between_words():
    passage = best(f"{FILLER}[battery] {FILLER}")
    assert passage.text[0] == passage.text[-1] == "…"
    assert set(passage.text[1:-1].split()) == {"and", "so", "on", "battery"}


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["[cell]", "[cell. cell]", " ", ". ", "\n\n", "\U0001f50b", "x" * 45])))
def test_marks_cover_only_the_marked_words(pieces):
    passage = best(text := "".join([*pieces, "[cell]"]))
    assert passage.marks and not {MARK, UNMARK} & set(passage.text)
    assert all(set(passage.text[start:end]) <= set("cell. ") for start, end in passage.marks)
    start, end = passage.span
    assert text.replace("[", "").replace("]", "")[start:end].split() == passage.text.strip("…").split()


@pytest.mark.parametrize(
    ("text", "expected", "marked"),
    [
        ("Nice. The  [battery] [life] is poor. Really.", "The battery life is poor.", "battery life"),
        ("Sigh. [Acme], Inc. lost it. Really.", "Acme, Inc. lost it.", "Acme"),
        ("Sigh. [Acme] [Ltd]. lost it. Really.", "Acme Ltd. lost it.", "Acme Ltd"),
        ("Sigh. Dr. J. Doe likes [it]... Really.", "Dr. J. Doe likes it...", "it"),
        ("很好。[电][池]不耐用！再见。", "电池不耐用！", "电池"),
    ],
)
def test_one_sentence_with_a_phrase_as_one_mark(text, expected, marked):
    passage = best(text, one_sentence=True)
    assert (passage.text, [passage.text[a:b] for a, b in passage.marks]) == (expected, [marked])
