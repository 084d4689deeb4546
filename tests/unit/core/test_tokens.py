import tracemalloc
from itertools import pairwise
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rts.text.keyindex import KeyIndex
from rts.text.ngrams import ngrams_of
from rts.text.tokens import STOP, WORD, split, vocabulary
from rts.text.wordlist import WordList

PIECES = [
    *"ab n't'’.!?,:;()<>&=@/\n\r\t\0é😍🤬ﬃ3\u200d\u0301",
    "not ",
    "but ",
    "<b>",
    "&amp;",
    "http://",
    "ooo",
    ":)",
]
texts = st.one_of(st.text(max_size=40), st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
seeded = settings(derandomize=True, max_examples=300, deadline=None)


def keys(text, **options):
    return split([text], **options).keys.tolist()


def words(text):
    tokens = split([text])
    return [
        text[a:b] for a, b, kind in zip(tokens.starts, tokens.ends, tokens.kinds, strict=True) if kind != STOP
    ]


@seeded
@given(st.lists(texts, max_size=5), st.booleans())
def test_a_text_splits_the_same_alone_as_in_a_batch(batch, stem):
    together = split(batch, stem=stem)
    ngrams = ngrams_of(together)
    for text, (first, last) in zip(batch, pairwise(together.offsets), strict=True):
        alone = split([text], stem=stem)
        for field in ("keys", "kinds", "starts", "ends", "breaks"):
            assert getattr(together, field)[first:last].tolist() == getattr(alone, field).tolist()
        assert ngrams.keys[:, first:last].tolist() == ngrams_of(alone).keys.tolist()


@seeded
@given(st.lists(texts, max_size=5), st.integers(1, 9))
def test_the_size_of_a_block_changes_nothing(batch, size):
    whole = split(batch)
    with patch("rts.text.tokens._BLOCK_CODES", size):
        in_blocks = split(batch)
    for field in whole.__struct_fields__:
        assert getattr(in_blocks, field).tolist() == getattr(whole, field).tolist()


def test_a_long_text_needs_little_more_memory_than_its_tokens():
    text = "a. " * 2_000_000
    tracemalloc.start()
    try:
        assert len(split([text]).keys) == 4_000_000
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 30 * len(text)


@seeded
@given(texts)
def test_spans_are_in_order_and_inside_the_text(text):
    tokens = split([text])
    inner = tokens.kinds != STOP
    edges = np.stack([tokens.starts[inner], tokens.ends[inner]], axis=1).ravel().tolist()
    assert edges == sorted(edges)
    assert all(0 <= edge <= len(text) for edge in edges)
    assert (tokens.starts < tokens.ends).all()


@seeded
@given(st.lists(st.text("abcdefgXYZé09", min_size=1, max_size=20), max_size=12))
def test_plain_words_come_back_as_written(given_words):
    assert words(" ".join(given_words)) == given_words


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("DON’T", "don't"),
        ("dont", "don't"),
        ("do n't", "don't"),
        ("i 've", "I've"),
        ("don&#39;t", "don't"),
        ("don&amp;#39;t", "don't"),
        ("café", "cafe"),
        ("cafe\u0301", "cafe"),
        ("ｇｏｏｄ", "good"),
        ("go\u00adod", "good"),
        ("'good'", "good"),
        ("good.", "good"),
        ("good!!!!", "good!"),
        ('<span class="awful">good</span>', "good"),
        ("good<br/>bad", "good. bad"),
        ("see https://example.org/best-ever now", "see now"),
        ("@best_shop hello", "hello"),
        ("not at\nall", "not at all"),
        ("not at\r\nall", "not at all"),
        ("fine :-)", "fine ❤️"),
        ("ﬁne ﬂuﬀy oﬃce", "fine fluffy office"),
        ("Œuvre, encyclopædia, Straße", "oeuvre, encyclopaedia, strasse"),
        ("done in <3 hours", "done in 3 hours"),
        ("<3 Stars", "3 stars"),
        ("<3,000 miles", "3000 miles"),
        ("<3-4 days", "3 4 days"),
        ("I <3 mondays", "I ❤ mondays"),
        ("love it <333.", "love it ❤"),
        ("gone </3", "gone 💔"),
        ("Grade:D", "grade, d"),
        ("Grade :D+", "grade, d"),
        ("passed :D", "passed 😀"),
        ("Price:($5)", "price, $5,"),
        ("Dr. Ito vs. Mrs. Bell", "Dr Ito vs Mrs Bell"),
        ("👍" * 10, "👍👍👍"),
        ("👎🏽 " * 10, "👎👎👎"),
        ("👍👎👎👎", "👎👎👎"),
        ("👎" * 4 + "👍" * 8 + " but 👎", "👍👍👍 but 👎"),
    ],
)
def test_spellings_that_mean_the_same_get_the_same_keys(written, plain):
    assert keys(written) == keys(plain)


