"""The sentences here are model-written."""

import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rts.text.english import common_words, plainly_english
from rts.text.language import Language, foreign_languages, identify_all
from rts.text.languages import NAMES, SUPPORTED
from rts.text.tokens import split, vocabulary

FRENCH = "Le service était très lent et les plats sont arrivés froids, nous ne reviendrons pas. "
ENGLISH = "The service was very slow and the food arrived cold, so we will not be coming back. "


def identify(text):
    return identify_all([text], split([text])).get(0, Language("en", [(0, len(text))]))


def foreign_language(text):
    return foreign_languages([text])[0]


@pytest.mark.parametrize(
    ("text", "language"),
    [
        (FRENCH, "fr"),
        ("La batería dura muy poco y el cargador dejó de funcionar.", "es"),
        ("Das Zimmer war sauber, aber leider viel zu laut.", "de"),
        ("Il prodotto è arrivato rotto e nessuno mi ha risposto.", "it"),
        ("Chegou antes do prazo e funciona muito bem.", "pt"),
        ("Tempatnya bagus dan pelayanannya sangat ramah.", "id"),
        ("Ужасно", "ru"),
        ("质量很差，不推荐购买", "zh"),
        ("品質很差，不推薦購買", "zh"),
        ("とても良い", "ja"),
        ("정말 좋아요", "ko"),
        ("منتج رائع", "ar"),
        ("बहुत अच्छा", "hi"),
        ("no funciona muy bien", "es"),
        ("très mauvais produit", "fr"),
        ("leider sehr schlecht", "de"),
        ("Zentra Book Pro 太卡了", "zh"),
        ("Switch 很好玩", "zh"),
        ("差", "zh"),
    ],
)
def test_names_another_language(text, language):
    assert foreign_language(text) == language


@pytest.mark.parametrize(
    "text",
    [
        ENGLISH,
        "",
        "10/10 !!!",
        "👍👍👍",
        "ok",
        "Waffle Cone Ice Cream",
        "omg sooo gud lol, ngl dis slaps fr",
        "Loved the crème brûlée at Café des Artistes",
        "Nguyen, Kowalski and Okonkwo were superb",
        "Love 방탄소년단",
        "great ಠ_ಠ",
        "meh ¯\\_(ツ)_/¯",
        "5 μm",
        "No, no, no.",
        "Quillo Vantura GX Turbo",
        "No Zentro's!",
        "total schadenfreude lol",
        "the tiramisu was meh",
        "𝐠𝐫𝐞𝐚𝐭 𝐩𝐡𝐨𝐧𝐞",
        "@mucho_gusto #lavidaloca yesss",
    ],
)
def test_lets_english_and_the_unknown_pass(text):
    assert foreign_language(text) is None


def test_the_larger_part_of_a_mixed_text_decides():
    text = ENGLISH * 8 + FRENCH
    assert identify(text) == ("en", [(0, len(text))])
    assert identify(ENGLISH + FRENCH * 8) == ("fr", [])


@pytest.mark.parametrize("original", [FRENCH.strip(), "服务非常慢，菜端上来已经凉了，我们不会再来了。"])
@pytest.mark.parametrize(
    "layout",
    [
        "(Translated by Google) {english}\n\n(Original)\n{original}",
        "{original} (Translated by Google) {english}",
        "{original}\nEnglish: {english}",
        "{original} {english}",
        "{english}\n{original}",
    ],
)
def test_a_text_with_its_translation_keeps_the_english_in_place(layout, original):
    english = ENGLISH + "👎"
    text = layout.format(english=english, original=original)
    language = identify(text)
    assert language.code == "en"
    assert language.keep_english(text) == (" " * text.index(english) + english).ljust(len(text))


@pytest.mark.parametrize("text", ["", "10/10 👍"])
def test_a_text_without_words_has_no_language_and_is_judged(text):
    assert identify(text) == (None, [(0, len(text))])


def test_a_long_text_is_judged_by_all_of_it_and_not_by_its_start():
    assert foreign_language(ENGLISH * 500 + FRENCH * 10_000) == "fr"
    assert foreign_language(FRENCH * 500 + ENGLISH * 10_000) is None


