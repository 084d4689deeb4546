"""The sentences here are model-written."""

import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rts.language import foreign_language

FRENCH = "Le service était très lent et les plats sont arrivés froids, nous ne reviendrons pas. "
ENGLISH = "The service was very slow and the food arrived cold, so we will not be coming back. "


@pytest.mark.parametrize(
    ("text", "language"),
    [
        (FRENCH, "French"),
        ("La batería dura muy poco y el cargador dejó de funcionar.", "Spanish"),
        ("Das Zimmer war sauber, aber leider viel zu laut.", "German"),
        ("Il prodotto è arrivato rotto e nessuno mi ha risposto.", "Italian"),
        ("Chegou antes do prazo e funciona muito bem.", "Portuguese"),
        ("Tempatnya bagus dan pelayanannya sangat ramah.", "Indonesian"),
        ("Ужасно", "Russian"),
        ("质量很差，不推荐购买", "Chinese"),
        ("品質很差，不推薦購買", "Chinese"),
        ("とても良い", "Japanese"),
        ("정말 좋아요", "Korean"),
        ("منتج رائع", "Arabic"),
        ("बहुत अच्छा", "Hindi"),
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
    ],
)
def test_lets_english_and_the_unknown_pass(text):
    assert foreign_language(text) is None


def test_the_larger_part_of_a_mixed_text_decides():
    assert foreign_language(ENGLISH * 6 + FRENCH * 3) is None
    assert foreign_language(ENGLISH * 3 + FRENCH * 6) == "French"


def test_angle_brackets_hide_nothing():
    assert foreign_language(f"<{FRENCH}>") == "French"


def test_no_code_point_stops_detection():
    everything = "".join(chr(code) for code in range(sys.maxunicode + 1) if not chr(code).isalpha())
    assert foreign_language(FRENCH * 2000 + everything) == "French"


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text(st.characters(categories=["Cc", "Cs", "Cf", "Cn"]), max_size=5))
def test_stray_characters_change_nothing(noise):
    assert foreign_language(noise + FRENCH) == "French"
    assert foreign_language(noise + ENGLISH) is None
