"""Sections 3.2 to 3.4 on examples small enough to work by hand, through the real stages."""

from math import log

import numpy as np
import pytest
from msgspec.structs import replace

from rts.casebase import bundle
from rts.classifier import Classifier
from rts.evaluation import variants
from rts.indexing.counting import count_stems, count_words, fits_paper
from rts.indexing.segments import build_version
from rts.profiles import paper
from rts.profiles.paper import Neighbours
from rts.records import Document, Review, label_of
from rts.tables import Terms
from rts.text.tokens import split, vocabulary

# Ten stems: a b c d e f, funni, dull, fast, slow. Each review holds six.
CASES = [
    ("films", 5, "funny funny a b c d e"),
    ("films", 4, "funny fast a b c d"),
    ("films", 1, "dull slow a b c f"),
    ("cars", 5, "fast a b c e f"),
    ("cars", 2, "funny slow a b e f"),
]


def version_of(cases):
    reviews = [
        Review(id=f"{number:03}", text=text, label=label_of(stars), rating=stars, domain=domain)
        for number, (domain, stars, text) in enumerate(cases)
    ]
    model = replace(bundle.version().model, words=count_words(reviews, least=1), stems=count_stems(reviews))
    return build_version(model, reviews)


@pytest.fixture(scope="module")
def version():
    return version_of(CASES)


def judged(version, text):
    return Classifier("paper", version=version).score(text)


def test_section_3_1_admits_polar_reviews_of_six_words():
    def admits(words, label="positive", kind="reviews"):
        return fits_paper(Review(id="", text="word " * words, label=label, kind=kind))

    assert admits(6) and admits(6, "negative")
    assert not (admits(5) or admits(6, "neutral") or admits(6, "mixed") or admits(6, kind="sentences"))


def test_domain_weights_are_naive_bayes_over_stem_presence(version):
    # films: 3 reviews, 18 stems; cars: 2 and 12. A repeat counts once, and an unknown word not at all.
    films = 3 / 5 * (2 + 1) / (18 + 10) * (1 + 1) / (18 + 10)
    cars = 2 / 5 * (1 + 1) / (12 + 10) * (0 + 1) / (12 + 10)
    weights = {d.name: d.weight for d in judged(version, "Funny, funnies and dullness").domains}
    assert weights == pytest.approx(
        {"films": films / (films + cars), "cars": cars / (films + cars)}, abs=1e-4
    )


def test_magnitude_sums_absolute_log_ratios_so_opposite_domains_do_not_cancel(version):
    funny = abs(log(3 / 22) - log(1 / 16)) + abs(log(1 / 16) - log(2 / 16))
    dull = abs(log(1 / 22) - log(2 / 16)) + abs(log(1 / 16) - log(1 / 16))
    terms = judged(version, "dull yet funny").terms
    assert [term.term for term in terms] == ["funny", "dull"]
    assert [abs(term.weight) for term in terms] == pytest.approx([funny, dull], abs=1e-4)


def test_a_query_is_the_four_strongest_stems(version):
    # slow 1.70, funny 1.47, fast 1.07, dull 1.01; c is 0.78 and a 0.09.
    terms = judged(version, "a c dull fast funny slow slow").terms
    assert [term.term for term in terms] == ["slow", "funny", "fast", "dull"]


@pytest.mark.parametrize(
    ("text", "term"),
    [
        ("it is not funny", "not funny"),
        ("it isn't funny", "isn't funny"),
        ("it is not very funny", "not very funny"),
        ("it is not that funny", "not that funny"),
        ("it is funny enough", "funny enough"),
        ("it is funny stuff too", "funny stuff too"),
        ("it is very funny too", "very funny"),
        ("not in the least bit or way funny", "funny"),
        ("it is not. Funny", "Funny"),
    ],
)
def test_a_modifier_within_the_window_joins_the_term(version, text, term):
    assert [found.term for found in judged(version, text).terms] == [term]


