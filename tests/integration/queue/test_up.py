"""The life of `rts up`, beside the session's own."""

import json

import psutil
import redis

from rts_services.stack.servers import free_port
from rts_services.stack.supervision import kill_orphans
from tests import posts
from tests.servers import wait_for
from tests.stack import Stack, ended, receive


def test_it_takes_no_lists_from_a_redis_that_it_did_not_start(tmp_path, bench, opensearch_url):
    bench.redis.rpush("cart:42:items", '{"text": "socks"}')
    with Stack(tmp_path, redis_url=bench.url, opensearch_url=opensearch_url) as guest:
        guest.publisher().publish_many(["Fine."])
        assert receive(guest.subscriber(), 1)[0].text == "Fine."
    assert bench.redis.llen("cart:42:items") == 1


def test_its_own_redis_a_restart_and_no_orphans(stack, tmp_path, opensearch_url):
    tmp_path.chmod(0o700)
    home = tmp_path / "a home; 100% #ünusual"
    with Stack(home, opensearch_url=opensearch_url) as first:
        first.rts("scale", "scorer", 0)
        assert "No scorer is running" in first.status().holdups[0]
        first.publisher().publish_many([posts.document(n) for n in range(20)])
        wait_for(lambda: first.status().stages["scorer"].waiting)
        processes = first.processes()
        assert {"redis", "broker"} < processes.keys()
        assert first.stop() == 0
        assert ended(processes)

    done = first.rts("status", check=False)
    assert (done.returncode, done.stderr.count("\n")) == (3, 1)
    assert "start `rts up`" in done.stderr

    # As from a shell that has sourced the first run's URLs.
    with Stack(home, opensearch_url=opensearch_url, redis_url=first.settings.redis_url) as second:
        assert second.settings.redis_url == first.settings.redis_url != stack.settings.redis_url
        assert sorted(result.id for result in receive(second.subscriber(), 20)) == list(range(20))
        processes = second.processes()
        second.process.kill()
        wait_for(lambda: ended(processes), what="everything to stop with `rts up`")


def test_servers_that_will_not_do_are_refused_in_one_line(tmp_path, bench, opensearch_url):
    def refusal(*command, **settings):
        done = Stack(tmp_path, redis_url=bench.url, **settings).rts(*command, check=False)
        assert done.returncode and "Traceback" not in done.stderr
        return done.stderr.splitlines()[-1]

    assert "RTS_OPENSEARCH_URL" in refusal("up", opensearch_url=f"http://127.0.0.1:{free_port()}")
    assert "no `rts up` runs" in refusal("scale", "scorer", 2)
    redis.Redis.from_url(bench.url).config_set("maxmemory-policy", "volatile-lru")
    assert "noeviction" in refusal("up", opensearch_url=opensearch_url)


def test_load_puts_a_case_base_into_service(tmp_path, bench, opensearch_url):
    done = Stack(tmp_path, redis_url=bench.url, opensearch_url=opensearch_url).rts("load")
    assert f"Version {bench.bus.state().version} is in service" in done.stderr
    assert bench.bus.state().version != "v1"


def test_what_a_killed_supervisor_left_is_ended_and_nothing_else(tmp_path):
    with psutil.Popen(["sleep", "60"]) as left, psutil.Popen(["sleep", "60"]) as stranger:
        listed = [(left.pid, left.create_time()), (stranger.pid, stranger.create_time() - 100)]
        (tmp_path / "processes.json").write_text(json.dumps(listed))
        kill_orphans(tmp_path)
        assert (left.is_running(), stranger.is_running()) == (False, True)
        stranger.kill()
