import json
from pathlib import Path

import pytest

from rts.readers.options import Fields
from rts.records import Review


@pytest.fixture
def column(read):
    def column(name, values, **options):
        rows = "".join(json.dumps({"text": "Words", name: value}) + "\n" for value in values)
        return read("a.jsonl", rows, reviews=True, **options)

    return column


def test_a_whole_review(read):
    content = (
        "ID;Title;Review;Stars;Domain;Target;Channel\n7;Fine;It works.;4,0;Tools;saw;a.b\n8;;No;1;tools ;;\n"
    )
    assert read("a.csv", content, reviews=True) == (
        [
            Review(
                id="7", text="Fine\n\nIt works.", label="positive", rating=4, domain="Tools", target="saw"
            ),
            Review(id="8", text="No", label="negative", rating=1, domain="Tools"),
        ],
        [],
    )


def test_an_id_depends_on_the_text_alone(read):
    (one, other), _ = read("a.csv", "text,label\nGood,pos\nBad,neg\n", reviews=True)
    (same,), _ = read("b.csv", "Text,Label,note\nGood,Positive,x\n", reviews=True)
    assert one == same and one.id != other.id


def test_ratings_as_people_write_them(column):
    fours = [
        4,
        "4",
        "4,0",
        " 4.0 ",
        "4 stars",
        "4-star",
        "4/5",
        "4.0 out of 5 stars",
        "Rated 4 of 5",
        "★★★★☆",
    ]
    fours += ["⭐⭐⭐⭐", "Four Stars", "４", "75%", ["4"]]
    reviews, errors = column("rating", [*fours, "3½", "0/10", "10/10"])
    assert [review.rating for review in reviews] == [4] * len(fours) + [3.5, 1, 5] and not errors


def test_labels_as_people_write_them(column):
    words = {"Pos": "positive", "NEGATIVE.": "negative", "Not Recommended": "negative", True: "positive"}
    words |= {
        "very negative": "negative",
        "__label__neutral": "neutral",
        "conflict": "mixed",
        "👍": "positive",
    }
    reviews, _ = column("sentiment", words)
    assert [(review.label, review.rating) for review in reviews] == [
        (label, None) for label in words.values()
    ]


@pytest.mark.parametrize("slip", [55, 0, "n/a", "6/5", "", "not good"])
def test_one_bad_rating_costs_only_its_row(column, slip):
    reviews, (error,) = column("rating", [5, 1, slip, 4, 2])
    assert [review.rating for review in reviews] == [5, 1, 4, 2] and error.startswith("a.jsonl:3: ")


def test_another_scale_is_never_guessed_at(column):
    reviews, errors = column("rating", [4, 2, 9, 10])
    assert not reviews and "--scale" in errors[-1]
    reviews, errors = column("rating", [4, 0, 10, 11], scale=(0, 10))
    assert [(r.rating, r.label) for r in reviews] == [(2.6, "neutral"), (1, "negative"), (5, "positive")]
    assert "outside the scale 0 to 10" in errors[0]


@pytest.mark.parametrize(("values", "top"), [([1, 3, 2, 3], 3), ([1, 2], 2), ([1, 2, 3, 4] * 10, 4)])
def test_ratings_that_stop_short_of_five_are_asked_about(column, values, top):
    reviews, (error,) = column("rating", values)
    assert not reviews and f"--scale 1-{top} or --scale 1-5" in error
    assert max(review.rating for review in column("rating", values, scale=(1, top))[0]) == 5


def test_a_score_is_a_rating_only_when_something_says_so(column):
    reviews, (error,) = column("score", [1, 5, 2])
    assert not reviews and "votes" in error
    for options in ({"scale": (1, 5)}, {"fields": Fields((("rating", "score"),))}):
        assert [review.rating for review in column("score", [1, 5, 2], **options)[0]] == [1, 5, 2]
    assert [review.rating for review in column("score", ["1/5", "5 stars"])[0]] == [1, 5]


def test_a_fault_in_many_rows_takes_one_line(column):
    assert len(column("rating", list(range(1, 11)) * 100)[1]) == 1
    reviews, errors = column("label", ["pos", "spam", "?"] * 100)
    assert len(reviews) == 100 and [error.split(": ")[0] for error in errors] == ["a.jsonl:2", "a.jsonl:3"]
    assert errors[0].endswith("(and 99 more like it)")
    assert len(column("label", [f"kind {number}" for number in range(100)])[1]) == 11


def test_a_scale_on_which_low_is_good(column):
    assert [review.rating for review in column("rating", [1, 6], scale=(6, 1))[0]] == [5, 1]


@pytest.mark.parametrize(
    ("values", "options", "labels"),
    [
        ([0, "1", 1.0], {}, ["negative", "positive", "positive"]),
        ([0, 1, -1], {}, ["neutral", "positive", "negative"]),
        ([0, 1, 2], {}, []),
        ([0, 1, 2], {"scale": (0, 2)}, ["negative", "neutral", "positive"]),
        ([0, "4.0"], {"labels": {"0": "neg", "4": "pos"}}, ["negative", "positive"]),
    ],
)
def test_numbers_as_labels(column, values, options, labels):
    reviews, errors = column("label", values, **options)
    assert [review.label for review in reviews] == labels
    assert ["--labels" in error for error in errors] == ([] if labels else [True])


def test_a_label_beside_a_rating_decides_unless_the_rating_is_named(read):
    content = "text,label,rating\na,mixed,3\nb,negative,5\nc,,5\n"
    reviews, _ = read("a.csv", content, reviews=True)
    assert [(r.label, r.rating) for r in reviews] == [("mixed", 3), ("negative", None), ("positive", 5)]
    reviews, _ = read("a.csv", reviews=True, fields=Fields((("rating", "rating"),)))
    assert [review.label for review in reviews] == ["neutral", "positive", "positive"]


def test_votes_beside_a_label_are_not_a_rating(read):
    (review,), _ = read("a.csv", "text,score,label\na,250,neg\n", reviews=True)
    assert (review.label, review.rating) == ("negative", None)


def test_markup_is_reduced(read):
    (review,), _ = read("a.csv", "body,label\n<p>Very <i>good</i></p>,pos\n", reviews=True)
    assert review.text == "Very good"


def test_plain_text_takes_its_label_from_its_path(read):
    Path("set/pos").mkdir(parents=True)
    Path("set/pos/1.txt").write_text("Good\nfilm")
    assert [(r.text, r.label) for r in read("set", reviews=True)[0]] == [("Good\nfilm", "positive")]
    assert [r.label for r in read("negative.txt", "Bad\nWorse", reviews=True)[0]] == ["negative"] * 2
    assert "no label" in read("notes.txt", "Bad", reviews=True)[1][0]
