import codecs
import gzip
import json
import subprocess
import sys

import msgspec
import pytest

import rts
from rts.archive.scope import Scope
from rts.errors import InputError
from tests.verdicts import result

REVIEWS = """id,date,airline,text
r1,2024-03-01,Acme,The seats were horribly cramped.
r2,2024-03-02,Acme,"The seat was filthy, but the crew were wonderful."
r3,2024-03-03,Zenith,The food was delicious.
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "reviews.csv").write_text(REVIEWS)

    def run(line, code=0, **more):
        command = [sys.executable, "-m", "rts_services", *line.split()]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, **more)
        assert done.returncode == code, done.stderr
        return done.stdout if code == 0 else done.stderr

    return run


def top(section):
    return [(theme["theme"].rstrip("s"), theme["documents"]) for theme in section["complaints"]]


def test_a_raw_export_and_its_saved_results_give_one_report(run, tmp_path):
    run("report reviews.csv --output report.json")
    report = json.loads((tmp_path / "report.json").read_text())
    assert top(report) == top(report["brands"][0]) == [("seat", 2)]
    assert [(brand["name"], brand["counts"]["documents"]) for brand in report["brands"]] == [
        ("Acme", 2),
        ("Zenith", 1),
    ]
    assert "The seats were horribly cramped." in report["complaints"][0]["quotes"]
    saved = run("score reviews.csv --field about=airline --with-text")
    assert json.loads(run("report - --format json", input=saved)) == report


def test_the_table_has_the_figures_and_obeys_no_control_characters(run):
    row = json.dumps({"text": "The seats were horribly \x1b[31mcramped [bold]."})
    table = run("report - --about Acme", input=f"{row}\n")
    assert "Acme" in table and "1 100%" in table and "cramped [bold]." in table and "\x1b" not in table


def test_the_output_never_replaces_an_input(run, tmp_path):
    assert "one of the files" in run("report . --format json --output reviews.csv", 2)
    assert "end the name with" in run("report reviews.csv --output report.pdf", 2)
    assert (tmp_path / "reviews.csv").read_text() == REVIEWS


def test_a_target_gets_only_the_complaints_about_it(tmp_path):
    posts = ["The hotel was filthy. Acme's crew were wonderful.", "Acme's food is disgusting.", "Awful wifi."]
    (tmp_path / "posts.jsonl").write_text("\n".join(json.dumps({"text": post}) for post in posts))
    report = rts.report(tmp_path / "posts.jsonl", Scope(target="Acme|ACME Corp"))
    assert (report.counts.documents, [brand.name for brand in report.brands]) == (2, ["Acme"])
    assert ([t.theme for t in report.complaints], [t.theme for t in report.praise]) == (["food"], ["crew"])


@pytest.mark.parametrize("column", ["Date of Review", "tweet_created", "reviews.date"])
def test_a_date_and_a_brand_are_found_under_other_names(tmp_path, column):
    rows = ["10:30,01/02/1980,01/03/2024,Acme,Fine.", "11:00,01/02/1980,26/03/2024,Acme,Good."]
    (tmp_path / "a.csv").write_text("\n".join([f"duration,Date of birth,{column},Hotel_Name,text", *rows]))
    report = rts.report(tmp_path / "a.csv")
    assert (str(report.since), str(report.until)) == ("2024-03-01", "2024-03-26")
    assert [brand.name for brand in report.brands] == ["Acme"]


def test_a_column_of_counts_is_not_taken_for_the_text(tmp_path):
    (tmp_path / "a.csv").write_text("rating,verified_reviews,feedback\n5,I love this speaker.,1\n")
    with pytest.raises(InputError, match="--text-field 'verified_reviews'"):
        rts.report(tmp_path / "a.csv")


def test_damaged_saved_results_are_reported_and_the_rest_is_counted(tmp_path):
    rows = msgspec.json.Encoder().encode_lines(result(f"Bad [-seat] {number}") for number in range(3_000))
    (tmp_path / "a.jsonl").write_bytes(codecs.BOM_UTF8 + rows + b'{"id": 1}\n')
    (tmp_path / "b.jsonl.gz").write_bytes(gzip.compress(rows)[:-100])
    errors = []
    report = rts.report(tmp_path, on_error=errors.append)
    assert "a.jsonl:3001: not a result" in str(errors[0]) and "cut short" in str(errors[1])
    assert 3_000 < report.complaints[0].documents < 6_000
