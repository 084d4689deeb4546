"""Each service's own command, environment and health checks, against real servers."""

import json
from urllib.parse import urlsplit

import psutil
import pytest
import redis

import rts
from rts.bus import case_changes
from rts.bus.connection import Bus
from rts.records import Review
from tests.integration.deploy import containers
from tests.integration.deploy.front import front
from tests.integration.deploy.rehearsal import Rehearsal
from tests.servers import wait_for
from tests.stack import receive

TEXT = "The kettle is wonderful, and I love it."
LESSON = '{"text": "It brews a superb cup.", "rating": 5}\n{"text": "It leaks everywhere.", "rating": 1}\n'


def start_servers(run, opensearch_url, namespaces):
    """OpenSearch takes only the password that its container is given. Returns Redis's URL."""
    password = run.environment("opensearch")["RTS_OPENSEARCH_PASSWORD"]
    run.enter_context(front(opensearch_url, run.port("opensearch", 9200), "rts", password))
    run.start("redis", "broker")
    run.wait_until_healthy("redis", "broker")
    (check,) = run.containers["opensearch"].checks
    wait_for(lambda: run.passes("opensearch", check))
    assert not run.passes("opensearch", check, RTS_OPENSEARCH_PASSWORD="wrong")
    for name in ("redis", "broker"):
        assert not run.passes(name, run.containers[name].checks[0], REDISCLI_AUTH="wrong")
        shown = " ".join(psutil.Process(run.processes[name].pid).cmdline())
        assert run.environment(name)["REDISCLI_AUTH"] not in shown
    url = run.environment("dispatcher")["RTS_REDIS_URL"]
    namespaces.append(run.enter_context(Bus(url)).state().namespace)
    return url


def workers_of(run):
    return [name for name, each in run.containers.items() if each.command[:2] == ["rts", "worker"]]


def pass_a_document(run, url, channel):
    """In by HTTP, out to a subscriber, and into the archive."""
    token = {"Authorization": f"Bearer {run.environment('gateway')['RTS_GATEWAY_TOKEN']}"}
    document = {"id": f"deploy-{channel}", "text": TEXT, "channel": channel}
    assert run.request("gateway", 8470, "/v1/documents", "POST", json=document).status_code == 401
    assert run.request("gateway", 8470, "/v1/documents", "POST", json=document, headers=token).ok
    with rts.Subscriber(f"{channel}.#", server=url) as subscriber:
        (result,) = receive(subscriber, 1)
    assert (result.id, result.label) == (document["id"], "positive")
    wait_for(lambda: TEXT in run.request("gateway", 8470, f"/v1/results?id={result.id}", headers=token).text)
    return result


def correct_a_verdict(url, version):
    """As the gateway does, which has no case base of its own."""
    case = Review(id="corrected", text="The lid whistles.", label="negative", domain="corrections")
    with Bus(url) as bus:
        outcome = case_changes.submit(bus, case_changes.Change(add=[case]), wait=120)
        assert outcome.added == 1 and version != outcome.version == bus.state().version


def stop_cleanly(run, passwords):
    workers = workers_of(run)
    assert run.stop(*workers) == dict.fromkeys(workers, 0)
    assert not [secret for secret in (*passwords.values(), TEXT) if secret in run.log()]
    assert "error" not in {json.loads(line)["level"] for line in run.log(*workers).splitlines()}


def test_compose(project, passwords, opensearch_url, namespaces, tmp_path):
    with Rehearsal(containers.of_compose(project), tmp_path) as run:
        url = start_servers(run, opensearch_url, namespaces)
        teach = ["rts", "casebase", "add", "-", "--domain", "kettles", "--input-format", "jsonl"]
        taught = run.execute("load", *teach, input=LESSON)
        assert taught.returncode == 0, taught.stderr
        run.start("load")
        assert run.processes["load"].wait(300) == 0, run.log("load")

        run.containers["retriever-2"] = run.containers["retriever"]
        run.start(*workers_of(run))
        run.wait_until_healthy(*workers_of(run))
        before = pass_a_document(run, url, "compose").model
        assert f"version {before} is in use" in taught.stderr
        correct_a_verdict(url, before)
        assert 'rts_workers{stage="retriever"} 2' in run.request("gateway", 8471, "/metrics").text

        run.stop("redis")
        for name in ("scorer", "gateway"):
            run.wait(name, lambda name=name: not run.passes(name, run.containers[name].checks[0]))
        stop_cleanly(run, passwords)


def test_kubernetes(manifests, passwords, opensearch_url, namespaces, tmp_path):
    with Rehearsal(containers.of_kubernetes(manifests, passwords), tmp_path) as run:
        assert not run.passes("casebase", run.containers["casebase"].checks[0])
        url = start_servers(run, opensearch_url, namespaces)
        run.start(*workers_of(run))  # Kubernetes keeps no order.
        run.wait_until_healthy(*workers_of(run))
        assert (8470, "/readyz") in run.containers["gateway"].checks
        before = pass_a_document(run, url, "kubernetes").model
        correct_a_verdict(url, before)

        for scaled in containers.of_kind(manifests, "ScaledObject").values():
            for trigger in scaled["spec"]["triggers"]:
                where = urlsplit(trigger["metadata"]["url"])
                metrics = run.request("dispatcher", where.port, where.path).text
                assert f"\n{trigger['metadata']['valueLocation']} " in metrics
        stop_cleanly(run, passwords)


@pytest.mark.parametrize("platform", ["compose", "kubernetes"])
def test_only_the_durable_redis_outlives_a_kill(platform, project, manifests, passwords, tmp_path):
    deployed = {
        "compose": containers.of_compose(project),
        "kubernetes": containers.of_kubernetes(manifests, passwords),
    }[platform]
    assert "/data" in deployed["redis"].folders
    with Rehearsal(deployed, tmp_path) as run:
        for name, kept in (("redis", 1), ("broker", 0)):
            url = run.environment("dispatcher")[f"RTS_{name.upper()}_URL"]
            run.start(name)
            run.wait_until_healthy(name)
            with rts.Publisher(url) as publisher:
                publisher.publish(TEXT)
            run.processes[name].kill()
            run.processes[name].wait()
            run.start(name)
            run.wait_until_healthy(name)
            with redis.Redis.from_url(url) as client:
                assert client.xlen("rts:intake") == kept
                assert client.config_get("appendfsync") == {"appendfsync": "always"}
                assert client.info("memory")["maxmemory"] == kept * 2**30
