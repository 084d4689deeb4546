"""The formulas of docs/method.md, on inputs small enough to work by hand."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose

from rts.models.terms import gates, logits, phrases, relevance
from rts.models.terms.clauses import norms, shares_of_repeats
from rts.models.terms.model import features_of
from rts.models.terms.table import NgramTable, Repeats, short_text_share
from rts.profiles.labels import labels_of, scores_of
from rts.tables import Logits
from rts.text.ngrams import scope_distances
from rts.text.tokens import split, vocabulary
from rts.training.terms import examples

NO_NGRAMS = NgramTable(np.zeros(0, np.uint32), np.zeros((0, 4), np.int16))


def test_a_scope_ends_at_a_break_or_after_eight_tokens():
    cues, breaks = np.zeros((1, 16), bool), np.zeros(16, bool)
    cues[0, [0, 5]] = breaks[3] = True
    assert scope_distances(cues, breaks).tolist() == [[0, 1, 2, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 0, 0]]


def test_short_text_weights_fade_with_length():
    assert_allclose(short_text_share(np.array([0, 35, 350])), [0.7, 0.35, 0.7 / 1001], rtol=1e-6)


def test_the_norm_is_smoothed():
    assert_allclose(norms(np.array([1.0, 92.0])), [3, 10])


def test_repeats_share_one_weight_by_their_relevance():
    repeats = Repeats(places=np.array([0, 1]), groups=np.array([0, 0]))
    shares = shares_of_repeats(repeats, np.array([1, 0.25, 0.5], np.float32))
    assert_allclose(shares, [[0.8, 0.2, 0.5], [1, 0.25, 0.5], [1, 0.25, 0.5]])


def test_a_clause_knows_its_words_and_its_place():
    tokens, cue_words = split(["Nice but slow. Pity.", "Nice."]), vocabulary("but pity")
    but, pity = (1 + cue_words.searchsorted(vocabulary(word)[0]) for word in ("but", "pity"))
    features = features_of(tokens, NO_NGRAMS, cue_words)
    cues = gates.cues_of(tokens, features.ngrams, features.clauses, cue_words)
    assert cues.first_word.tolist() == [0, but, pity, 0]
    assert cues.next_word.tolist() == [but, pity, 0, 0]
    assert (cues.clauses_before.tolist(), cues.clauses_after.tolist()) == ([0, 1, 2, 0], [2, 1, 0, 0])
    assert cues.eighth.tolist() == [0, 2, 5, 0]


def test_praise_and_complaint_have_their_own_gates_which_never_go_below_zero():
    cue_words, cues = np.zeros(0, np.uint32), gates.Cues(*np.full((8, 2), 99))
    columns = gates.columns_of(cues, np.array([-1.0, 1.0]), cue_words)
    half = gates.column_count(cue_words) // 2
    assert (columns[:, 1] - columns[:, 0]).tolist() == [half] * 8
    assert columns.max() == 2 * half - 1
    assert_allclose(gates.gates_of(columns, np.repeat([-0.5, 0.25], half)), [0, 2])


def test_max_marginals_agree_with_trying_every_path():
    rng = np.random.default_rng(0)
    evidence, costs = rng.normal(0, 2, 7), rng.uniform(0, 3, 7)
    paths = np.array(list(itertools.product([0, 1], repeat=7)))
    values = paths @ evidence - np.abs(np.diff(paths)) @ costs[:-1]
    best = [values[paths[:, n] == 1].max() - values[paths[:, n] == 0].max() for n in range(7)]
    assert_allclose(relevance.max_marginals(evidence, costs, np.array([0])), best)


def test_plain_text_fades_only_when_there_is_much_of_it():
    assert_allclose(relevance.fading(np.array([0, 200, 450, 700])), [0, 0, 0.5, 8 / 9])


def test_conflict_is_the_weaker_outspoken_side_and_counts_more_in_a_brief_text():
    rows, polarity = np.array([0, 0, 0, 1, 1]), np.array([2.4, -1.4, -0.3, 2.4, -1.4])
    assert_allclose(logits.conflict(rows, polarity, np.array([25, 1e6])), [2, 1])


def test_padding_costs_the_same_for_each_doubling_unless_the_verdict_is_sure():
    assert_allclose(logits.padding_penalty(np.array([9, 39]), np.array([9, 9])), [0, 0.9])
    assert_allclose(logits.doubt(np.array([0, -4, 9])), [1, 0.5, 0])


def test_mixed_needs_conflict_in_itself_and_beside_the_logit():
    assert_allclose(logits.mixed_margin(np.array([0.2, 1.5]), np.array([0, -4])), [-0.1, -0.5])


def test_labels_and_scores():
    found = Logits(np.array([2, -1e-9, 2, 2]), np.array([1, 1, -0.1, 1]), np.array([-0.1, -0.1, 5, 0.1]))
    assert labels_of(found) == ["positive", "negative", "neutral", "mixed"]
    assert scores_of(found.polarity)[:2] == [pytest.approx(np.tanh(1), abs=1e-6), -1e-6]


def test_a_strong_triple_and_a_near_negator_bind_a_phrase():
    strengths = np.zeros((3, 8), np.float32)
    strengths[2, 2] = strengths[0, 6] = 1
    bound = phrases.bound_to_previous(strengths, np.array([0, 0, 0, 0, 0, 1, 2, 3]))
    assert bound.nonzero()[0].tolist() == [1, 2, 5, 6]


def test_a_phrase_is_keyed_by_its_strongest_word_and_its_repeats_add_up():
    keys, strengths = np.array([9, 2**32 - 1, 7], np.uint32), np.array([0.5, 0.2, 0], np.float32)
    assert phrases.key_of_strongest(keys, strengths, np.array([0, 2])).tolist() == [9, 7]
    first, sums = phrases.merge_repeats(
        np.array([0, 0, 0, 1]), np.array([5, 6, 5, 5]), np.array([1, 2, 4, 8])
    )
    assert dict(zip(first.tolist(), sums.tolist(), strict=True)) == {0: 5, 1: 2, 3: 8}


def test_labels_weigh_alike_and_a_domain_as_the_root_of_its_size():
    groups, signs = np.array(["a"] * 4 + ["b"] * 16), np.array([1, 1, 1, -1] + [1, -1] * 8)
    weights = examples.balanced_weights(groups, signs)
    assert_allclose([weights[:3].sum(), weights[3], weights[4:].sum()], [64, 64, 256])


def test_each_regression_weighs_the_kinds_of_text_in_its_own_way():
    kinds = examples.Kinds.of(np.array(["reviews/a", "reviews/a", "sentences/a", "sentences/a", "written/"]))
    signs, balanced = np.array([1, 1, -1, 0, 0]), np.full(5, 8.0)
    polarity = examples.polarity_weights(balanced, signs, kinds)
    assert_allclose(polarity, [8, 8, 4, 0, 0])
    short = examples.short_text_weights(polarity, signs, kinds, np.array([20, 900, 20, 20, 20]))
    assert_allclose(short, [5.6, 0, 8, 0.3, 0])
    assert_allclose(examples.opinion_weights(balanced, signs, kinds), [1, 1, 0.5, 1, 6])
