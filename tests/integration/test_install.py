"""The package as users get it: each install scores a file from another folder, with no network."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
NO_NETWORK = """
import socket
def refuse(*args):
    raise SystemExit("the network was used")
socket.socket.connect = refuse
"""


def uv(*arguments):
    subprocess.run([sys.executable, "-m", "uv", "--quiet", *map(str, arguments)], check=True, cwd=ROOT)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_clean_install_scores_a_file_offline(tmp_path, source):
    if source == "wheel":
        uv("build", "--wheel", "--out-dir", tmp_path)
        package = next(tmp_path.glob("*.whl"))
        assert package.stat().st_size <= 80_000_000
    elif (ROOT / ".git").exists():
        package = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("this tree is not a git checkout")
    venv = tmp_path / "venv"
    uv("venv", "--python", sys.executable, venv)
    uv("pip", "install", "--python", venv, package)
    (next(venv.glob("lib/*/site-packages")) / "sitecustomize.py").write_text(NO_NETWORK)
    (tmp_path / "posts.csv").write_text("text\nI love this wonderful lamp.\nUseless. It broke in a day.\n")
    environment = {"PATH": os.defpath, "HOME": str(tmp_path)}
    output = subprocess.check_output(
        [venv / "bin" / "rts", "score", "posts.csv"], cwd=tmp_path, env=environment
    )
    results = [json.loads(line) for line in output.splitlines()]
    assert [
        (result["label"], len(result["cases"]) > 0 and result["evidence"]["encoder"] != 0)
        for result in results
    ] == [
        ("positive", True),
        ("negative", True),
    ]
