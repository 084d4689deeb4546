import random
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rts.reports.chance import moved
from rts.reports.periods import MOST_PERIODS, before
from rts.reports.records import Days
from tests.verdicts import result


def on(*published, label="negative", text="x"):
    return [result(text, label, each) for each in published]


def busy(report):
    return {str(period.since): period.documents for period in report.series if period.documents}


@pytest.mark.parametrize(
    ("zone", "day_of_the_moment"), [("UTC", "22"), ("America/New_York", "21"), ("Pacific/Kiritimati", "22")]
)
def test_a_date_with_no_time_stays_on_its_day(report_on, zone, day_of_the_moment):
    assert busy(report_on(on("2024-12-22"), timezone=zone)) == {"2024-12-22": 1}
    assert busy(report_on(on("2024-12-22T02:00:00Z"), timezone=zone)) == {f"2024-12-{day_of_the_moment}": 1}


def test_weeks_start_on_monday_and_are_clipped_to_the_range(report_on):
    results = on("2024-02-27", "2024-02-28", "2024-03-03", "2024-03-04", "2024-03-13")
    report = report_on(results, "week", since=date(2024, 2, 28), until=date(2024, 3, 12))
    assert [(str(p.since), str(p.until), p.documents) for p in report.series] == [
        ("2024-02-28", "2024-03-03", 2),
        ("2024-03-04", "2024-03-10", 1),
        ("2024-03-11", "2024-03-12", 0),
    ]
    assert (report.counts.documents, report.comparison.previous.documents) == (3, 1)


def test_one_old_post_does_not_stretch_the_chart_and_an_undated_one_is_on_no_day(report_on):
    march = ["2024-03-01", *(f"2024-03-{day:02}" for day in range(2, 21) for _ in range(10))]
    report = report_on(on("2009-01-01", None, "soon", *march))
    assert (report.interval, len(report.series), report.counts.documents) == ("day", 20, 194)
    assert [note[-12:] for note in report.notes] == ["2 documents.", " 1 document."]


@pytest.mark.parametrize(
    ("days", "expected"),
    [
        ("2024-03-01 2024-03-31", "2024-02-01 2024-02-29"),
        ("2024-04-01 2024-06-30", "2024-01-01 2024-03-31"),
        ("2024-03-04 2024-03-10", "2024-02-26 2024-03-03"),
        ("2024-03-01 2024-03-01", "2024-02-29 2024-02-29"),
    ],
)
def test_the_period_before(days, expected):
    assert before(Days(*map(date.fromisoformat, days.split()))) == Days(
        *map(date.fromisoformat, expected.split())
    )


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.lists(st.none() | st.dates(), min_size=2, max_size=2), st.sampled_from([None, "day", "week", "month"])
)
def test_any_range_gives_a_bounded_series_of_what_is_in_it(report_on, ends, interval):
    since, until = ends if None in ends else sorted(ends)
    report = report_on(on("1970-01-02", "2001-05-31", "2024-02-29"), interval, since=since, until=until)
    assert len(report.series) <= MOST_PERIODS
    assert sum(period.documents for period in report.series) <= report.counts.documents


def test_a_real_change_is_reported_and_more_volume_alone_is_not(report_on):
    def month(name, bags, seats, happy):
        return (
            on(*[f"{name}-01"] * bags, text="The [-bags] were lost.")
            + on(*[f"{name}-30"] * seats, text="The [-seat] was hard.")
            + on(*[f"{name}-15"] * happy, label="positive")
        )

    earlier = month("2024-05", 5, 20, 75)
    same = report_on(earlier + month("2024-06", 15, 60, 225)).comparison
    assert (str(same.latest.since), str(same.previous.since)) == ("2024-06-01", "2024-05-01")
    assert (same.negative, same.changes) == (None, [])
    worse = report_on(earlier + month("2024-06", 35, 20, 45)).comparison
    assert worse.negative == "up"
    assert [(c.theme, c.direction, c.previous, c.documents) for c in worse.changes] == [("bags", "up", 5, 35)]


@pytest.mark.parametrize(("sizes", "share"), [((12, 9), 0.5), ((200, 200), 0.3), ((400, 25), 0.1)])
def test_chance_alone_is_seldom_called_a_change(sizes, share):
    rng = random.Random(0)

    def drawn(size):
        return sum(rng.random() < share for _ in range(size)), size

    assert sum(moved(*drawn(sizes[0]), *drawn(sizes[1])) is not None for _ in range(1_000)) < 35
