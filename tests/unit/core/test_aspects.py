import pytest

from rts.profiles.aspects import MOST_WINDOWS, Reviewed, read_aspects, target_of, windows_of
from rts.records import Target
from rts.text.mentions import mentions
from rts.text.sentences import sentence_around


def span_of(text, words):
    return text.index(words), text.index(words) + len(words)


def named(text, about=(), **labels):
    spans = mentions(text, tuple(labels))
    return [
        Target(name, labels[name], 0.5, its, name in about) for name, its in zip(labels, spans, strict=True)
    ]


def test_each_aspect_gets_its_own_verdict(classifier):
    text = "The battery life is terrible, but the screen is gorgeous. It came on Tuesday in a box."
    (found,) = read_aspects([Reviewed(text, text, [])], classifier.version)
    assert [(each.term, each.label) for each in found] == [
        ("battery life", "negative"),
        ("screen", "positive"),
    ]
    assert all(text[slice(*each.span)] == each.term for each in found)
    assert found[0].score < 0 < found[1].score


def test_an_aspect_is_found_deep_in_a_long_post(classifier):
    plain = "The committee met on Tuesday and went through the agenda. " * 40
    text = f"{plain}The check-in was a dreadful shambles. {plain}"
    (found,) = read_aspects([Reviewed(text, text, [])], classifier.version)
    assert (span_of(text, "check-in"), "negative") in [(each.span, each.label) for each in found]


@pytest.mark.parametrize("filler", ["Some plain words here. ", "x", "字"])
def test_the_work_on_a_huge_post_is_bounded_and_reaches_its_names(filler):
    text = f"{filler * 61_003} Acme was awful. {filler * 90_000}"
    windows = windows_of(Reviewed(text, text, named(text, Acme="negative")))
    assert len(windows) == MOST_WINDOWS and all(0 < end - start < 1_400 for start, end in windows)
    assert any("Acme" in text[start:end] for start, end in windows)


@pytest.mark.parametrize(
    ("text", "labels", "about", "expected"),
    [
        ("The hotel was filthy. Acme was superb.", {"Acme": "positive"}, (), None),
        ("Acme was superb, but the hotel was filthy.", {"Acme": "positive"}, (), None),
        ("We flew Acme and the hotel was filthy.", {"Acme": "neutral"}, (), None),
        ("Acme was awful. The hotel was filthy.", {"Acme": "negative"}, (), "Acme"),
        (
            "Acme is fine but Zenith's hotel is filthy.",
            {"Acme": "positive", "Zenith": "negative"},
            (),
            "Zenith",
        ),
        ("The hotel was filthy, yet we had fun.", {"Acme": "positive"}, ("Acme",), "Acme"),
        ("Zenith's hotel was filthy.", {"Acme": "negative", "Zenith": "negative"}, ("Acme",), "Zenith"),
        ("The hotel was filthy.", {"Acme": "negative", "Zenith": "negative"}, ("Acme", "Zenith"), None),
    ],
)
def test_whom_a_complaint_is_said_of(text, labels, about, expected):
    assert target_of(text, span_of(text, "hotel"), "negative", named(text, about, **labels)) == expected


@pytest.mark.parametrize(
    ("text", "sentence"),
    [
        ("Fine. Mr. Lee paid 3.50 for the tea! Odd.", "Mr. Lee paid 3.50 for the tea! "),
        ("Title\n\nThe tea was cold.We left.", "The tea was cold."),
        ("很好。tea 很差。再见", "tea 很差。"),
    ],
)
def test_the_sentence_around_a_span(text, sentence):
    assert text[slice(*sentence_around(text, span_of(text, "tea")))] == sentence
