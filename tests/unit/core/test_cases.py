"""Which cases a verdict cites, which domain it is given, and how corrections hold."""

import json

import pytest

from rts import Classifier, Document
from rts.casebase.bundle import starter_cases
from rts.casebase.own import CORRECTIONS
from rts.indexing.casebase import CaseBase
from rts.profiles.precedents import LEAST_SIMILARITY
from rts.records import Review
from tests.posts import sample_reviews
from tests.unit.core.test_store import rts

PROFILES = pytest.mark.parametrize("profile", ["rts", "fast"])
SARCASM = "Wonderful, the lift is out again and I get to enjoy nine lovely flights of stairs."
LONG_CASE = (
    "We bought this for a long weekend in the hills with two children and a great deal of other equipment. "
    "The tent leaked badly at every seam and the poles snapped in a light wind, which was a miserable night. "
    "The camping stove was just as awful, since its gas burner would not light and the kettle never boiled."
)


def taught(home, profile, *cases):
    CaseBase(home).add(cases)
    return Classifier(profile, home=home)


def case(text, label, domain="mine", target=None):
    return Review(id=text[:20], text=text, label=label, domain=domain, target=target)


@PROFILES
@pytest.mark.parametrize(
    ("text", "subject"),
    [
        ("My new mattress sags in the middle and gives me an awful backache.", "mattress"),
        ("The dentist was gentle and kind, and the filling did not hurt at all.", "dentist"),
        ("A terrible printer that jams on every page and drinks ink.", "printer"),
    ],
)
def test_the_first_case_is_on_the_subject_and_has_the_verdicts_label(profile, text, subject):
    result = Classifier(profile).score(text)
    assert subject in result.cases[0].excerpt.lower()
    assert {"positive" if cited.rating > 3 else "negative" for cited in result.cases} == {result.label}
    assert all(cited.similarity >= LEAST_SIMILARITY and cited.weight == 0 for cited in result.cases)


def test_no_case_is_cited_rather_than_an_unrelated_one(classifier):
    assert classifier.score("I adore Riemann's elegant conjecture on the zeta function.").cases == []


@pytest.mark.parametrize("thing", ["tent", "stove"])
def test_the_excerpt_is_the_part_that_matches(tmp_path, thing):
    asked = {
        "tent": "An awful tent: the seams leaked.",
        "stove": "An awful stove: the gas burner will not light.",
    }
    CaseBase(tmp_path).install_public([case(LONG_CASE, "negative", "sports")])
    (cited,) = Classifier("fast", home=tmp_path).score(asked[thing]).cases
    assert cited.excerpt in LONG_CASE and [word for word in asked if word in cited.excerpt] == [thing]


@pytest.mark.parametrize(
    ("text", "domain"),
    [
        ("The insurer refused my claim and then raised the premium on my policy.", "other"),
        ("Our flight left four hours late and the airline lost both suitcases.", "other"),
        ("The waiter was rude and the biryani came to the table cold.", "restaurants"),
        ("A gripping novel, with characters whom the author makes you love.", "books"),
    ],
)
def test_a_text_far_from_every_known_domain_is_in_other(classifier, text, domain):
    result = classifier.score(text)
    assert (result.topic.split(".")[2], result.domains[0].name) == (domain, domain)


def test_a_users_domain_may_be_called_other(tmp_path):
    own = [found for found in starter_cases() if found.domain == "other"][:5]
    names = [domain.name for domain in taught(tmp_path, "fast", *own).score(own[0].text + " Yes.").domains]
    assert names[0] == "other" and len(set(names)) == 3


@pytest.fixture(scope="module")
def corrected(tmp_path_factory):
    """One correction, and then 200 other cases in the same domain."""
    store = CaseBase(home := tmp_path_factory.mktemp("corrected"))
    store.add([case(SARCASM, "negative")])
    store.add([case(found.text, found.label) for found in sample_reviews()[:200]])
    return home


@PROFILES
def test_a_correction_stays_and_is_shown(corrected, profile):
    assert Classifier(profile).score(SARCASM).label == "positive"
    for text in (SARCASM, f"  {SARCASM.upper()}\n"):
        result = Classifier(profile, home=corrected).score(text)
        assert (result.label, result.cases[0].excerpt, result.cases[0].similarity) == ("negative", SARCASM, 1)
        assert result.evidence.cases < 0 and result.cases[0].weight < 0


