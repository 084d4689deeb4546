import gzip
import io
import os
import pty
import random
import re
import subprocess
import sys
import tarfile
import zipfile

import openpyxl
import pytest
from msgspec.structs import replace

from rts.readers import read_documents, read_reviews
from rts.readers.sources import position_in
from rts.records import Document, Result, Target
from rts_services.cli.pace import duration
from rts_services.cli.progress import Progress
from rts_services.cli.score import FastHint

ROWS = 8_000


class Job:
    """A job whose clock the test moves."""

    def __init__(self, bar=False):
        self.now, self.out = 0, io.StringIO()
        self.show = Progress("Scoring", self.out, bar=bar, clock=lambda: self.now)

    def run(self, seconds, rate, total=None, each=lambda: None):
        for _ in range(seconds):
            self.now += 1
            self.show(self.show.pace.done + rate, total)
            self.show.tick()
            each()
        return self.out.getvalue()


def on_screen(written):
    """The lines that a terminal is left with."""
    lines = re.sub(r"\x1b\[[\d;]*[mK]", "", re.sub("\r+\n", "\n", written)).split("\n")
    return [line.rpartition("\r")[2] for line in lines]


@pytest.mark.parametrize("bar", [False, True])
def test_a_short_job_shows_nothing(bar):
    assert Job(bar).run(1, 100, 1_000) == ""


def test_lines_get_rarer_and_give_the_time_left():
    lines = Job().run(1_000, 100, 1_000_000).splitlines()
    assert lines[0] == "Scoring: 0%, 1,000 done, about 2 h 46 min left"
    seconds = [int(re.search(r"([\d,]+) done", line)[1].replace(",", "")) // 100 for line in lines]
    assert seconds == [10, 20, 40, 80, 160, 320, 620, 920]


def test_a_pipe_gets_a_count_and_a_rate_and_silence_is_said_once():
    job = Job()
    job.run(5, 50)
    assert job.run(1_000, 0) == "Scoring: 250 done, 50 a second\n"


def test_a_step_that_cannot_count_gives_the_time_so_far():
    job = Job()
    job.run(5, 10, 50)
    job.show.step("Indexing")
    assert job.run(5, 0) == "Indexing: 10 s so far\n"


def test_the_time_left_follows_a_change_of_pace():
    job = Job()
    job.run(10, 10_000, 200_000)
    job.run(100, 100, 200_000)
    assert job.show.pace.seconds_left == 900
    assert [duration(seconds) for seconds in (0, 89, 900, 3_599)] == ["1 s", "89 s", "15 min", "1 h 0 min"]


@pytest.mark.parametrize("columns", [30, 100])
def test_messages_never_share_a_line_with_the_bar_which_never_wraps(columns, monkeypatch):
    monkeypatch.setenv("COLUMNS", str(columns))
    job = Job(bar=True)
    job.out.isatty = lambda: True
    job.run(3, 100, 1_000)
    job.show.write("half a ")
    job.run(1, 100, 1_000)
    job.show.write("message\n")
    message, bar = on_screen(job.run(1, 100, 1_000))
    assert message == "half a message" and "50%, 500 done" in bar and len(bar) < columns


PLAIN = Result(id=1, label="neutral", topic="a.neutral.b", profile="rts", model="v", language="en")


@pytest.mark.parametrize(
    ("total", "document", "result", "hints"),
    [
        (100_000, {}, {}, 1),
        (100_000, {}, {"targets": [Target("Acme", "absent", None, [])]}, 1),
        (10_000, {}, {}, 0),
        (None, {}, {}, 0),
        (100_000, {"profile": "rts"}, {}, 0),
        (100_000, {}, {"profile": "fast"}, 0),
        (100_000, {}, {"language": "de"}, 0),
        (100_000, {}, {"aspects": []}, 0),
        (100_000, {}, {"targets": [Target("Acme", "neutral", 0, [(0, 4)])]}, 0),
    ],
)
def test_fast_is_mentioned_once_and_only_where_it_helps(total, document, result, hints, capsys):
    job = Job()
    hint = FastHint(job.show)
    job.run(60, 100, total, lambda: hint.consider([Document(**document)], [replace(PLAIN, **result)]))
    assert capsys.readouterr().err.count("--profile fast") == hints


def rows(count):
    chance = random.Random(0)
    return [("text", "label"), *((chance.randbytes(100).hex(" ", 4), "positive") for _ in range(count))]


def table(count=ROWS):
    return "".join(f"{text},{label}\n" for text, label in rows(count)).encode()


def write(path):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name in ("b.csv", "a.csv"):
                archive.writestr(name, table(ROWS // 2))
    elif path.suffix == ".tgz":
        with tarfile.open(path, "w:gz") as archive:
            archive.add(write(path.with_name("a.csv")), "a.csv")
    elif path.suffix == ".xlsx":
        sheet = (book := openpyxl.Workbook(write_only=True)).create_sheet()
        for row in rows(ROWS):
            sheet.append(row)
        book.save(path)
    elif path.suffix:
        path.write_bytes(gzip.compress(table()) if path.suffix == ".gz" else table())
    else:
        (path / "inner").mkdir(parents=True)
        for number in range(10):
            (path / "inner" / f"{number}.csv").write_bytes(table(ROWS // 10))
    return path


@pytest.mark.parametrize("read", [read_documents, read_reviews])
@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz", "a.zip", "a.tgz", "a.xlsx", "folder"])
def test_the_number_of_rows_is_known_roughly_at_halfway_and_exactly_at_the_end(name, read, tmp_path):
    position = position_in(path := write(tmp_path / name))
    expected = [position.expected_rows() for _ in read(path, position=position)]
    assert expected[ROWS // 2] == pytest.approx(ROWS, rel=0.15)
    assert expected[-1] == pytest.approx(ROWS, rel=0.002)


def test_with_a_pipe_among_the_input_it_is_not_known(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    position = position_in([path := write(tmp_path / "a.csv"), tmp_path / "pipe"])
    next(read_documents(path, position=position))
    assert position.rows and position.expected_rows() is None


def test_results_and_the_bar_share_a_real_terminal():
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "rts_services", "score", "-", "--profile", "fast", "--format", "csv"]
    options = {"stdout": theirs, "stderr": theirs, "env": os.environ | {"TERM": "xterm"}}
    with subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0, **options) as process:
        written = b""
        for count in (1, 2):
            process.stdin.write(b"What a lovely day\n")
            while b"%d done" % count not in written:
                written += os.read(ours, 10_000)
    os.write(theirs, b"$")
    while not written.endswith(b"$"):
        written += os.read(ours, 10_000)
    os.close(ours), os.close(theirs)
    header, first, second, prompt = on_screen(written.decode())
    assert header.startswith('"id"') and first == second and first.startswith('"') and prompt == "$"
