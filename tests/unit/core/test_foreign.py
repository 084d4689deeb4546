"""Scoring in the other supported languages. The sentences are model-written, and none was trained on."""

import math
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import astuple

from rts import Classifier, Document
from rts.indexing.casebase import CaseBase
from rts.models import heads
from rts.records import Review
from rts.text.languages import SUPPORTED
from rts.text.sentences import sentence_spans

# Praise, a complaint and a plain fact
TEXTS = {
    "ar": (
        "هذا الراديو رائع وصوته جميل جدا.",
        "هذا الراديو سيء جدا وصوته مزعج.",
        "يغادر القطار المحطة في الساعة السابعة.",
    ),
    "de": (
        "Das Radio klingt wunderbar, ich liebe es.",
        "Das Radio klingt furchtbar, ich hasse es.",
        "Der Zug fährt um sieben Uhr von Gleis zwei.",
    ),
    "es": (
        "La radio suena muy bien, me encanta.",
        "La radio suena fatal, la odio.",
        "El tren sale a las siete de la vía dos.",
    ),
    "fr": (
        "Cette radio a un son superbe, je l'adore.",
        "Cette radio a un son affreux, je la déteste.",
        "Le train part à sept heures de la voie deux.",
    ),
    "id": (
        "Radio ini suaranya bagus sekali, saya suka.",
        "Radio ini suaranya buruk sekali, saya benci.",
        "Kereta berangkat pukul tujuh dari jalur dua.",
    ),
    "it": (
        "Questa radio ha un suono splendido, la adoro.",
        "Questa radio ha un suono orribile, la odio.",
        "Il treno parte alle sette dal binario due.",
    ),
    "ja": (
        "このラジオは音が素晴らしく、大好きです。",
        "このラジオは音がひどくて、大嫌いです。",
        "電車は七時に二番線から出発します。",
    ),
    "nl": (
        "Deze radio klinkt prachtig, ik ben er dol op.",
        "Deze radio klinkt vreselijk, ik haat hem.",
        "De trein vertrekt om zeven uur van spoor twee.",
    ),
    "pt": (
        "Este rádio tem um som maravilhoso, adorei.",
        "Este rádio tem um som horrível, odiei.",
        "O trem sai às sete horas da plataforma dois.",
    ),
    "ru": (
        "У этого радио прекрасный звук, я его обожаю.",
        "У этого радио ужасный звук, я его ненавижу.",
        "Поезд отправляется в семь часов со второго пути.",
    ),
    "tr": (
        "Bu radyonun sesi harika, çok sevdim.",
        "Bu radyonun sesi korkunç, nefret ettim.",
        "Tren saat yedide ikinci perondan kalkar.",
    ),
    "zh": (
        "这台收音机音质非常好，我很喜欢。",
        "这台收音机音质非常差，我很讨厌。",
        "列车七点从二号站台发车。",
    ),
}


def texts_at(text, spans):
    return [text[start:end] for start, end in spans]


@pytest.mark.parametrize("language", sorted(SUPPORTED - {"en"}))
def test_each_language_is_judged_and_claims_no_english_evidence(classifier, language):
    results = list(classifier.score_many(TEXTS[language]))
    assert [result.label for result in results] == ["positive", "negative", "neutral"]
    for result in results:
        assert (result.language, result.terms, result.cases) == (language, [], [])
        assert result.topic == f"{Document(text='').channel}.{result.label}.other"
        assert sum(astuple(result.evidence)) == result.evidence.encoder
        assert math.tanh(result.evidence.encoder / 2) == pytest.approx(result.score, abs=1e-3)


@pytest.mark.parametrize(
    ("profile", "text", "language", "reason"),
    [
        ("rts", "배송이 너무 느리고 품질도 별로예요.", "ko", "Korean is not supported"),
        ("rts", "Obsługa była bardzo powolna, a jedzenie zimne.", "pl", "Polish is not supported"),
        ("fast", TEXTS["de"][0], "de", "not English"),
        ("paper", TEXTS["zh"][0], "zh", "not English"),
    ],
)
def test_what_a_profile_cannot_read_is_unsupported(classifier, profile, text, language, reason):
    result = Classifier(profile, version=classifier.version).score(text)
    assert (result.label, result.language, result.reason) == ("unsupported", language, reason)


