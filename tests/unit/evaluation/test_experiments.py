"""Sampling, and the proof that nothing of a left-out domain reaches the system that is tested on it."""

import pytest
from msgspec.structs import replace

from rts.errors import InputError
from rts.evaluation import experiments
from rts.evaluation.folds import capped, leave_one_domain_out
from rts.records import Review

OPPOSITE = {"positive": "negative", "negative": "positive"}


def flipped(reviews, domain):
    return [replace(r, label=OPPOSITE[r.label]) if r.domain == domain else r for r in reviews]


def sentences(domain):
    return [
        Review(id=f"s{n}", text=f"What a zorbly thing {n}", label="positive", domain=domain, kind="sentences")
        for n in range(6)
    ]


def test_a_sample_is_seeded_and_independent_of_other_domains(corpus):
    def bikes(reviews, seed):
        return [review.id for review in capped(reviews, 5, seed) if review.domain == "bikes"]

    assert len(capped(corpus, 5)) == 20 and len(capped(corpus, None)) == len(corpus)
    assert bikes(corpus, 0) == bikes(corpus[:14][::-1], 0) != bikes(corpus, 1)


def test_a_left_out_domain_leaves_no_byte_in_the_model_or_the_case_base(corpus):
    def without_bikes(reviews):
        return next(leave_one_domain_out(reviews, domains=["bikes"]))

    others = [review for review in corpus if review.domain != "bikes"]
    never_had = without_bikes(others).version
    copy_elsewhere = replace(corpus[0], domain="cafes")
    fold = without_bikes([*corpus, *sentences("bikes"), copy_elsewhere])
    assert fold.held_out == corpus[:14]
    assert fold.version.parts == never_had.parts
    # The comparison does see a leak, even of six sentences.
    assert without_bikes(others + sentences("cafes")).version.parts["model"] != never_had.parts["model"]


@pytest.fixture(scope="module")
def tables(corpus):
    extra = [
        Review(id="short", text="Too short to count", label="positive", domain="bikes"),
        Review(
            id="middle", text="Three stars, as it was neither here nor there", label="neutral", domain="bikes"
        ),
        Review(id="lone", text="The only review that this domain has", label="positive", domain="tiny"),
        corpus[0],
    ]
    return experiments.run(corpus + extra, cap=None)


def test_no_method_learns_from_the_labels_that_it_is_tested_on(corpus, tables):
    """With a domain's labels reversed, a blind method's verdicts stand, so right and wrong change places."""
    reversed_row = experiments.run(flipped(corpus, "bikes"), cap=None).table3["bikes"]
    assert set(reversed_row) == set(experiments.METHODS)
    for method, cell in tables.table3["bikes"].items():
        assert cell.undecided < 0.5
        assert cell.plain.value + reversed_row[method].plain.value + cell.undecided == pytest.approx(1), (
            method
        )


def test_the_tables_follow_section_3_1_and_average_over_domains(tables):
    assert tables.reviews["bikes"] == {"positive": 8, "negative": 6}
    assert list(tables.table1) == list(tables.table3) == ["bikes", "cafes", "games", "tents"]
    assert len(tables.notes) == 1 and "tiny" in tables.notes[0]
    constant = tables.table2["always_positive"]
    assert (constant.plain.value, constant.balanced.value) == pytest.approx((8 / 14, 0.5))
    by_domain = [row["paper"].plain.value for row in tables.table3.values()]
    assert tables.table2["paper"].plain.value == pytest.approx(sum(by_domain) / 4)


def test_too_few_domains_are_refused(corpus):
    with pytest.raises(InputError, match="need 4 domains"):
        experiments.run(corpus[14:], cap=None)