def test_plain_english_does_not_load_the_detector():
    texts = [
        "great phone",
        "I love Quillovantura",
        "Zentra",
        "Quillo's app doesn’t sync with Vantura",
        "@zentra_help third delay this week #zentrafail #neverflyingagain https://example.com/aB3xq",
        "Nguyen and Okonkwo fixed it within the hour. Zentra Vantura Pro!",
    ]
    program = (
        "import sys; from rts.text.language import foreign_languages;"
        f"assert not any(foreign_languages({texts!r}));"
        "assert 'py3langid' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.lists(st.sampled_from([ENGLISH, FRENCH, "(Original)", "很差", "\n", "(", " / "]) | st.text(max_size=5))
)
def test_english_parts_are_in_order_and_inside_the_text(pieces):
    text = "".join(pieces)
    language = identify(text)
    edges = [0, *(edge for span in language.english for edge in span), len(text)]
    assert edges == sorted(edges)
    assert len(language.keep_english(text)) == len(text)


def test_angle_brackets_hide_nothing():
    assert foreign_language(f"<{FRENCH}>") == "fr"


def test_no_code_point_stops_detection():
    everything = "".join(chr(code) for code in range(sys.maxunicode + 1) if not chr(code).isalpha())
    assert foreign_language(FRENCH * 2000 + everything) == "fr"


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text(st.characters(categories=["Cc", "Cs", "Cf", "Cn"]), max_size=5))
def test_stray_characters_change_nothing(noise):
    assert foreign_language(noise + FRENCH) == "fr"
    assert foreign_language(noise + ENGLISH) is None


PIECES = [ENGLISH, FRENCH, "很差", "goooood ", "thes haves ", "Zentra ", "don’t ", "@name ", "👍", "\n"]


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map("".join), max_size=5))
def test_an_answer_depends_on_neither_the_batch_nor_the_options_of_the_tokens(texts):
    each = (identify_all([text], split([text])) for text in texts)
    alone = {row: found[0] for row, found in enumerate(each) if found}
    for options in ({}, {"stem": True}, {"known": vocabulary("good")}):
        assert identify_all(texts, split(texts, **options)) == alone


def test_the_commonest_words_and_their_contractions_are_plain_english():
    texts = [word.decode() for word in common_words()[:500]] + ["Don't", "it’s", "WE'LL", "I've"]
    assert plainly_english(texts, split(texts)).all()


def test_repeating_a_foreign_sentence_never_makes_it_plain_english():
    texts = ["Service rapide mais chambre vraiment trop bruyante. " * count for count in range(1, 200)]
    assert not plainly_english(texts, split(texts)).any()


@pytest.mark.parametrize(
    ("original", "english"),
    [
        ("Sangat mengecewakan sekali.", "Very, very disappointing."),
        (
            "Das Hotel hat einen Pool, aber das Frühstück war kalt.",
            "The hotel has a pool, but breakfast was cold.",
        ),
        (FRENCH * 10, ENGLISH * 10),
        ("服务非常慢，我们不会再来了。" * 10, ENGLISH * 10),
    ],
    ids=["short", "capitalised nouns", "long", "few tokens"],
)
def test_a_translation_of_any_length_is_not_taken_for_plain_english(original, english):
    for text in (f"{original}\n{english}", f"{english}\n{original}"):
        assert identify(text).keep_english(text).strip() == english.strip()


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Ich hab das Album, war ok", "de"),
        ("Schrecklich!", "de"),
        ("Wat een top service, echt blij mee", "nl"),
        ("Нет, это не то", "ru"),
        ("@zentra这个手机太卡了 https://example.com/a很差", "zh"),
        ("Barangnya sudah sampai, tapi nggak bisa dipakai.", "id"),
        ("Barang dah sampai tetapi rosak, perkhidmatan pun teruk.", "ms"),
        ("Дуже погано, більше не буду це замовляти", "uk"),
    ],
)
def test_everyday_words_settle_short_texts_and_close_languages(text, language):
    assert foreign_language(text) == language


def test_words_that_english_shares_with_another_language_are_not_held_against_it():
    texts = ["do not let me die in this war, man", "Back in Los Angeles with Robert De Niro", "no plus side"]
    assert foreign_languages(texts) == [None, None, None]


def test_every_code_of_the_detector_has_a_name():
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    codes = {code for code in LanguageIdentifier.from_model_file(MODEL_FILE).labels if len(code) == 2}
    assert codes == set(NAMES) > SUPPORTED