def test_english_alone_does_not_load_the_multilingual_encoder():
    program = (
        "import rts; c = rts.Classifier(); c.score('Not quite what Acme promised.', ['Acme']);"
        "assert 'encoder' in vars(c.version) and 'multilingual' not in vars(c.version)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_result_does_not_depend_on_its_neighbours(classifier):
    texts = [TEXTS["zh"][0], "Not bad at all.", TEXTS["de"][1], "", TEXTS["ar"][2], TEXTS["de"][0]]
    documents = [Document(text=text, id="a", targets=("Radio",), aspects=True) for text in texts]
    alone = [result for document in documents for result in classifier.score_many([document])]
    assert list(classifier.score_many(documents)) == alone


@pytest.mark.parametrize(
    ("template", "names"),
    [
        ("{}的耳机非常好用，{}的耳机太差了。", ["星河", "蓝鲸"]),
        ("{}のイヤホンは最高ですが、{}のイヤホンは最悪でした。", ["ホシカワ", "Tern"]),
        ("خدمة {} ممتازة، لكن خدمة {} سيئة جدا.", ["نجمة", "صقر"]),
        ("Mit {} bin ich sehr zufrieden, aber {} ist eine Katastrophe.", ["Brillo", "Tern"]),
    ],
)
def test_two_names_get_opposite_verdicts_whatever_they_are_called(classifier, template, names):
    text = template.format(*names)
    targets = classifier.score(text, names).targets
    assert [(target.label, texts_at(text, target.spans)) for target in targets] == [
        ("positive", names[:1]),
        ("negative", names[1:]),
    ]
    swapped = classifier.score(template.format(*names[::-1]), names[::-1]).targets
    assert [target.score for target in swapped] == [target.score for target in targets]


@pytest.mark.parametrize("language", ["zh", "ja", "ar", "ru"])
def test_the_first_passage_is_the_sentence_that_holds_the_opinion(classifier, language):
    _, complaint, fact = TEXTS[language]
    text = ("" if language in ("zh", "ja") else " ").join([fact, complaint])
    passage = classifier.score(text).passages[0]
    assert texts_at(text, [passage.span]) == [complaint] and passage.score < 0


def test_a_passage_has_its_own_sign_whatever_the_verdict(classifier):
    praise, complaint, _ = TEXTS["de"]
    text = f"{praise} Die Bedienung ist auch großartig. {complaint}"
    signs = {text[slice(*passage.span)]: passage.score > 0 for passage in classifier.score(text).passages}
    assert (signs[praise], signs[complaint]) == (True, False)


def test_aspects_have_spans_without_spaces_to_go_by(classifier):
    (result,) = classifier.score_many([Document(text="👍屏幕很漂亮，但是电池太差了。", aspects=True)])
    assert [(aspect.term, aspect.label) for aspect in result.aspects] == [
        ("屏幕", "positive"),
        ("电池", "negative"),
    ]


def test_an_aspect_leaves_out_its_article(classifier):
    result = classifier.score("Der Akku ist miserabel. Die Kamera gefällt mir aber sehr.", aspects=True)
    assert [aspect.term for aspect in result.aspects] == ["Akku", "Kamera"]


def test_a_long_text_is_read_in_a_few_windows_and_a_name_is_found_anywhere(classifier, monkeypatch):
    encoder, seen = classifier.version.multilingual, []
    original = encoder.read
    monkeypatch.setattr(encoder, "read", lambda texts: seen.extend(texts) or original(texts))
    filler = "".join(f"第{number}次列车七点从二号站台发车。" for number in range(2_000))
    result = classifier.score(f"{filler}蓝鲸的耳机太差了，我非常讨厌。{filler[:9_000]}", ["蓝鲸"])
    assert result.targets[0].label == "negative"
    assert sum(map(len, seen)) < len(filler) / 8
    assert max(len(encoder.tokenizer.encode(window)) for window in seen) <= heads.MAX_PIECES


def test_a_case_of_the_user_corrects_texts_like_it_and_leaves_english_alone(tmp_path, classifier):
    taught = [f"Die Platte ist {how} krank, ein brutales Brett." for how in ("total", "echt", "voll", "so")]
    cases = [Review(id=str(n), text=text, label="positive", domain="metal") for n, text in enumerate(taught)]
    CaseBase(tmp_path).add(cases)
    asked, english = "Die Platte ist richtig krank, ein brutales Brett!", "The kettle is not bad."
    before, after = classifier.score(asked), Classifier(home=tmp_path).score(asked)
    assert after.label == "positive" and after.score > before.score
    assert after.evidence.cases > 0 and after.cases[0].domain == "metal"
    assert Classifier(home=tmp_path).score(english).score == classifier.score(english).score


@pytest.mark.parametrize(
    "sentences",
    [
        ["很好！", "真的吗?", "他说：“不错。”", "再见"],
        ["「美味しい！」", "また来ます。"],
        ["هل وصل الطلب؟", "لا.", "متى يصل"],
    ],
)
def test_sentences_end_without_a_space(sentences):
    text = "".join(f"{sentence} " if sentence.endswith(".") else sentence for sentence in sentences)
    assert texts_at(text, sentence_spans(text, (0, len(text)))) == sentences


@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    st.lists(st.sampled_from([*TEXTS["zh"], *TEXTS["ar"], "\n", "ﬁ", "ｶﾞ", "İ", "👍🏽"]) | st.text(max_size=3))
)
def test_passages_lie_in_the_text_and_do_not_overlap(classifier, parts):
    text = TEXTS["zh"][1] + "".join(parts)
    edges = [
        edge for span in sorted(passage.span for passage in classifier.score(text).passages) for edge in span
    ]
    assert [0, *edges, len(text)] == sorted([0, *edges, len(text)])


def test_the_tokenizer_passes_over_case_markup_and_optional_vowels(classifier):
    def ids(text):
        return classifier.version.multilingual.tokenizer.encode(text).ids

    assert ids("@bo <b>ÇOK İYİ</b> https://example.org/a") == ids("çok iyi")
    assert ids("رَائِــــع") == ids("رائع")
    assert ids("@bo很好https://example.org/a很好") == ids("很好 很好")
