import json
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest
import typer
from typer.testing import CliRunner

from rts.errors import InputError
from rts.evaluation import labelled
from rts.indexing.casebase import CaseBase
from rts.records import Result, Review, Target
from rts_services.cli import casebase, evaluate, heatmap

GOOD = "I love it. Excellent, wonderful and highly recommended."
BAD = "Terrible. A useless waste of money, and I want a refund."
POLISH = "Nie polecam tego produktu, zepsuł się po dwóch dniach używania."


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("RTS_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)


def rts(*arguments):
    app = typer.Typer()
    app.add_typer(casebase.app)
    app.add_typer(evaluate.app)
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def write(path, *rows):
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(json.dumps({"text": text, "label": label}) + "\n" for text, label in rows))


def test_each_file_has_a_row_and_the_mean_is_over_files(tmp_path):
    write(tmp_path / "sets/a.jsonl", (GOOD, "positive"), (BAD, "negative"), (GOOD, "neutral"))
    write(tmp_path / "sets/b.jsonl", (GOOD, "pos"), (BAD, "pos"), (POLISH, "neg"), (GOOD, "neg"))
    found = json.loads(rts("evaluate", "sets").stdout)
    a, b = found["files"]
    assert (a["name"], a["rows"], a["signed_rows"], a["sign_accuracy"]["value"]) == ("sets/a.jsonl", 3, 2, 1)
    assert b["sign_accuracy"]["value"] == 0.25 and b["confusion"]["negative"]["unsupported"] == 1
    assert found["mean"]["sign_accuracy"]["value"] == 0.625 and found["mean"]["rows"] == 7
    assert {mistake["excerpt"] for mistake in b["mistakes"]} == {GOOD, BAD} and not a["mistakes"]
    assert sum(each["rows"] for each in found["mean"]["calibration"]) == 5


def test_a_folder_of_single_reviews_is_one_set_and_the_paper_profile_has_no_calibration(tmp_path):
    for side, text in (("pos", GOOD), ("neg", BAD)):
        (tmp_path / "imdb" / side).mkdir(parents=True)
        (tmp_path / "imdb" / side / "1.txt").write_text(text)
    found = json.loads(rts("evaluate", "imdb", "--profile", "paper", "--format", "json").stdout)
    assert [(file["name"], file["rows"]) for file in found["files"]] == [("imdb", 2)]
    assert found["profile"] == "paper" and found["mean"]["calibration_error"] is None


def test_a_bad_row_is_reported_and_users_text_stays_text(tmp_path):
    write(tmp_path / "a.jsonl", (f"\x1b[2J[bold]{GOOD}\x9b", "negative"), (BAD, "dunno"))
    done = rts("evaluate", "a.jsonl", "--format", "table")
    assert done.exit_code == 2 and "a.jsonl:2" in done.stderr
    assert f"[bold]{GOOD}" in done.stdout and not {"\x1b", "\x9b"} & set(done.stdout)


def test_rows_that_were_taught_are_pointed_out(tmp_path):
    write(tmp_path / "a.jsonl", (GOOD, "positive"), (BAD, "negative"))
    assert json.loads(rts("evaluate", "a.jsonl").stdout)["notes"] == []
    CaseBase(tmp_path / "home").add([Review(id="1", text=GOOD, label="positive", domain="mine")])
    assert json.loads(rts("evaluate", "a.jsonl").stdout)["notes"][0].startswith("1 of these rows")


def test_targets_in_the_paper_profile_are_not_passed_off_as_the_papers(tmp_path):
    (tmp_path / "a.csv").write_text("text,target,label\nThe lid is awful,lid,negative\n")
    assert "no targets" in json.loads(rts("evaluate", "a.csv", "--profile", "paper").stdout)["notes"][0]


def test_a_row_with_a_target_is_judged_by_that_target_and_mistakes_come_surest_first():
    def score_many(documents):
        for document in documents:
            targets = [Target(name, "negative", -0.3, [(0, 1)]) for name in document.targets]
            verdict = {"label": "positive", "score": float(document.text), "confidence": 0.9}
            yield Result(id=document.id, topic="", profile="rts", model="", targets=targets, **verdict)

    reviews = [
        Review(id=name, text=score, label="negative", target=target)
        for name, score, target in (("aimed", "0.9", "lid"), ("mild", "0.2", None), ("sure", "0.8", None))
    ]
    report = labelled.report("", list(labelled.outcomes(SimpleNamespace(score_many=score_many), reviews)))
    assert report.sign_accuracy.value == pytest.approx(1 / 3)
    assert [mistake.id for mistake in report.mistakes] == ["sure", "mild"]
    assert report.calibration_error == pytest.approx(0.9)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "nothing to evaluate"),
        ("absent.csv", "no such file"),
        ("a.csv --paper", "--profile paper"),
        ("a.csv --full", "add --paper"),
        ("--paper --full --cap 50", "only one"),
        ("--paper --svg absent/map.svg", "cannot write"),
    ],
)
def test_a_wrong_request_is_refused_at_once(arguments, cause):
    with pytest.raises(InputError, match=cause):
        rts("evaluate", *arguments.split())


def test_the_papers_tables_are_printed_beside_its_figures(corpus, monkeypatch, tmp_path):
    monkeypatch.setattr(CaseBase, "public_reviews", lambda store: corpus)
    done = rts("evaluate", "--paper", "--format", "table", "--svg", "map.svg")
    assert "[4/4]" in done.stderr and "rts casebase fetch" in done.stderr
    rows = [line.split() for line in done.stdout.splitlines()]
    assert ["RTS", "73.4"] in [row[:2] for row in rows]
    assert ["always", "positive", "-", "57.1"] in [row[:4] for row in rows]
    assert len(ElementTree.parse(tmp_path / "map.svg").findall("{*}rect")) == 1 + 4 * 4


def test_the_starter_cases_alone_give_no_advice_and_say_why():
    found = json.loads(rts("casebase", "advise").stdout)
    assert found["merge"] == found["split"] == [] and "rts casebase fetch" in found["notes"][-1]
    assert "rts casebase fetch" in " ".join(rts("casebase", "advise", "--format", "table").stdout.split())


def test_a_heat_map_has_classifiers_down_and_shows_names_as_text():
    shares = {"<b>&": {"<b>&": 0.9, "z": 0.2}, "z": {"<b>&": 0.6, "z": 1.0}}
    lines = heatmap.terminal("t", shares).plain.splitlines()
    assert [line.split() for line in lines[2:]] == [["1", "<b>&", "90", "20"], ["2", "z", "60", "100"]]
    texts = [node.text for node in ElementTree.fromstring(heatmap.svg("t", shares)).findall("{*}text")]
    assert texts == ["t", "<b>&", "<b>&", "90", "20", "z", "z", "60", "100"]
