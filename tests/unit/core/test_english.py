"""Kinds of everyday English, long posts and targets. The texts and their labels are model-written."""

import pytest

FACTS = [
    "The scheduler reads its table once a minute and starts each job whose time has come.",
    "To add an entry, open the table in an editor and write five fields followed by the command.",
    "Output goes to the local mailbox unless you redirect it to a file.",
    "The council meets on the second Monday of each month in the library annex.",
    "Minutes are posted on the notice board within ten working days.",
    "The river rises in the northern hills and reaches the sea after ninety kilometres.",
    "A lock at the old mill lifts boats by two metres.",
    "Each packet carries a header with the source address, the length and a checksum.",
    "If the checksum does not match, the receiver asks for the packet again.",
    "The index is rebuilt when the schema version changes.",
]
PAGES = "\n\n".join(f"Section {n}. {' '.join(FACTS[n % 7 : n % 7 + 4])}" for n in range(20))


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("This sofa isn’t comfortable and I wouldn’t buy it again.", "negative"),
        ("The handles aren't sturdy.", "negative"),
        ("A year on the road: no leaks, no problems, never a single complaint.", "positive"),
        ("Six winters on, this snow blower has yet to let us down.", "positive"),
        ("NOT IMPRESSED. NOT WORTH IT.", "negative"),
        ("Another bus replacement today 😡", "negative"),
        ("Tickets came this morning 🥰", "positive"),
        ("No seats left :(", "negative"),
        ("these boots are amaaaazing", "positive"),
        ("that was teeeerrible", "negative"),
        ("Superb night 🎉" + "😍🎉" * 5_000, "positive"),
        ("Is this dreadful printer worth the money? no", "negative"),
        ("Would I hire this crew again? Yes.", "positive"),
        ("Would I hire this crew again? No.", "negative"),
        ("Lovely cottage.\r\n\r\nSpotless rooms.\nWould stay again.", "positive"),
        ('<div id="great">It <i>doesn&#39;t</i>&nbsp;work.<br>Useless</div>', "negative"),
        ("We had to return the heater because the dial snapped off.", "negative"),
        ("Deadly Harvest opens in cinemas on the ninth of March.", "neutral"),
        ("The parcel weighs two kilos and ships from the depot on Monday.", "neutral"),
        (
            "The pasta was delicious and the view is wonderful. The staff were rude and the wait was awful.",
            "mixed",
        ),
        ("The food was great but the service was awful.", "mixed"),
        ("It looks nice, but it broke after two days and the refund never came.", "negative"),
        ("I expected to hate it, but it is wonderful.", "positive"),
    ],
    ids=lambda value: value[:30],
)
def test_everyday_english(classifier, text, label):
    assert classifier.score(text).label == label


@pytest.mark.parametrize("text", ["The zip broke in a week", "Works as it should", "It arrived on Monday"])
def test_a_final_full_stop_and_capitals_change_nothing(classifier, text):
    assert len({classifier.score(form).score for form in (text, f"{text}.", text.upper())}) == 1


@pytest.mark.parametrize("text", ["The hinge is fine but a little stiff. ", FACTS[0] + " "])
def test_repeating_a_text_does_not_make_it_sure(classifier, text):
    once, often = classifier.score_many([text, text * 200])
    assert abs(often.score) < max(abs(once.score) + 0.3, 0.6)
    assert often.intensity < once.intensity + 0.15


def test_pages_of_fact_are_neutral(classifier):
    assert classifier.score(PAGES).label == "neutral"


@pytest.mark.parametrize("place", ["{review}\n\n{facts}", "{facts} {review} {facts}", "{facts}\n\n{review}"])
@pytest.mark.parametrize(
    ("review", "label"),
    [
        ("I love this pram. It is light, easy to fold and well made. Highly recommended.", "positive"),
        (
            "This kettle is junk. It leaked at once and support was useless. Do not waste your money.",
            "negative",
        ),
    ],
)
def test_a_review_is_found_anywhere_in_pages_of_fact(classifier, place, review, label):
    result = classifier.score(place.format(review=review, facts=PAGES))
    assert result.label == label
    assert result.terms[0].term in review


@pytest.mark.parametrize(
    ("text", "acme", "zenith"),
    [
        ("I love my Acme, but the Zenith is awful.", "positive", "negative"),
        ("Acme is terrible and Zenith is excellent.", "negative", "positive"),
        ("Acme and Zenith are both wonderful.", "positive", "positive"),
        (
            "We got an Acme. It is useless junk and it broke. Zenith, though, is excellent.",
            "negative",
            "positive",
        ),
        ("Big thanks to @acme for the refund, and shame on @zenith", "positive", "negative"),
        ("Acme is based in Leeds. I hate my horrible Zenith.", "neutral", "negative"),
    ],
)
def test_each_target_is_judged_by_what_is_said_of_it(classifier, text, acme, zenith):
    assert [target.label for target in classifier.score(text, ["Acme", "Zenith"]).targets] == [acme, zenith]


def test_a_comparison_counts_against_the_loser(classifier):
    winner, loser = classifier.score("Acme is much better than Zenith.", ["Acme", "Zenith"]).targets
    assert winner.score > 0 > loser.score


def test_targets_match_aliases_as_whole_words_and_as_plain_text(classifier):
    text = "😀 ACME  Corp’s app (C++) is great. Acmeology is not @acme."
    firm, language, absent = classifier.score(text, ["Acme|Acme Corp", "C++", ".*"]).targets
    assert (firm.name, [text[a:b] for a, b in firm.spans]) == ("Acme", ["ACME  Corp", "acme"])
    assert [text[a:b] for a, b in language.spans] == ["C++"]
    assert (absent.label, absent.score, absent.spans) == ("absent", None, [])


def test_a_name_is_not_an_opinion_of_itself(classifier):
    text = "Perfect Love opens a branch on Monday."
    assert classifier.score(text, ["Perfect Love"]).targets[0].label == "neutral"


def test_a_review_with_its_translation_is_judged_on_the_english(classifier):
    english = "The ferry was filthy and two hours late, and nobody told us anything."
    original = "Le ferry était sale et avait deux heures de retard, et personne ne nous a rien dit."
    result = classifier.score(f"{original}\n\n(Translated by Google)\n{english}")
    assert (result.label, result.language) == ("negative", "en")
    assert result.text[slice(*result.passages[0].span)] == english


def test_what_is_said_of_another_handle_is_not_about_the_target(classifier):
    assert (
        classifier.score("So fed up with @tern, really adore @brillo", ["tern"]).targets[0].label
        == "negative"
    )
