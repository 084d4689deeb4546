import gc
import itertools
import math
import pickle
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import msgspec
import pytest

from rts import Classifier, Document
from rts.errors import InputError, UnknownVersionError
from rts.indexing.casebase import CaseBase
from rts.records import MAX_DOCUMENT_BYTES
from tests.posts import sample_reviews

TEXTS = [case.text for case in sample_reviews()[::7]]
ODD = [
    "",
    "?!",
    "😍",
    "Das Essen war kalt und der Kellner war den ganzen Abend sehr unfreundlich.",
    " ".join(TEXTS),
]


def test_the_evidence_adds_up_to_the_score(classifier):
    for result in classifier.score_many([*TEXTS, ODD[-1]]):
        logit = sum(msgspec.structs.astuple(result.evidence))
        assert result.score == pytest.approx(math.tanh(logit / 2), abs=1e-3)
        assert result.confidence == pytest.approx((1 + abs(result.score)) / 2, abs=1e-3)
        assert result.evidence.terms == pytest.approx(sum(term.weight for term in result.terms), abs=1e-3)


def test_the_garbage_collector_is_left_as_it_was(classifier):
    gc.disable()
    try:
        classifier.score(TEXTS[0])
        assert not gc.isenabled()
    finally:
        gc.enable()
    classifier.score(TEXTS[0])
    assert gc.isenabled()


def test_terms_are_as_written_and_strongest_first(classifier):
    for result in classifier.score_many(f"😀 {text}" for text in TEXTS):
        assert 0 < len(result.terms) <= 8
        assert [result.text[slice(*term.span)] for term in result.terms] == [
            term.term for term in result.terms
        ]
        sizes = [abs(term.weight) for term in result.terms]
        assert sizes == sorted(sizes, reverse=True)


def test_a_case_is_its_own_closest_case(classifier):
    case = sample_reviews()[30]
    closest = classifier.score(case.text).cases
    assert (closest[0].id, closest[0].domain, closest[0].rating) == (case.id, case.domain, case.rating)
    assert closest[0].excerpt.strip("…") in case.text
    assert closest[0].similarity > 0.95
    assert closest == sorted(closest, key=lambda cited: -cited.similarity)


@pytest.mark.parametrize("profile", ["rts", "fast", "paper"])
def test_a_result_does_not_depend_on_its_batch(classifier, profile):
    scorer = Classifier(profile, version=classifier.version)
    documents = [Document(text=text, targets=("it", "the")) for text in [*TEXTS[:9], *ODD, *TEXTS[9:20]]]
    assert list(scorer.score_many(documents)) == [scorer.score(document) for document in documents]


def test_profiles_mix_in_order(classifier):
    profiles = ["paper", None, "rts", "paper"]
    results = classifier.score_many({"id": n, "text": TEXTS[n], "profile": p} for n, p in enumerate(profiles))
    assert [(r.id, r.profile, r.confidence is None) for r in results] == [
        (0, "paper", True),
        (1, "rts", False),
        (2, "rts", False),
        (3, "paper", True),
    ]


def test_given_fields_come_back(classifier):
    given = {
        "id": "a",
        "title": "Awful",
        "url": "https://example.org/",
        "published": "May",
        "meta": {"k": [1]},
    }
    result = classifier.score(given | {"text": "The waiter brought our pizza.", "channel": "blogs"})
    assert {name: getattr(result, name) for name in given} == given
    assert result.text == "Awful\n\nThe waiter brought our pizza."
    assert result.topic == "blogs.negative.restaurants"


def test_a_missing_id_is_a_hash_of_the_whole_document(classifier):
    same = {classifier.score(given).id for given in ("Fine.", {"text": "Fine."}, Document(text="Fine."))}
    assert len(same) == 1
    assert classifier.score({"text": "Fine.", "url": "x"}).id not in same


def test_a_page_is_reduced_to_its_main_text(classifier):
    body = "<p>This tent leaked on the first night and two poles snapped. A complete waste of money.</p>" * 4
    result = classifier.score(
        {"html": f"<html><body><nav>Best deals! We love you</nav><article>{body}</article></body></html>"}
    )
    assert result.label == "negative"
    assert "deals" not in result.text


@pytest.mark.parametrize(
    ("text", "reason", "language"),
    [
        ("", "empty", None),
        (" \n?! ", "empty", None),
        ("Jedzenie było zimne, a kelner przez cały wieczór nieuprzejmy.", "Polish is not supported", "pl"),
    ],
)
def test_what_cannot_be_judged_says_why(classifier, text, reason, language):
    result = classifier.score(text, targets=["Essen"])
    assert (result.label, result.reason, result.score) == ("unsupported", reason, None)
    assert (result.topic, result.language) == ("default.unsupported.none", language)
    assert result.targets[0].label == "unsupported"


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"txt": "a"}, "unknown field `txt`"),
        ({"title": "a"}, "neither `text` nor `html`"),
        ({"text": 5}, "Expected `str"),
        (None, "not a valid document"),
        ({"text": "a", "channel": "a.b"}, "channel"),
        ({"text": "a", "targets": ["|x"]}, "no name"),
        ({"text": "a", "meta": {"k": msgspec.msgpack.Ext(1, b"")}}, "not a valid document"),
        ({"text": "a", "targets": ["a|" * 501]}, "1,000 characters"),
        ("a" * (MAX_DOCUMENT_BYTES + 1), "the limit is"),
    ],
    ids=range(9),
)
def test_a_bad_document_is_named_after_the_results_before_it(classifier, given, cause):
    results = classifier.score_many(["Lovely.", given])
    assert next(results).label == "positive"
    with pytest.raises(InputError, match=cause):
        next(results)


def test_score_many_is_lazy_and_takes_no_single_text(classifier):
    assert next(classifier.score_many(itertools.repeat("Lovely."))).label == "positive"
    with pytest.raises(InputError, match="use score"):
        list(classifier.score_many("Lovely."))


def test_threads_share_a_classifier():
    fresh = Classifier()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(fresh.score, TEXTS)) == list(fresh.score_many(TEXTS))


def test_a_process_pool_scores_with_the_same_version_or_says_why_not(tmp_path):
    mine = Classifier(home=tmp_path)
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert list(pool.map(mine.score, TEXTS[:3])) == list(mine.score_many(TEXTS[:3]))
    CaseBase(tmp_path).add(sample_reviews()[:2])
    with pytest.raises(UnknownVersionError, match="no longer holds"):
        pickle.loads(pickle.dumps(mine))


def test_scoring_imports_no_server_client_and_nothing_of_training():
    program = "import rts, sys; rts.Classifier().score('Good'); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert "numpy" in loaded
    assert not loaded & {"celery", "redis", "opensearchpy", "scipy", "trafilatura", "torch", "rts.training"}


def test_the_bundle_is_whole(classifier):
    assert type(classifier.version)(classifier.version.parts).id == classifier.version.id
