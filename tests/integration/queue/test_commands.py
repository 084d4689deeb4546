"""`rts publish` and `rts subscribe` as a shell runs them, with the test playing the workers."""

import json
import shlex
import signal
import subprocess
import sys

import pytest

from rts import Publisher
from rts.bus import status, subscriptions
from tests.servers import wait_for
from tests.stack import RTS, Stack


@pytest.fixture
def shell(bench, tmp_path):
    return Stack(tmp_path, redis_url=bench.url)


def piped(shell, reader, *options):
    """The ids that `rts subscribe --name n | reader` prints."""
    command = shlex.join([*RTS, "subscribe", "--name", "n", *options])
    done = subprocess.run(
        f"{command} | {reader}", shell=True, env=shell.env, capture_output=True, timeout=300
    )
    assert b"Traceback" not in done.stderr
    return [json.loads(line)["id"] for line in done.stdout.splitlines()]


def python(program):
    return shlex.join([sys.executable, "-c", f"import os, sys, time\n{program}"])


def lag(bench):
    wait_for(lambda: not subscriptions.list_all(bench.bus)[0].consumers)
    return subscriptions.list_all(bench.bus)[0].lag


def test_a_pipe_loses_nothing_to_a_reader_that_leaves(bench, shell):
    Publisher(bench.url).publish_many([{"id": n, "text": "x"} for n in range(20)])
    bench.drain()
    assert (piped(shell, "head -1"), lag(bench)) == ([0], 20)
    assert (piped(shell, "cat | head -1", "--idle", "0"), lag(bench)) == ([0], 20)
    slow_crash = """
for line in sys.stdin:
    if '"id":5,' in line:
        time.sleep(3), os._exit(1)
    print(line, end="", flush=True)
"""
    assert (piped(shell, python(slow_crash), "--idle", "0"), lag(bench)) == ([0, 1, 2, 3, 4], 15)
    assert (piped(shell, "cat", "--count", "5"), lag(bench)) == ([5, 6, 7, 8, 9], 10)
    assert (piped(shell, "cat", "--idle", "0"), lag(bench)) == (list(range(10, 20)), 0)


def test_every_row_of_every_file_is_a_document(bench, shell, tmp_path):
    for name, rows in (("monday.csv", ["Great service"] * 9 + ["Slow"]), ("tuesday.csv", ["Great service"])):
        (tmp_path / name).write_text("\n".join(["text", *rows]))
        assert f"Published {len(rows)} document" in shell.rts("publish", tmp_path / name).stderr
    again = shell.rts("publish", *tmp_path.glob("*.csv")).stderr
    assert again == "Published 0 documents; 11 more were repeats, and get no second result\n"
    assert status.read(bench.bus).backlog == 11


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_publish_resumes_after_the_repeat_window(bench, shell, number):
    bench.set_state("repeat_seconds", 0)
    rows = [json.dumps({"text": f"Post {n % 7}"}) + "\n" for n in range(30)]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*RTS, "publish", "-", "--input-format", "jsonl"], env=shell.env, **pipes) as first:
        first.stdin.writelines(rows[:20])
        first.stdin.flush()
        wait_for(lambda: status.read(bench.bus).backlog == 20 and bench.redis.xlen("rts:journal"))
        first.send_signal(number)
        said = first.stderr.read()
    assert number == signal.SIGKILL or "run the same command again" in said
    again = shell.rts("publish", "-", input="".join(rows)).stderr
    assert again == "Published 10 documents; 20 more went in with a run that did not finish\n"
    assert (status.read(bench.bus).backlog, bench.redis.xlen("rts:journal")) == (30, 0)
    assert shell.rts("publish", "-", input="".join(rows)).stderr == "Published 30 documents\n"


def test_a_publish_that_runs_out_of_room_says_how_far_it_got(bench, shell, tmp_path):
    bench.set_state("repeat_seconds", 0)
    bench.set_state("budget", 400_000)
    (path := tmp_path / "posts.csv").write_text("text\n" + "Great service\n" * 1_500)
    done = shell.rts("publish", path, "--wait", 0, check=False)
    assert done.returncode == 4 and "stopped after 1,000 documents" in done.stderr
    bench.set_state("budget", 10**8)
    assert "Published 500 documents; 1,000 more" in shell.rts("publish", path).stderr
