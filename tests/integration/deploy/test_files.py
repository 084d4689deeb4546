"""The deployment files are valid, safe by default, and agree with each other."""

import os
import re
import stat
import subprocess
import tomllib
from typing import get_args
from urllib.parse import urlsplit

import kubernetes_validate
import pytest
import yaml

from rts.bus.registry import STAGES
from rts.settings import Settings
from rts_services.cli.stack import Service
from rts_services.stack import programs
from tests.integration.deploy import containers
from tests.integration.deploy.containers import IMAGE, ROOT, of_kind, pods

VERSION = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]


@pytest.fixture(params=["compose", "kubernetes"])
def deployed(request, project, manifests, passwords):
    if request.param == "compose":
        return containers.of_compose(project)
    return containers.of_kubernetes(manifests, passwords)


def test_secrets_are_new_private_and_never_overwritten(env_file, passwords, tmp_path):
    script = ROOT / "deploy/secrets.sh"
    before = env_file.read_text()
    assert subprocess.run([script, env_file], capture_output=True).returncode == 1
    assert env_file.read_text() == before
    assert stat.S_IMODE(env_file.stat().st_mode) == 0o600
    subprocess.run([script, tmp_path / "other"], check=True)
    made = re.findall(r"=([0-9a-f]{48})\n", before + (tmp_path / "other").read_text())
    assert len(set(made)) == 2 * len(passwords) == 8


def test_compose_has_no_password_of_its_own(passwords, tmp_path):
    for missing in passwords:
        (tmp_path / "env").write_text("".join(f"{k}={v}\n" for k, v in passwords.items() if k != missing))
        done = containers.run_compose(tmp_path / "env")
        assert done.returncode and missing in done.stderr and "run deploy/secrets.sh" in done.stderr


def test_every_service_runs_with_settings_that_exist(deployed, passwords):
    workers = [each.command[2] for each in deployed.values() if each.command[:2] == ["rts", "worker"]]
    assert sorted(workers) == sorted(get_args(Service))
    known = {f"RTS_{name.upper()}" for name in Settings.__struct_fields__} | passwords.keys()
    for container in deployed.values():
        if IMAGE in container.image:
            assert container.environment.keys() <= known
            home = container.environment["RTS_HOME"]
            assert any(home.startswith(folder) for folder in container.folders), "its home is read-only"


def test_the_dispatcher_takes_crawlers_lists_from_the_deployed_redis(deployed):
    assert deployed["dispatcher"].environment["RTS_LISTS"] == "*:items"


def test_images_are_pinned_and_the_same_in_both(deployed):
    images = {container.image.removeprefix("registry.invalid/") for container in deployed.values()}
    assert images == {f"{IMAGE}:{VERSION}", "redis:8.8.4", "opensearchproject/opensearch:3.5.0"}


def test_the_image_is_not_root_and_is_built_from_the_wheel_s_sources_alone():
    assert containers.dockerfile()["USER"] == "10001:10001"
    wheel = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]["targets"]["wheel"]
    rules = [line for line in (ROOT / ".dockerignore").read_text().splitlines() if not line.startswith("#")]
    assert rules[0] == "*"
    allowed = {rule[1:] for rule in rules if rule.startswith("!")}
    assert allowed == {"pyproject.toml", "uv.lock", "README.md", *wheel["packages"]}


def test_compose_is_confined_and_its_stages_can_scale(project):
    services = project["services"]
    assert {name for name, service in services.items() if "ports" in service} == {"redis", "gateway"}
    for name, service in services.items():
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", []))
        assert IMAGE in service["image"] or int(service["user"].partition(":")[0]) > 0
        assert service["cap_drop"] == ["ALL"] and "container_name" not in service
        assert ("healthcheck" in service) == (name != "load")
        # Docker publishes no port of a container that is only on internal networks.
        reaches_out = any(not project["networks"][each].get("internal") for each in service["networks"])
        assert reaches_out == ("ports" in service or name in ("load", "alerter"))


def test_manifests_match_the_schemas_of_kubernetes(manifests):
    for manifest in manifests:
        if manifest["kind"] != "ScaledObject":
            kubernetes_validate.validate(manifest, "1.33", strict=True)
    assert not of_kind(manifests, "Secret", "Ingress")


def test_pods_meet_the_restricted_standard_that_their_namespace_enforces(manifests):
    for pod in pods(manifests).values():
        context, (container,) = pod["spec"]["securityContext"], pod["spec"]["containers"]
        assert context["runAsNonRoot"] and context["runAsUser"] > 0
        assert context["seccompProfile"] == {"type": "RuntimeDefault"}
        assert container["securityContext"]["allowPrivilegeEscalation"] is False
        assert container["securityContext"]["capabilities"] == {"drop": ["ALL"]}
        assert pod["spec"]["enableServiceLinks"] is False


