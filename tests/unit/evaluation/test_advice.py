from rts.evaluation.advice import advise
from rts.records import Review


def domain(name, praise, blame, positive=200, negative=200):
    """Reviews take the words of their side in turn."""
    return [
        Review(
            id=f"{name}{n}",
            text=f"The {name}{label[0]}{n} thing is {words[n % len(words)]} to me",
            label=label,
            domain=name,
        )
        for label, words, count in (("positive", praise, positive), ("negative", blame, negative))
        for n in range(count)
    ]


def test_domains_that_share_their_words_merge_and_one_that_contradicts_itself_splits():
    found = advise(
        domain("phones", ["small"], ["big"])
        + domain("cameras", ["small"], ["big"], positive=450)
        + domain("screens", ["big"], ["small"])
        + domain("gadgets", ["big", "small"], ["small", "big"])
    )
    assert [pair.domains for pair in found.merge] == [["cameras", "phones"]]
    assert [split.domain for split in found.split] == ["gadgets"]
    assert found.reviews["cameras"] == 400 and found.matrix["phones"]["screens"].balanced.value == 0


def test_a_merge_must_hold_both_ways():
    words = (["fine", "apt", "neat"], ["bad", "off", "dire"])
    found = advise(domain("narrow", ["fine"], ["bad"]) + domain("wide", *words))
    assert found.matrix["wide"]["narrow"].balanced.value == 1 and not found.merge


def test_small_domains_are_named_and_not_judged():
    found = advise(
        domain("phones", ["small"], ["big"])
        + domain("few", ["small"], ["big"], negative=40)
        + domain("some", ["big", "small"], ["small", "big"], negative=100)
        + domain("fans", ["small"], ["big"], negative=0)
    )
    assert not found.merge and not found.split
    assert [note.rpartition(": ")[2] for note in found.notes] == ["fans.", "few.", "some."]