@pytest.mark.parametrize(
    ("one", "other"), [("I'll", "ill"), ("we're", "were"), ("works", "worked"), ("2.5", "25")]
)
def test_different_words_stay_apart(one, other):
    assert keys(one) != keys(other)


def test_a_number_is_one_word_and_ends_no_sentence():
    text = "from 2.5 to .75 of $1,299.99 at 10:30. 5 left"
    assert words(text) == ["from", "2.5", "to", ".75", "of", "$", "1,299.99", "at", "10:30", "5", "left"]
    assert (split([text]).kinds == STOP).sum() == 2


def test_a_long_words_stem_does_not_depend_on_its_neighbours():
    pair = ["internationalizations", "internationalizable"]
    assert split(pair, stem=True).keys.tolist() == keys(pair[0], stem=True) + keys(pair[1], stem=True)


def test_angle_brackets_in_prose_hide_nothing():
    assert words("cost <a lot more than planned> and 3 < 4") == [
        "cost",
        "a",
        "lot",
        "more",
        "than",
        "planned",
        "and",
        "3",
        "4",
    ]


def test_spans_count_code_points_and_cover_whole_faces():
    assert words("𝒳😍 caf&eacute; :-( ﬂuﬀ 👍🏽👎") == ["𝒳", "😍", "caf&eacute;", ":-(", "ﬂuﬀ", "👍🏽", "👎"]


def test_stretched_words_shrink_to_the_longest_known():
    known = vocabulary("god good love so")
    assert keys("gooooood looove soooo", known=known) == keys("good love so")


def test_porter_stems():
    assert keys("caresses ponies relational", stem=True) == keys("caress poni relat")


def test_a_negation_ends_at_punctuation_and_at_a_contrast():
    tokens = split(["not very good, fine. never slow but loud"])
    assert ngrams_of(tokens).negation[tokens.kinds == WORD].tolist() == [0, 1, 2, 0, 0, 1, 0, 0]


@seeded
@given(st.sets(st.integers(1, 2**32 - 1), min_size=1, max_size=30), st.lists(st.integers(1, 2**32 - 1)))
def test_a_word_list_is_a_set(members, others):
    asked = [*members, *others]
    assert WordList(np.array(list(members)))(np.array(asked, np.uint32)).tolist() == [
        k in members for k in asked
    ]


# Small keys crowd into one slot, and the others are spread.
some_keys = st.integers(0, 20) | st.integers(0, 2**32 - 1)


@seeded
@given(st.sets(some_keys, max_size=40), st.lists(some_keys))
def test_a_key_index_finds_each_key_in_its_place(members, others):
    table, asked = sorted(members), [*others, *members]
    found, places = KeyIndex(np.array(table, np.uint32)).locate(np.array(asked, np.uint32))
    assert found.tolist() == [at for at, key in enumerate(asked) if key in members]
    assert places.tolist() == [table.index(key) for key in asked if key in members]