def selects(selector, labels):
    listed = {each["key"]: each["values"] for each in selector.get("matchExpressions", [])}
    listed |= {key: [value] for key, value in selector.get("matchLabels", {}).items()}
    return all(labels.get(key) in values for key, values in listed.items())


def behind(manifests, url):
    """The labels of the pod that a URL reaches, and who the network policies let through to it."""
    parts = urlsplit(url)
    service = of_kind(manifests, "Service")[parts.hostname.removesuffix(".rts.svc")]["spec"]
    assert "type" not in service and service["ports"][0]["port"] == parts.port
    labelled = (pod["metadata"]["labels"] for pod in pods(manifests).values())
    (labels,) = (each for each in labelled if service["selector"].items() <= each.items())
    return labels, [
        peer
        for policy in of_kind(manifests, "NetworkPolicy").values()
        if selects(policy["spec"]["podSelector"], labels)
        for rule in policy["spec"].get("ingress", [])
        if {"port": parts.port} in rule["ports"]
        for peer in rule["from"]
    ]


def test_every_pod_may_reach_its_servers(manifests, passwords):
    for name, container in containers.of_kubernetes(manifests, passwords).items():
        own = pods(manifests)[name]["metadata"]["labels"]
        for server in ("redis", "broker", "opensearch") if IMAGE in container.image else ():
            labels, peers = behind(manifests, container.environment[f"RTS_{server.upper()}_URL"])
            assert labels["app"] == server
            assert any(selects(peer["podSelector"], own) for peer in peers if "podSelector" in peer)


def test_keda_scales_each_stage_on_its_own_metrics(manifests):
    """Kubernetes has no schema of a ScaledObject, but all that it passes on to its autoscaler is checked."""
    scaled = of_kind(manifests, "ScaledObject")
    assert scaled.keys() == {stage.replace("_", "-") for stage in STAGES}
    for name, each in scaled.items():
        spec = each["spec"]
        deployment = of_kind(manifests, "Deployment")[spec["scaleTargetRef"]["name"]]["spec"]
        assert "replicas" not in deployment
        stage = deployment["template"]["spec"]["containers"][0]["args"][1]
        for trigger in spec["triggers"]:
            assert trigger["metadata"]["valueLocation"].endswith(f'{{stage="{stage}"}}')
            labels, peers = behind(manifests, trigger["metadata"]["url"])
            keda = {"kubernetes.io/metadata.name": "keda"}
            assert labels["app"] == "dispatcher"
            assert any(selects(peer["namespaceSelector"], keda) for peer in peers)
        autoscaler = spec["advanced"]["horizontalPodAutoscalerConfig"] | {
            "scaleTargetRef": {"kind": "Deployment", "name": name},
            "minReplicas": spec["minReplicaCount"],
            "maxReplicas": spec["maxReplicaCount"],
        }
        head = {"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler", "metadata": {"name": name}}
        kubernetes_validate.validate(head | {"spec": autoscaler}, "1.33", strict=True)


def test_the_scorer_has_room_for_the_encoder(manifests):
    (container,) = pods(manifests)["scorer"]["spec"]["containers"]
    assert container["resources"] == {
        "requests": {"cpu": "1", "memory": "640Mi"},
        "limits": {"memory": "2Gi"},
    }
    assert of_kind(manifests, "ScaledObject")["scorer"]["spec"]["maxReplicaCount"] == 16


def test_opensearch_starts_with_one_user_and_its_own_key(tmp_path):
    """A script that prints its arguments stands in for the image's entry point."""
    (tmp_path / "config/opensearch-security").mkdir(parents=True)
    entry_point = tmp_path / "opensearch-docker-entrypoint.sh"
    entry_point.write_text('#!/bin/sh\necho "$DISABLE_INSTALL_DEMO_CONFIG" "$@"\n')
    entry_point.chmod(0o700)
    path = f"{containers.installed(programs.OPENSEARCH)}/lib/jvm/bin:{os.defpath}"

    def start(**variables):
        command, env = ["bash", ROOT / "deploy/opensearch.sh"], {"PATH": path} | variables
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)

    assert "run deploy/secrets.sh" in start(RTS_OPENSEARCH_PASSWORD="").stderr
    (tmp_path / "config/node.jks").write_text("left by the last start")
    done = start(RTS_OPENSEARCH_PASSWORD="secret")
    assert done.stdout.startswith("true opensearch -E"), done.stderr
    stores = re.findall(r"store_filepath=(\S+)", done.stdout)
    assert [(tmp_path / "config" / store).read_bytes()[:4].hex() for store in stores] == ["feedfeed"] * 2
    users = yaml.safe_load((tmp_path / "config/opensearch-security/internal_users.yml").read_text())
    assert users.keys() == {"_meta", "rts"}
    assert users["rts"]["hash"] == "${envbc.RTS_OPENSEARCH_PASSWORD}"