@PROFILES
def test_a_close_paraphrase_follows_and_sincere_praise_does_not(corrected, profile):
    texts = [
        "Wonderful, the lift is broken again, so I get to enjoy nine lovely flights of stairs!",
        "The new lift is wonderful, and the stairs are lovely too.",
    ]
    assert [result.label for result in Classifier(profile, home=corrected).score_many(texts)] == [
        "negative",
        "positive",
    ]


@PROFILES
def test_a_negation_does_not_follow_its_case(tmp_path, profile):
    praise = "I would recommend this garage to anyone who owns an old van."
    scorer = taught(tmp_path, profile, case(praise, "positive", CORRECTIONS))
    assert scorer.score(praise.replace("would", "would never")).label == "negative"


@PROFILES
@pytest.mark.parametrize("label", ["positive", "negative", "neutral", "mixed"])
def test_any_text_takes_any_label(tmp_path, profile, label):
    texts = ["I love it.", "A dreadful mess. " * 2_000, "???", "Tämä on aivan kamala ja surkea tuote."]
    results = taught(tmp_path, profile, *(case(text, label, CORRECTIONS) for text in texts)).score_many(texts)
    assert [(result.label, result.corrected, result.reason) for result in results] == [
        (label, True, None)
    ] * 4


def test_a_correction_outranks_other_cases_and_the_latest_outranks_the_rest(tmp_path):
    text = "It is what it is."
    assert (
        taught(tmp_path, "fast", case(text, "positive", "z"), case(text, "mixed", "a")).score(text).label
        == "mixed"
    )
    scorer = taught(tmp_path, "fast", case(text, "negative", CORRECTIONS), case(text, "positive", "z"))
    assert scorer.score(text).label == "negative"
    assert CORRECTIONS not in scorer.version.word_domain_model.words.names


def test_a_case_with_a_target_corrects_only_that_target(tmp_path, classifier):
    text = "Norvane is excellent and I love it. Quillo is wonderful too."
    document = Document(text=text, targets=("Norvane", "Quillo"), about=("Zembla",))
    cases = [case(text, "negative", CORRECTIONS, name) for name in ("quillo", "Zembla")]
    result = taught(tmp_path, "rts", *cases).score(document)
    assert [(target.label, target.corrected) for target in result.targets] == [
        ("positive", False),
        ("negative", True),
        ("negative", True),
    ]
    assert (result.score, result.corrected) == (classifier.score(document).score, False)


def test_single_cases_are_removed_by_id_or_text(tmp_path):
    CaseBase(tmp_path).add([case(text, "positive") for text in ("First.", "Second.", "Third.")])
    assert rts(tmp_path, "casebase", "remove", "--id", "First.", "--text", "third.").returncode == 0
    assert [kept.text for kept in CaseBase(tmp_path).own_cases()] == ["Second."]
    assert "say which cases" in rts(tmp_path, "casebase", "remove").stderr


def test_a_crawl_gives_its_rated_pages_and_items(tmp_path):
    def page(*ratings):
        reviews = [
            {"@type": "Review", "reviewBody": f"Stay number {n}.", "reviewRating": {"ratingValue": n}}
            for n in ratings
        ]
        data = {"@type": "Hotel", "aggregateRating": {"ratingValue": 4}, "review": reviews}
        return f'<html><script type="application/ld+json">{json.dumps(data)}</script><p>Our hotel.</p></html>'

    (crawl := tmp_path / "crawl").mkdir()
    (crawl / "rated.html").write_text(page(1, 2))
    (crawl / "plain.html").write_text(page())
    items = [
        {"html": page(5)},
        {"text": "A fine stay.", "rating": 4},
        {"text": "About us"},
        {"html": "<p>Map</p>"},
    ]
    (crawl / "items.jsonl").write_text("\n".join(map(json.dumps, items)))
    done = rts(tmp_path / "home", "casebase", "add", crawl, "--domain", "hotels")
    assert (done.returncode, "Added 4 cases, and skipped 3 with no rating" in done.stderr) == (0, True)
    assert sorted(kept.rating for kept in CaseBase(tmp_path / "home").own_cases()) == [1, 2, 4, 5]
