import contextlib
import json
import subprocess

import pytest

from rts.casebase.opensearch import connect
from rts_services.rollout import CLAIMS
from tests.integration.deploy import containers


@pytest.fixture(scope="session")
def env_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("deploy") / ".env"
    subprocess.run([containers.ROOT / "deploy/secrets.sh", path], check=True)
    return path


@pytest.fixture(scope="session")
def passwords(env_file):
    return dict(line.split("=") for line in env_file.read_text().splitlines())


@pytest.fixture(scope="session")
def project(env_file):
    """docker-compose.yml, which Compose checks against its schema as it reads it."""
    done = containers.run_compose(env_file)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


@pytest.fixture(scope="session")
def manifests():
    return containers.run_kustomize()


@pytest.fixture
def namespaces(opensearch_url):
    """A test lists its queues here, so that their claims do not keep versions in the shared OpenSearch."""
    listed = []
    yield listed
    with contextlib.closing(connect(opensearch_url)) as client:
        for namespace in listed:
            client.delete(index=CLAIMS, id=namespace, refresh=True, ignore=404, request_timeout=120)
