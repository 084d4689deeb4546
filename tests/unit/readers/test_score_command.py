import json
import os
import subprocess
import sys
import time

import pytest

SCORE = [sys.executable, "-m", "rts_services", "score"]
GOOD = "I love it. Excellent, wonderful and highly recommended."
BAD = "Terrible. A useless waste of money, and I want a refund."


@pytest.fixture(autouse=True)
def home(tmp_path_factory, tmp_path, monkeypatch):
    monkeypatch.setenv("RTS_HOME", str(tmp_path_factory.getbasetemp() / "score-home"))
    monkeypatch.chdir(tmp_path)


def score(*arguments, **options):
    done = subprocess.run([*SCORE, *arguments], capture_output=True, text=True, **options)
    return done.returncode, [json.loads(line) for line in done.stdout.splitlines()], done.stderr.splitlines()


def test_a_bad_row_is_reported_and_the_rest_is_scored(tmp_path):
    (tmp_path / "a.csv").write_text(f'id,text,label\n1,"{GOOD}",pos\n2,a,b,c\n3,,\n', encoding="utf-8")
    code, results, errors = score("a.csv", "--text", BAD, "--target", "refund")
    assert [result["label"] for result in results] == ["negative", "positive", "unsupported"]
    assert results[0]["targets"][0]["name"] == "refund"
    assert results[1]["meta"] == {"label": "pos"} and "text" not in results[1]
    assert code == 2 and len(errors) == 1 and errors[0].startswith("rts: a.csv:3: 4 cells")


def test_standard_input_in_an_ascii_locale():
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    options = {"input": f"{GOOD} Café\n", "env": environment, "encoding": "utf-8"}
    code, (result,), errors = score("--profile", "paper", "--with-text", **options)
    assert (code, errors, result["profile"], result["text"]) == (0, [], "paper", f"{GOOD} Café")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["no\x1bwhere.csv"], "no such file"),
        (["-", "--encoding", "zip"], "unknown encoding"),
        (["-", "--field", "body=x"], "not a field's role"),
    ],
)
def test_a_mistake_is_one_line(arguments, cause):
    code, results, (error,) = score(*arguments, input="")
    assert (code, results) == (2, []) and cause in error and error.isprintable()


def test_a_trickle_is_answered_row_by_row_and_a_closed_pipe_ends_quietly():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*SCORE, "-"], bufsize=0, **pipes) as process:
        for number in range(2):
            process.stdin.write(json.dumps({"id": number, "text": GOOD}).encode() + b"\n")
            assert json.loads(process.stdout.readline())["id"] == number
        process.stdout.close()
        process.stdin.write(b'{"text": "One more"}\n')
        assert (process.wait(), process.stderr.read()) == (0, b"")


def test_the_file_that_receives_the_results_is_not_read(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "Good"}\n')
    with (tmp_path / "scored.jsonl").open("w") as out:
        command = [*SCORE, "a.jsonl", "scored.jsonl", ".", "--with-text"]
        done = subprocess.run(command, stdout=out, stderr=subprocess.PIPE, text=True)
    assert len((tmp_path / "scored.jsonl").read_text().splitlines()) == 2
    assert done.returncode == 0 and "scored.jsonl: not read" in done.stderr


def test_output_is_written_whole_or_not_at_all(tmp_path):
    source, output = tmp_path / "a.txt", tmp_path / "scored.csv"
    source.write_text("Good\nBad\n")
    assert score("a.txt", "--output", "scored.csv") == (0, [], [])
    written = output.read_text()
    assert written.startswith('"id","label"') and len(written.splitlines()) == 3
    output.chmod(0o600)
    assert score("a.txt", "scored.csv", "--output", "scored.csv")[0] == 0
    assert (output.read_text(), output.stat().st_mode & 0o777) == (written, 0o600)

    assert score("-", "--output", "scored.csv", input='{"words": 1}\n')[0] == 2
    assert "one of the files to score" in score(".", "--output", "a.txt")[2][0]
    with subprocess.Popen(
        [*SCORE, "-", "--output", "scored.csv"], stdin=subprocess.PIPE, bufsize=0
    ) as process:
        process.stdin.write(b"Good\n")
        while not any(draft.stat().st_size for draft in tmp_path.glob(".rts-*")):
            assert process.poll() is None
            time.sleep(0.05)
        process.terminate()
        process.wait()
    assert (output.read_text(), source.read_text()) == (written, "Good\nBad\n")
    assert sorted(tmp_path.iterdir()) == [source, output]
