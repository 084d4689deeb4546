"""The servers that `rts up` starts: only their owner reaches them, and they are kept whole."""

import contextlib
import json
import os
import pwd
import shutil
import stat
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import redis
import requests

from rts.casebase.opensearch import connect
from rts_services.stack import opensearch
from rts_services.stack.servers import free_port
from tests.servers import wait_for
from tests.stack import Stack, ended, receive


@pytest.fixture(scope="module")
def whole():
    """An `rts up` with an OpenSearch of its own, in a home where an earlier release left open folders."""
    # Not in pytest's folder, which is closed to the user that root's OpenSearch runs as.
    scratch = Path(tempfile.mkdtemp(prefix="rts-test-"))
    scratch.chmod(0o711)
    home = scratch / "a home; 100% #ünusual"
    (home / "stack/logs").mkdir(parents=True)
    for name in ("lock", "logs/scorer-1.log"):
        (home / "stack" / name).touch(0o644)
    with Stack(home, options=["--no-gateway"], opensearch_memory_mb=512) as running:
        yield running
    shutil.rmtree(scratch)


def test_opensearch_answers_only_with_its_own_password(whole):
    url = whole.settings.opensearch_url
    bare = f"http://127.0.0.1:{urlsplit(url).port}"
    whole.publisher().publish_many(["A private complaint."])
    wait_for(lambda: requests.get(f"{url}/rts-archive/_count").json().get("count") == 1)
    for auth in (None, ("rts", ""), ("rts", urlsplit(whole.settings.redis_url).password)):
        for method, path in [
            ("GET", ""),
            ("GET", "_search"),
            ("POST", "rts-archive/_delete_by_query?q=*&refresh"),
        ]:
            reply = requests.request(
                method, f"{bare}/{path}", auth=auth, headers={"Origin": "http://a.example"}
            )
            assert (reply.status_code, reply.text) == (401, "Unauthorized")
            assert "WWW-Authenticate" not in reply.headers
    assert requests.get(f"{url}/rts-archive/_count").json()["count"] == 1
    assert urlsplit(url).password not in requests.get(f"{url}/_nodes").text


def test_nothing_else_listens_and_no_password_shows(whole):
    urls = [urlsplit(whole.settings.url(name)) for name in ("redis", "broker", "opensearch")]
    processes = [process for some in whole.processes().values() for process in some]
    listening = {
        each.laddr.port for p in processes for each in p.net_connections() if each.status == "LISTEN"
    }
    assert listening == {url.port for url in urls}
    shown = " ".join(
        [whole.output, *whole.logs().values(), *(word for p in processes for word in p.cmdline())]
    )
    assert not [url for url in urls if url.password in shown]
    for url in urls[:2]:
        with pytest.raises(redis.AuthenticationError), redis.Redis(port=url.port, retry=None) as client:
            client.dbsize()


def test_the_stack_s_files_are_closed_to_other_users(whole):
    folder = whole.home / "stack"
    (supervisor,) = (p for p in whole.processes()["supervisor"] if "supervision" in " ".join(p.cmdline()))
    paths = [*folder.iterdir(), Path(supervisor.cmdline()[-1])]
    assert [path for path in paths if stat.S_IMODE(path.stat().st_mode) & 0o077] == []
    others = {account.pw_uid for account in pwd.getpwall()} - {os.geteuid()}
    assert whole.processes()["opensearch"][0].uids().real not in others
    assert (folder / "opensearch").stat().st_uid not in others


@pytest.mark.skipif(os.geteuid() != 0, reason="only root's OpenSearch runs as another user")
def test_data_that_opensearch_could_no_longer_reach_moves_with_it(tmp_path, monkeypatch):
    monkeypatch.setattr(opensearch, "SYSTEM_DATA", tmp_path / "system")
    tmp_path.chmod(0o700)
    (tmp_path / "server/data").mkdir(parents=True)
    (tmp_path / "server/data/segment").write_text("kept")
    os.chown(tmp_path / "server/data/segment", pwd.getpwnam("nobody").pw_uid, -1)
    opensearch.server(tmp_path / "server", free_port(), None, heap_mb=256)
    moved = (tmp_path / "server/data/segment").resolve()
    assert moved.is_relative_to(tmp_path / "system") and moved.read_text() == "kept"
    assert moved.stat().st_uid >= opensearch.FIRST_SPARE_UID


def test_an_emptied_index_is_rebuilt_and_changes_no_result(whole):
    with contextlib.closing(connect(whole.settings.opensearch_url)) as client:
        client.delete_by_query(index="rts-cases-*", body={"query": {"match_all": {}}}, refresh=True)
    text = "The room was dirty and the staff were rude."
    whole.publisher().publish_many([{"text": text, "channel": "emptied"}])
    (result,) = receive(whole.subscriber("emptied.#"), 1)
    expected = json.loads(whole.rts("score", "-", input=text).stdout)
    assert [case.id for case in result.cases] == [case["id"] for case in expected["cases"]] != []
    assert "Rebuilding rts-cases-" in whole.output


def test_it_takes_crawlers_lists_from_its_own_redis(whole):
    redis.Redis.from_url(whole.settings.redis_url).rpush(
        "spider:items", '{"text": "Fine.", "channel": "own"}'
    )
    assert receive(whole.subscriber("own.#"), 1)[0].text == "Fine."


def test_all_of_them_stop_with_it(whole):
    processes = whole.processes()
    assert {"redis", "broker", "opensearch"} < processes.keys()
    assert whole.stop() == 0
    assert ended(processes)
