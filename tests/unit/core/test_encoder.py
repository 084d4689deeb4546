"""When the encoder is asked, how much it reads, and how its answers are put together."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rts import Classifier
from rts.models import calibration, gate, heads
from rts.models.masking import is_proper_name, mask
from rts.models.terms import sections
from rts.profiles import consulting, passages, targets
from rts.tables import Logits
from rts.training.calibrate import predict
from tests.posts import post, sample_reviews

PLAIN = "The ledger for week {} lists each delivery by date, depot and weight. "
GLOWING = (
    "What a superb little radio. The sound is rich, the dial is a joy to use and the battery is excellent. "
    "I love the wooden case too, and it was great value. Highly recommended, and I am very happy with it."
)


@pytest.fixture
def read(classifier, monkeypatch):
    """The passages that the encoder is given."""
    encoder, seen = classifier.version.encoder, []
    original = encoder.read
    monkeypatch.setattr(encoder, "read", lambda texts: seen.extend(texts) or original(texts))
    return seen


def test_a_text_goes_no_further_than_the_first_model_that_is_sure_of_it(classifier, read):
    assert classifier.score(GLOWING).evidence.encoder == 0
    assert Classifier("fast", version=classifier.version).score("Not quite superb.").evidence.encoder == 0
    by_student = classifier.score("What a dreadful, useless radio. I hate it.")
    assert (by_student.label, by_student.evidence.encoder != 0) == ("negative", True)
    assert read == []
    assert classifier.score(hard := "I cannot say that the radio was ever superb.").evidence.encoder < 0
    assert read == [hard]


def test_a_verdict_is_the_same_alone_as_among_texts_that_other_models_judge(classifier):
    texts = [
        GLOWING,
        "I hate it.",
        "Not quite superb.",
        "",
        PLAIN * 40 + GLOWING,
        "Das ist wirklich sehr gut.",
    ]
    texts += [case.text for case in sample_reviews()[:30]]
    documents = [{"id": number, "text": text} for number, text in enumerate(texts)]
    assert list(classifier.score_many(documents)) == list(map(classifier.score, documents))


def test_the_student_mostly_says_what_the_encoder_says(classifier):
    texts, version = [case.text for case in sample_reviews()[:100]], classifier.version
    by_student, by_encoder = (
        network.describe(texts)[0].polarity for network in (version.student, version.encoder)
    )
    assert np.corrcoef(by_student, by_encoder)[0, 1] > 0.9


def test_the_gate_passes_on_nearly_every_text_whose_sign_the_encoder_turns_round(classifier):
    version, texts = classifier.version, [post(number, sentences=2) for number in range(400)]
    fitted, terms = version.model.calibration, version.model.terms
    quick, full = (predict(texts, terms, network) for network in (version.student, version.encoder))
    turned = fitted.student.combine(quick).polarity * fitted.encoder.combine(full).polarity < 0
    asked = gate.is_unsure(quick, fitted)
    assert turned.sum() >= 10
    assert asked[turned].mean() > 0.95
    assert asked.mean() < 0.9


def test_the_fast_profile_does_not_load_the_encoder():
    program = "import rts, sys; rts.Classifier('fast').score('Good'); print(*sys.modules)"
    assert not {"onnxruntime", "tokenizers"} & set(
        subprocess.check_output([sys.executable, "-c", program], text=True).split()
    )


def test_every_profile_gives_a_target_the_same_verdict(classifier):
    text = "Brillo Air lost both our bags, so we flew home with Tern."
    verdicts = [
        Classifier(p, version=classifier.version).score(text, ["Brillo Air", "Tern"]).targets
        for p in ("rts", "fast", "paper")
    ]
    assert verdicts[0] == verdicts[1] == verdicts[2]
    assert verdicts[0][0].label == "negative"


@pytest.mark.parametrize(
    "text",
    [" ".join(case.text for case in sample_reviews()), "no stops here " * 9_000],
    ids=["reviews", "one sentence"],
)
def test_the_encoder_reads_a_bounded_part_of_a_long_text(classifier, read, text, monkeypatch):
    monkeypatch.setattr(gate, "is_unsure", lambda found, _: np.ones(len(found.lengths), bool))
    classifier.score(text)
    assert 1 < len(read) <= passages.MOST_PASSAGES + 1
    assert max(map(len, read)) <= passages.PASSAGE_CHARACTERS + 1


def test_a_passage_past_the_limit_is_read_at_both_ends(classifier):
    (pieces,) = classifier.version.encoder.read([text := "a b " * 500 + "end"])
    assert pieces.logits.shape == (heads.MAX_PIECES, heads.COUNT)
    assert (pieces.spans[1].tolist(), pieces.spans[-2].tolist()) == ([0, 1], [len(text) - 3, len(text)])


def test_a_target_is_judged_wherever_it_stands_in_a_long_text(classifier, read):
    filler = "".join(map(PLAIN.format, range(300)))
    text = f"Tern is dreadful and dishonest. {filler} Brillo is wonderful. {filler} Oxo is in Hull."
    result = Classifier("fast", version=classifier.version).score(text, ["Brillo", "Tern", "Oxo"])
    assert [target.label for target in result.targets] == ["positive", "negative", "neutral"]
    assert len(read) == 3


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.integers(10, 2_000_000), st.integers(1, 1_000), st.integers(1, 30), st.randoms(use_true_random=True)
)
def test_windows_hold_every_target_within_the_stated_bound(length, count, mentions, chance):
    starts = [sorted(chance.randrange(length - 5) for _ in range(mentions)) for _ in range(count)]
    windows = np.array(targets.windows_for(length, [[(at, at + 5) for at in its] for its in starts]))
    assert np.diff(windows).sum() <= max(targets.DOCUMENT_CHARACTERS, 100 * count)
    assert all(((windows[:, :1] <= its) & (windows[:, 1:] >= np.add(its, 5))).any() for its in starts)


def test_windows_are_pooled_by_their_opinion():
    polarity, opinion, mixed = targets.pooled(np.array([[-3.0, 9], [2, -9]]))
    assert (polarity, opinion, mixed < 0) == (pytest.approx(-3, abs=0.01), 9, True)
    assert targets.pooled(np.array([[-3.0, 9], [3, 9]]))[2] > 0


def test_a_passage_counts_by_both_models_opinion():
    weights = consulting.passage_weights(np.array([6.0, 6, -6]), np.array([30.0, 10, 30]))
    assert weights[0] > 2 * weights[1] > 100 * weights[2]


def test_a_text_is_cut_where_opinion_starts_and_between_plain_paragraphs():
    breaks = np.array([True, True, False, True, True])
    found = passages.segments(np.arange(0, 60, 10), breaks, np.array([-5.0, -5, 9, 9, -5]))
    assert found == [([(0, 10)], -5), ([(10, 20)], -5), ([(20, 40)], 18), ([(40, 50)], -5)]


def test_each_model_is_trusted_by_the_length_of_the_text():
    blend = calibration.Combiner(np.array([0.0, 0, 1, 2, 0, 0]), np.zeros(11), np.zeros(5))
    terms, encoder = (Logits(np.full(3, logit), np.zeros(3), np.zeros(3)) for logit in (4.0, -1.0))
    found = calibration.CombinerInput(
        terms, encoder, np.zeros(3), lengths=np.array([0, 45, 1e9]), vectors=None
    )
    assert blend.combine(found).polarity == pytest.approx([-2, -1, 4], abs=0.01)


@pytest.mark.parametrize(
    ("target", "text", "span", "is_name"),
    [
        ("Happy Tails", "happy tails", (0, 11), True),
        ("iphone", "iPhone", (0, 6), True),
        ("Galaxy 9", "galaxy 9", (0, 8), True),
        ("zenith", "@zenith", (1, 7), True),
        ("price", "Price", (0, 5), False),
        ("Battery life", "Battery life", (0, 12), False),
    ],
)
def test_names_are_told_from_things(target, text, span, is_name):
    assert is_proper_name(target, text, [span]) == is_name


def test_masking_keeps_offsets_whatever_the_order_and_overlap():
    text, names = "Bo Air beat @bo and Cy", [[(20, 22)], [(0, 2), (13, 15)], [(0, 6)]]
    assert len(mask(text, names)) == len(text)
    assert mask(text, names) == mask(text, names[::-1])
    assert mask(text, names).replace("\N{WORD JOINER}", "_") == "Θ_____ beat  Δ_ and Ξ_"


@pytest.mark.parametrize("profile", ["rts", "fast"])
def test_passages_are_the_sentences_that_weighed_most(classifier, profile):
    text = "It came in a brown box on Friday. Brillo's blender is flimsy, useless junk. The lid is green"
    result = Classifier(profile, version=classifier.version).score(text, ["Brillo"])
    assert text[slice(*result.passages[0].span)] == "Brillo's blender is flimsy, useless junk."
    assert result.passages[0].score < -0.5
    assert max(passage.span[1] for passage in result.passages) <= len(text)


def test_an_enormous_text_is_judged_by_its_most_opinionated_sections(classifier, monkeypatch):
    monkeypatch.setattr(sections, "SECTION_TOKENS", 100)
    monkeypatch.setattr(sections, "MOST_SECTIONS", 2)
    filler, model = "".join(map(PLAIN.format, range(40))), classifier.version.model.terms
    texts = ["Fine.", filler + GLOWING + filler, "Dire."]
    assert np.diff(sections.bounded(model, model.tokenize(texts)).offsets).tolist() == [2, 200, 2]
    assert [result.label for result in classifier.score_many(texts)][1:] == ["positive", "negative"]
