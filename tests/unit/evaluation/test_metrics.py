"""Every expected value is worked out by hand, or comes from the table that the test names."""

import pytest
from msgspec.structs import astuple

from rts.evaluation import metrics
from rts.evaluation.metrics import Estimate

P, N, O, M, U = "positive", "negative", "neutral", "mixed", "unsupported"  # noqa: E741


@pytest.mark.parametrize(
    ("right", "count", "low", "high"),
    [(81, 263, 0.2553, 0.3662), (15, 148, 0.0624, 0.1605), (0, 20, 0, 0.1611), (1, 29, 0.0061, 0.1718)],
)
def test_wilson_intervals_match_newcombes_1998_examples(right, count, low, high):
    found = metrics.proportion([True] * right + [False] * (count - right))
    assert astuple(found) == pytest.approx((right / count, low, high), abs=5e-5)


def test_margins_of_a_mean_add_in_quadrature():
    found = metrics.mean([Estimate(0.5, 0.47, 0.55), Estimate(0.7, 0.66, 0.82)])
    assert astuple(found) == pytest.approx((0.6, 0.6 - 0.05 / 2, 0.6 + 0.13 / 2))


def test_sign_accuracy_passes_over_neutral_truths_and_counts_no_verdict_as_wrong():
    truths, scores = [P, P, P, P, N, N, O, M], [0.9, 1e-200, 0.2, None, -0.4, 0.0, 0.9, -0.9]
    assert metrics.sign_accuracy(truths, scores).value == pytest.approx(4 / 6)
    assert metrics.balanced_accuracy(truths, scores).value == pytest.approx((3 / 4 + 1 / 2) / 2)


def test_three_way_metrics_count_mixed_as_neutral():
    truths, labels = [P, P, P, N, N, O, M], [P, P, M, P, U, M, O]
    assert metrics.label_accuracy(truths, labels).value == pytest.approx(4 / 7)
    # Precision and recall: positive 2/3 and 2/3; negative never given; neutral 2/3 and 1.
    assert metrics.macro_f1(truths, labels) == pytest.approx((2 / 3 + 0 + 0.8) / 3)
    counts = metrics.confusion(truths, labels)
    assert counts[P] == {P: 2, N: 0, O: 0, M: 1, U: 0} and counts[N] == {P: 1, N: 0, O: 0, M: 0, U: 1}


def test_a_label_that_no_row_has_is_not_a_class_of_macro_f1():
    assert metrics.macro_f1([P, P, N], [P, O, N]) == pytest.approx((2 / 3 + 1) / 2)


def test_calibration_error_weighs_each_bin_by_its_rows():
    confidences, right = [0.6, 0.68, 0.9, 0.95, 1.0], [True, True, True, False, True]
    assert [(b.low, b.rows) for b in metrics.reliability(confidences, right)] == [(0.6, 2), (0.9, 3)]
    expected = 2 / 5 * (1 - 0.64) + 3 / 5 * (0.95 - 2 / 3)
    assert metrics.expected_calibration_error(confidences, right) == pytest.approx(expected)


def test_a_metric_with_nothing_to_judge_is_none():
    assert metrics.sign_accuracy([O], [0.5]) is None
    assert metrics.balanced_accuracy([P, P], [0.5, -0.5]) is None
    assert metrics.macro_f1([], []) is None
    assert metrics.expected_calibration_error([], []) is None