@pytest.mark.parametrize("phrase", ["not funny", "not very funny", "funny enough", "funny stuff too"])
def test_a_phrase_finds_only_cases_that_hold_it(phrase):
    scattered = ", ".join(phrase.split())
    version = version_of([("films", 1, f"a, b, c, d, {phrase}"), ("films", 5, f"a, b, c, d, {scattered}")])
    assert [case.id for case in judged(version, phrase).cases] == ["000"]


def test_a_phrase_does_not_reach_into_the_next_document(version):
    results = Classifier("paper", version=version).score_many(["it is not", "funny", "too long"])
    assert [[term.term for term in result.terms] for result in results] == [[], ["funny"], []]


def test_a_query_needs_every_term_and_is_relaxed_from_the_right(version):
    assert [case.id for case in judged(version, "fast funny").cases] == ["001"]
    # The query is slow, funny, dull. No case holds all three; one holds the first two, another two others.
    assert [case.id for case in judged(version, "dull funny slow").cases] == ["004"]


def test_cases_are_weighted_by_bm25():
    tokens = split(["good good film", "good", "bad film here today"], stem=True)
    bags = paper.case_bags(tokens, np.ones(3, bool))
    expected = log(1 + 1.5 / 2.5) * 2 * 2.2 / (2 + 1.2 * (0.25 + 0.75 * 3 / (8 / 3)))
    assert bags.weights[bags.keys == vocabulary("good", stem=True)[0]][0] == round(10 * expected)


def test_the_score_is_half_the_domain_weighted_mean_of_stars_less_three(version):
    films, cars = 3 / 5 * 3 / 28, 2 / 5 * 2 / 22
    films, cars = films / (films + cars), cars / (films + cars)
    result = judged(version, "funny")
    assert result.score == pytest.approx(((5 - 3) * films + (4 - 3) * films + (2 - 3) * cars) / 3 / 2)
    assert result.label == "positive" and result.confidence is None
    by_rank = variants.paper_scores([Document(text="funny", id=1)], version)["paper_by_rank"]
    assert by_rank == pytest.approx([(2 * 2 / 3 + 1 * 2 / 3 - 1 * 1 / 3) / 3 / 2])


def test_only_the_best_25_cases_count():
    cases = [("films", 1, "funny a b c d e f g h")] * 30 + [("films", 4, "funny funny funny a b c")] * 25
    others = [("films", 5, "a b c d e f")] * 200
    assert judged(version_of(cases + others), "funny").score == pytest.approx((4 - 3) / 2)


def test_a_text_with_no_case_takes_no_side(version):
    result = judged(version, "not funny")
    assert (result.label, result.score, result.cases) == ("neutral", 0, [])


@pytest.mark.parametrize("distance", [50, 5_000])
def test_a_far_domain_decides_when_the_nearest_cancels_out(distance):
    stars, domains, zeros = np.float32([4.6, 1, 1.4]).astype(float), np.array([0, 1, 0]), np.zeros(3, int)
    near = Neighbours(zeros, zeros, zeros, zeros, stars, domains)
    terms = Terms(np.array([0, 1]), *[zeros[:1]] * 4)
    assert paper.judge(near, terms, np.array([[0.0, -distance]])).labels == ["negative"]


def test_rank_weights_are_reciprocal_ranks():
    weights = np.exp(variants.weights_by_rank(np.log([[0.2, 0.001, 0.799]])))
    assert weights[0] == pytest.approx([3 / 11, 2 / 11, 6 / 11])


def test_a_similarity_query_is_the_most_frequent_known_stems_bar_stopwords():
    texts = ["the the the bus plot actor films zzz zzz film actors film song", "song"]
    terms = variants.frequent_terms(
        split(texts, stem=True), vocabulary("the bus plot actor film song", stem=True)
    )
    assert terms.offsets.tolist() == [0, 4, 5]
    spans = zip(terms.starts[:4], terms.ends[:4], strict=True)
    assert [texts[0][start:end] for start, end in spans] == ["films", "actor", "bus", "plot"]
