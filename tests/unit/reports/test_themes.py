from datetime import date

from rts.reports.html import render
from tests.verdicts import result


def faulting(**counts):
    return [
        result(f"The [-{wording.replace('_', ' ')}] was poor on trip {number}.")
        for wording, count in counts.items()
        for number in range(count)
    ]


def listed(themes):
    return [(theme.theme, theme.documents) for theme in themes]


def test_wordings_of_one_thing_are_one_theme_and_other_things_stay_apart(report_on):
    results = faulting(
        baggage=4, bag=1, Bags=2, luggage=2, baggage_handling=1, seats=5, seat=1, food=3, staff=2
    )
    results += faulting(**{"check-in": 2, "check_in": 1, "checkin_process": 1})
    expected = [("baggage", 10), ("seats", 6), ("check-in", 4), ("food", 3), ("staff", 2)]
    assert listed(report_on(results).complaints) == expected


def test_a_side_of_a_thing_joins_its_synonyms_even_as_the_commonest_wording(report_on):
    results = faulting(baggage_handling=5, bags=3, luggage=2)
    assert listed(report_on(results).complaints) == [("baggage handling", 10)]


def test_a_document_counts_once_for_each_side_of_a_theme(report_on):
    report = report_on([result("A torn [-seat], filthy [-seats], a hard [-seat], one fine [+seat].")])
    assert (listed(report.complaints), listed(report.praise)) == ([("seat", 1)], [("seat", 1)])


def test_the_subject_itself_is_no_theme(report_on):
    report = report_on(faulting(hotel=12, this_hotel=4, product=5, breakfast=3))
    assert (listed(report.complaints), report.general) == ([("breakfast", 3)], ["hotel", "product"])


def test_a_theme_keeps_its_name_from_one_period_to_the_next(report_on):
    results = [result("Bad [-seats].", published="2024-01-01") for _ in range(3)]
    results += [result("Bad [-seat].", published="2024-02-01")]
    assert listed(report_on(results, since=date(2024, 2, 1)).complaints) == [("seats", 1)]


def test_a_brand_has_its_own_verdicts_and_only_what_is_said_of_it(report_on):
    results = [result("Awful [-food].", "positive", brands={"Acme": "negative", "Zenith": "positive"})]
    acme, zenith = report_on(results).brands
    assert (acme.counts.negative, listed(acme.complaints)) == (1, [("food", 1)])
    assert (zenith.counts.positive, zenith.complaints) == (1, [])


def test_quotations_are_whole_distinct_sentences_and_the_plainest_come_first(report_on):
    plain = "The seat was broken and nobody offered me another."
    results = [
        result(f"And so {'on and ' * 60}the [-seat] was bad and so {'on and ' * 60}on."),
        result("Lovely [+crew], though the [-seat] was rather hard."),
        *(result(f"We left at noon. {plain.replace('seat', '[-seat]')} Oh well.") for _ in range(3)),
    ]
    (theme,) = report_on(results).complaints
    assert theme.quotes[:2] == [plain, "Lovely crew, though the seat was rather hard."]
    assert plain[slice(*theme.sources[0].marks[0])] == "seat"


def test_what_documents_say_stays_text_in_the_html(report_on):
    markup = '"><script>alert(1)</script>{{ 7 * 7 }}'
    results = [
        result(f"The [-{markup}] {markup}", published="2024-01-01", brands={name: "negative"}, url=url)
        for name, url in (
            (markup, "javascript://a.example/%0aalert(1)"),
            ("B", f"https://b.example/{markup}"),
        )
    ]
    page = render(report_on(results, language="en"))
    assert "<script" not in page and "javascript:" not in page
    assert "&lt;script&gt;alert(1)&lt;/script&gt;{{ 7 * 7 }}" in page


def test_a_brand_that_nobody_named_is_no_theme(report_on):
    report = report_on(faulting(Zorblax=5, wifi=4))
    assert (listed(report.complaints), report.general) == ([("wifi", 4)], ["zorblax"])


def test_a_part_of_the_subject_and_a_word_near_it_are_still_themes(report_on):
    results = faulting(this_restaurant=6, restaurant=6, food=5, restaurant_toilet=2)
    assert listed(report_on(results).complaints) == [("food", 5), ("restaurant toilet", 2)]
