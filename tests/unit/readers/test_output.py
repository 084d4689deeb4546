import csv
import io
import json

import msgspec
import pytest

from rts.records import Case, Document, Passage, Result, Target, Term
from rts_services.cli.inputs import _ready_batches
from rts_services.cli.output import Printer

RESULT = Result(
    id=1,
    label="negative",
    score=-0.9,
    confidence=0.95,
    topic="default.negative.kitchen",
    terms=[Term("lid", (4, 7), 0.1), Term("broke", (8, 13), -1.2)],
    cases=[Case("k1", "kitchen", 1.0, 0.5, -0.1, "It broke at once.")],
    targets=[Target("lid", "negative", -0.8, [(4, 7)]), Target("pot", "absent", None, [])],
    meta={"shop": "a"},
    profile="rts",
    model="v",
    text="The lid broke.",
)


@pytest.fixture
def printed(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "70")

    def printed(format, *changes, with_text=False):
        printer = Printer(format, with_text)
        for change in changes or [{}]:
            printer.write([msgspec.structs.replace(RESULT, **change)])
        return capsys.readouterr().out

    return printed


def test_json_lines_is_the_default_off_a_terminal_and_has_text_only_on_request(printed):
    assert "text" not in json.loads(printed(None))
    assert msgspec.json.decode(printed(None, with_text=True), type=Result) == RESULT


def test_the_table(printed):
    assert printed("table", {}, {"label": "unsupported", "score": None, "reason": "empty"}).startswith(
        "VERDICT   SCORE  SURE  DOCUMENT\n"
        "negative  -0.90   95%  The lid broke.\n"
        "                terms  broke -1.20, lid +0.10\n"
        "               target  lid: negative -0.80\n"
        "               target  pot: not mentioned\n"
        "         closest case  1/5 kitchen: It broke at once.\n"
        "\n"
        "unsupported            The lid broke.\n"
        "               reason  empty\n"
    )


@pytest.mark.parametrize("text", ["Kettle\n\nIt broke.", "It broke."])
def test_a_title_is_shown_once_before_the_text(printed, text):
    assert "%  Kettle · It broke.\n" in printed("table", {"title": "Kettle", "text": text})


def test_users_text_is_inert_in_the_table_and_fits_it(printed):
    text = "[red]a[/red]\x1b[2J\x9b\u202e\nb " + "long " * 50
    out = printed("table", {"text": text, "terms": [Term(text, (0, 1), 1)]}, with_text=True)
    assert "[red]a[/red]\ufffd[2J\ufffd\ufffd b long" in out
    assert all(line.isprintable() and len(line) <= 70 for line in out.split("\n"))


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1", "\t=1", "\r=1"])
def test_text_in_csv_cannot_become_a_formula(printed, text):
    out = printed("csv", {"id": text, "title": text, "text": text, "meta": {"k": text}}, with_text=True)
    (row,) = csv.DictReader(io.StringIO(out, newline=""))
    assert {row[name] for name in ("id", "title", "text", "meta.k")} == {f"'{text}"}
    assert row["score"] == "-0.9"


def test_csv_has_one_header_and_keeps_fields_that_come_later(printed):
    first, second = csv.DictReader(io.StringIO(printed("csv", {}, {"meta": {"n": 1}, "cases": []})))
    assert (first["meta.shop"], first["meta"], first["case_id"]) == ("a", "", "k1")
    assert (second["meta.shop"], second["meta"], second["case_id"]) == ("", '{"n":1}', "")


def test_each_target_has_its_own_columns_in_csv(printed):
    rows = list(csv.DictReader(io.StringIO(printed("csv", {}, {"targets": RESULT.targets[1:]}))))
    assert [(row["target.lid.label"], row["target.lid.score"]) for row in rows] == [
        ("negative", "-0.8"),
        ("", ""),
    ]
    assert [row["target.name"] for row in rows] == ["lid", "pot"]


def test_the_language_the_strongest_passage_and_an_absent_target_are_shown(printed):
    passages = [Passage((0, 4), 0.2), Passage((5, 13), -0.7)]
    change = {"text": "Bon. Il fuit.", "language": "fr", "passages": passages}
    assert "language  fr\n              passage  Il fuit. -0.70\n" in printed("table", change)
    (row,) = csv.DictReader(io.StringIO(printed("csv", change)))
    assert [row[name] for name in ("language", "passage", "passage_score")] == ["fr", "Il fuit.", "-0.7"]
    assert (row["target.pot.label"], row["target.pot.score"]) == ("absent", "")


def test_batches_from_a_pipe_keep_their_order_and_size_and_pass_on_a_failure():
    def documents():
        yield from (Document(id=number, text="a") for number in range(1000))
        raise OSError("gone")

    batches = []
    with pytest.raises(OSError, match="gone"):
        batches.extend(_ready_batches(documents(), 64))
    assert [document.id for batch in batches for document in batch] == list(range(1000))
    assert max(map(len, batches)) <= 64
