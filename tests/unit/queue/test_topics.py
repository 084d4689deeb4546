import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rts.bus.topics import Filter, matches
from rts.errors import InputError
from rts.records import Result, Target


def by_definition(pattern, words):
    if not pattern:
        return not words
    if pattern[0] == "#":
        return any(by_definition(pattern[1:], words[skip:]) for skip in range(len(words) + 1))
    return bool(words) and pattern[0] in ("*", words[0]) and by_definition(pattern[1:], words[1:])


@settings(derandomize=True, max_examples=500, deadline=None)
@given(
    st.lists(st.sampled_from(["a", "b", "ab", "*", "#"]), min_size=1, max_size=6),
    st.lists(st.sampled_from(["a", "b", "ab"]), min_size=1, max_size=4),
)
def test_matching_follows_amqp(pattern, words):
    assert matches(".".join(pattern), ".".join(words)) == by_definition(pattern, words)


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("#", True),
        ("*.negative.#", True),
        ("blogs.negative.cars.#", True),
        ("#.blogs.#.cars", True),
        ("blog.#", False),
        ("*.positive.#", False),
        ("b(l)ogs.#", False),
        ("#." * 150 + "x", False),
        ("Negative.#", False),
        ("#.natural", False),
    ],
)
def test_patterns(pattern, expected):
    assert matches(Filter.checked(pattern).pattern, "blogs.negative.cars") is expected


@pytest.mark.parametrize(
    "pattern", ["", "negative", "*", "*.negative", "a.b.c.d", "neg*.#", "a..#", "*.cars.*", "*.absent.#"]
)
def test_a_pattern_that_can_match_nothing_is_refused(pattern):
    with pytest.raises(InputError, match=r"channel\.label\.domain"):
        Filter.checked(pattern)


@pytest.mark.parametrize("pattern", ["*.Negative.#", "*.negativ.#", "blogs.NEGATIVE.*", "#.negatve.#"])
def test_a_misspelt_label_is_refused(pattern):
    with pytest.raises(InputError, match="write 'negative'"):
        Filter.checked(pattern)


def test_narrowing():
    targets = [Target("Acme", "negative", -0.5, [(0, 4)]), Target("Zeta", "neutral", None, [])]
    result = Result(id=1, label="negative", topic="", profile="rts", model="", intensity=0.6, targets=targets)
    assert Filter(target="acme", min_intensity=0.6).admits(result)
    assert not Filter(target="Zeta").admits(result), "asked about, but never mentioned"
    for names in (["Acme", "Zeta"], ["Zeta", "Acme|AC"]):
        assert Filter.checked("#", names).admits(result)
    assert Filter.checked("#", ["b", "a"]) == Filter.checked("#", ["a", "b", "a"])
    assert Filter.checked("#", ["a"]) == Filter(target="a")
    assert not Filter(min_intensity=0.61).admits(result)
    with pytest.raises(InputError, match="from 0 to 1"):
        Filter.checked("#", min_intensity=80)


@pytest.mark.parametrize(
    ("narrowing", "admitted"),
    [
        ({"target": "acme", "target_label": "negative"}, True),
        ({"target": "Acme", "target_label": "positive"}, False),
        ({"target": ["Acme", "Zenith"], "target_label": ["positive", "mixed"]}, True),
        ({"target": "Quillo"}, False),
        ({"target_label": "positive"}, True),
        ({"target_label": "neutral"}, False),
        ({"language": ["DE", "fr"]}, True),
        ({"language": "en"}, False),
    ],
)
def test_a_filter_goes_by_the_verdict_on_the_target_itself(narrowing, admitted):
    targets = [
        Target("Acme", "negative", -0.9, [(0, 4)]),
        Target("Zenith", "positive", 0.9, [], about=True),
        Target("Quillo", "absent", None, []),
    ]
    result = Result(id=1, label="positive", language="de", topic="", targets=targets, profile="rts", model="")
    assert Filter.checked("#", **narrowing).admits(result) == admitted


@pytest.mark.parametrize("narrowing", [{"target_label": "absent"}, {"language": "German"}])
def test_a_label_or_a_language_that_no_result_has_is_refused(narrowing):
    with pytest.raises(InputError):
        Filter.checked("#", **narrowing)
