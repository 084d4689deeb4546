"""The texts here are model-written."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rts.text.mentions import MAX_MENTIONS, mentions

seeded = settings(derandomize=True, max_examples=300, deadline=None)


@pytest.mark.parametrize(
    ("target", "text", "found"),
    [
        ("Cafe Lume", "😀 CAFÉ\n LUMÉ!", ["CAFÉ\n LUMÉ"]),
        ("Café", "a cafe, a cafe\u0301, a café, cafés", ["cafe", "cafe\u0301", "café"]),
        ("Cafe\u0301", "ﬃ café", ["café"]),
        ("Fluffy", "a ﬁne ﬂuﬀy one", ["ﬂuﬀy"]),
        ("Œuvre Straße", "oeuvre STRASSE", ["oeuvre STRASSE"]),
        ("Orsted|Lodz|Isik", "Ørsted, Łódź, İŞIK, Işık", ["Ørsted", "Łódź", "İŞIK", "Işık"]),
        (
            "Quillo",
            "Quil\u00adlo™ ＱＵＩＬＬＯ Quillo很好 Quillos",
            ["Quil\u00adlo", "ＱＵＩＬＬＯ", "Quillo"],
        ),
        ("Joe's", "Joe’s #joes", ["Joe’s", "#joes"]),
        ("Quillo", "@quillo #Quillo @quillo_fan", ["quillo", "Quillo"]),
        ("Quillo Air", "@QuilloAir #quillo_air quilloair", ["@QuilloAir", "#quillo_air"]),
        ("@quillo", "@Quillo #quillo Quillo", ["@Quillo", "#quillo", "Quillo"]),
        ("Swift Air|@swift", "a swift reply from @swift", ["@swift"]),
        ("C++|C#|.NET", "C++11 C + + ASP.NET #c #net c# .net", ["c#", ".net"]),
        ("Acme|Acme Corp|Corp", "Acme Corp, Acme", ["Acme Corp", "Acme"]),
        ("Acme, Inc.", "Acme, Inc. and ACME INC and Acme", ["Acme, Inc.", "ACME INC"]),
        ("星达", "我买了星达P30，#星达#不错", ["星达", "星达"]),
        ("Quillo", "これはQuilloです Quillo는 ชอบQuilloมาก", ["Quillo"] * 3),
        (
            "キロタ",
            "これがキロタの新型、ｷﾛﾀ、キロタストア。マキロタ、キロター、キロダ",
            ["キロタ", "ｷﾛﾀ", "キロタ"],
        ),
        ("はなまる", "昨日はなまるで食べた", ["はなまる"]),
        ("มะลิแอร์", "ฉันชอบมะลิแอร์มาก", ["มะลิแอร์"]),
        ("นก", "นกบิน นกี", ["นก"]),
        ("زمردة", "وزمردة بزُمُرّدة فلزمرده مزمردة زمردتان", ["زمردة", "زُمُرّدة", "زمرده"]),
        ("النورس", "للنورس وبالنورس", ["لنورس", "النورس"]),
        ("Quillo", "وQuillo بـQuillo", ["Quillo", "Quillo"]),
        ("Işıkhava", "Işıkhava'nın IŞIKHAVA’YA", ["Işıkhava", "IŞIKHAVA"]),
        ("Квилон|Зарина", "с Квилоном, у Зарины, квилоновый", ["Квилоном", "Зарины"]),
        ("\u0301|\u200b", "a \u0301 b", []),
    ],
)
def test_finds_each_way_of_writing_a_name(target, text, found):
    assert [text[start:end] for start, end in mentions(text, (target,))[0]] == found


spellings = st.lists(st.sampled_from(["a", "b", "ab"]), min_size=1, max_size=4).map(" ".join)


@seeded
@given(st.text("ab .", max_size=40), st.lists(st.lists(spellings, min_size=1, max_size=3), max_size=4))
def test_agrees_with_a_regular_expression_for_each_target(text, targets):
    longest_first = ["|".join(sorted(each, key=len, reverse=True)).replace(" ", " +") for each in targets]
    expected = [[match.span() for match in re.finditer(rf"\b(?:{each})\b", text)] for each in longest_first]
    assert mentions(text, tuple(map("|".join, targets))) == expected


@seeded
@given(st.text(max_size=20), st.text(max_size=20))
def test_spans_are_right_whatever_comes_before(before, after):
    text = f"{before} Zoë Qx {after}"
    assert (len(before) + 1, len(before) + 7) in mentions(text, ("zoe qx",))[0]


def test_targets_that_share_an_alias_share_a_bounded_list():
    found = mentions("the shop " * 20_000, tuple(f"Brand{number}|shop" for number in range(1_000)))
    assert found[0] == [(9 * number + 4, 9 * number + 8) for number in range(MAX_MENTIONS)]
    assert all(spans is found[0] for spans in found)
