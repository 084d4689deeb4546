"""A short `make faults`. It checks the accounts, and leaves the timing of recoveries to the full run."""

import json

import pytest

from rts.bus import dead
from rts.casebase.opensearch import OpenSearchCases, connect
from rts.errors import UnknownVersionError
from tests.faults.catalogue import FAULTS
from tests.faults.trial import Trial
from tests.servers import wait_for


@pytest.fixture(scope="module")
def trial(tmp_path_factory, opensearch_url):
    settings = {"redis_memory_mb": 24, "batch_documents": 16, "max_retrievers": 1}
    home = tmp_path_factory.mktemp("faults")
    with Trial(home, opensearch_url, seed=1, outage_seconds=0.5, **settings) as running:
        yield running


def test_every_document_is_accounted_for(trial):
    for name in (
        "a crawler's list fills Redis",
        "kill -9 dispatcher",
        "kill -9 Redis",
        "OpenSearch fails single items",
        "junk in the Celery queues",
        "the broker flushed",
        "the subscriber killed before it acknowledges",
        "malformed entries",
        "a document that kills its worker",
        "a scorer dies in its commit",
    ):
        trial.inject(FAULTS[name], 100)
    assert trial.settle() == {}


def test_status_says_that_opensearch_is_away_while_the_queue_is_idle(trial):
    trial.settle()
    trial.proxy.mode = "down"
    try:
        wait_for(lambda: any("cannot reach OpenSearch" in said for said in trial.stack.status().holdups))
    finally:
        trial.proxy.mode = None
    wait_for(lambda: not trial.stack.status().holdups)


def test_a_version_is_dropped_once_no_batch_holds_it(trial, opensearch_url, tmp_path):
    trial.inject(FAULTS["the case base switched"], 100)
    old = trial.stack.status().model
    trial.inject(FAULTS["the case base switched"], 100)
    assert trial.settle() == {}
    assert trial.ledger.rows[-1][3] != old
    cases = OpenSearchCases(connect(opensearch_url))

    def dropped():
        try:
            cases.load(old, tmp_path)
        except UnknownVersionError:
            return True

    wait_for(dropped)


def test_a_document_that_raises_can_be_retried_and_is_never_logged(trial):
    trial.inject(FAULTS["a document that raises"], 0)
    letter = list(dead.letters(trial.stack.bus))[-1]
    assert letter.cause.startswith("failed 3 times alone: ValueError")
    log = trial.stack.logs()[f"{letter.stage}-1"]
    assert "ValueError" in str([json.loads(line).get("error") for line in log.splitlines()])
    assert letter.cause[-40:-5] not in log
    (trial.home / "cured").touch()
    dead.retry(trial.stack.bus, [letter.id])
    wait_for(lambda: trial.ledger.poison[-1].decode() in trial.ledger.catch_up())


def test_the_check_fails_when_the_commit_is_broken(trial):
    assert "lost" not in trial.settle()
    (trial.home / "break-commit").touch()
    trial.inject(FAULTS["a scorer dies in its commit"], 100)
    assert trial.settle()["lost"]
