"""What Compose and Kubernetes would run, as their own tools read it from the deployment files."""

import json
import os
import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

import pytest
import yaml

from rts.errors import UnavailableError
from rts_services.stack import programs

ROOT = Path(__file__).parents[3]
IMAGE = "rts-sentiment"


@dataclass(frozen=True)
class Container:
    """A check is a command, or `(port, path)`. `files` and `folders` are what is mounted, by path."""

    image: str
    command: list
    environment: dict
    checks: list
    files: dict
    folders: list
    volumes: dict = field(default_factory=dict)  # The names of those that may be shared


def installed(spec):
    try:
        return programs.installed(spec)
    except UnavailableError as error:
        (pytest.fail if os.getenv("CI") else pytest.skip)(str(error))


def run_compose(env_file):
    program = installed("docker-compose=5") / "bin/docker-compose"
    command = [program, "--file", ROOT / "docker-compose.yml", "--env-file", env_file]
    return subprocess.run([*command, "config", "--format", "json"], env={}, capture_output=True, text=True)


def run_kustomize():
    program = installed("kustomize=5") / "bin/kustomize"
    return list(yaml.safe_load_all(subprocess.check_output([program, "build", ROOT / "deploy"])))


def dockerfile():
    """The instructions of the last stage."""
    stage = (ROOT / "deploy/Dockerfile").read_text().rpartition("\nFROM ")[2]
    return dict(re.findall(r"^([A-Z]+) (.*)", stage, re.MULTILINE))


def _defaults(image):
    """An image's entry point and environment. The files set the entry point of any image but ours."""
    if IMAGE not in image:
        return None, {}
    environment = dict(pair.split("=") for pair in dockerfile()["ENV"].split())
    del environment["PATH"]
    return json.loads(dockerfile()["ENTRYPOINT"]), environment


def of_compose(project):
    containers = {}
    for name, service in project["services"].items():
        entrypoint, environment = _defaults(service["image"])
        checks = []
        if "healthcheck" in service:
            form, *words = (word.replace("$$", "$") for word in service["healthcheck"]["test"])
            checks.append({"CMD": [], "CMD-SHELL": ["sh", "-c"]}[form] + words)
        mounts = service.get("volumes", [])
        containers[name] = Container(
            image=service["image"],
            command=(service.get("entrypoint") or entrypoint) + (service.get("command") or []),
            environment=environment | service["environment"],
            checks=checks,
            files={m["target"]: Path(m["source"]).read_text() for m in mounts if m["type"] == "bind"},
            folders=[m["target"] for m in mounts if m["type"] == "volume"] + service.get("tmpfs", []),
            volumes={m["target"]: m["source"] for m in mounts if m["type"] == "volume"},
        )
    return containers


def of_kind(manifests, *kinds):
    return {each["metadata"]["name"]: each for each in manifests if each["kind"] in kinds}


def pods(manifests):
    workloads = of_kind(manifests, "Deployment", "StatefulSet")
    return {name: workload["spec"]["template"] for name, workload in workloads.items()}


def of_kubernetes(manifests, passwords):
    maps = {name: each["data"] for name, each in of_kind(manifests, "ConfigMap").items()}
    return {
        name: _of_pod(pod["spec"], maps, {"passwords": passwords}) for name, pod in pods(manifests).items()
    }


def _of_pod(pod, maps, secrets):
    (container,) = pod["containers"]
    entrypoint, from_image = _defaults(container["image"])
    environment = {}

    def expanded(text):
        return re.sub(r"\$\((\w+)\)", lambda found: environment[found[1]], text)

    for source in container.get("envFrom", []):
        environment |= maps[source["configMapRef"]["name"]]
    for variable in container["env"]:
        if key := variable.get("valueFrom", {}).get("secretKeyRef"):
            environment[variable["name"]] = secrets[key["name"]][key["key"]]
        else:
            environment[variable["name"]] = expanded(variable["value"])
    ports = {port["name"]: port["containerPort"] for port in container.get("ports", [])}
    checks = [
        probe["exec"]["command"]
        if "exec" in probe
        else (ports[probe["httpGet"]["port"]], probe["httpGet"]["path"])
        for key, probe in container.items()
        if key.endswith("Probe")
    ]
    mounted = {
        each["name"]: maps[each["configMap"]["name"]] for each in pod["volumes"] if "configMap" in each
    }
    mounts = {mount["name"]: mount["mountPath"] for mount in container["volumeMounts"]}
    return Container(
        image=container["image"],
        command=[expanded(word) for word in container.get("command", entrypoint) + container.get("args", [])],
        environment=from_image | environment,
        checks=checks,
        files={f"{mounts[name]}/{file}": text for name in mounted for file, text in mounted[name].items()},
        folders=[path for name, path in mounts.items() if name not in mounted],
    )
