"""Runs the commands of docs/walkthrough.md, and checks what it says that they show."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.receivers import Webhook
from tests.servers import wait_for

ROOT = Path(__file__).parents[3]


@pytest.fixture
def cleaned_up(stack):
    yield
    for name in ("larkwing-posts", "larkwing-rise"):
        stack.rts("alert", "remove", name, check=False)
    stack.rts("watch", "remove", "Larkwing", "Norvale", check=False)


def test_the_walkthrough(stack, http, tmp_path, cleaned_up):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/walkthrough.md").read_text(), re.DOTALL)
    whole_file, november, watch, alert, publish, from_archive = blocks
    (tmp_path / "examples").symlink_to(ROOT / "examples")

    with Webhook() as webhook:
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        env = stack.env | {"WEBHOOK": webhook.url, "PATH": path}

        def run(block):
            done = subprocess.run(["sh", "-ec", block], cwd=tmp_path, env=env, capture_output=True, text=True)
            assert done.returncode == 0, done.stderr
            return done.stdout

        run(whole_file)
        assert re.search(
            r"Complaints about <strong><bdi>(bag|luggage)", (tmp_path / "report.html").read_text()
        )
        assert re.search(r"negative share: .*, up\n  complaints about (bag|luggage)", run(november))

        for block in (watch, alert, publish):
            run(block)
        urls = {post["url"] for body in webhook.wait(2) for post in body["posts"]}
        assert urls == {"https://wanderings.example/lisbon", "https://travelforum.example/t/881"}

    def report(**more):
        return http.get("/v1/report", params={"channel": "blogs", **more})

    wait_for(lambda: report().json().get("counts", {}).get("documents") == 5)
    run(from_archive)
    assert (tmp_path / "crawl.html").read_text() == report(format="html").text
    figures = report().json()
    assert (
        figures["counts"]["analysed"] == 5
    )  # The command found the aspects of the post that names no brand.
    assert "hotel" in [theme["theme"] for theme in figures["complaints"]]
    assert "hotel" not in [theme["theme"] for theme in figures["brands"][0]["complaints"]]
