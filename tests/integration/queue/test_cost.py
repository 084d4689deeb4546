"""Batches and time limits follow the encoder's cost."""

from pathlib import Path

import pytest

from rts import Publisher
from rts.bus import leases
from rts_services.dispatcher import Dispatcher
from rts_services.pipeline import chain, cost
from tests.servers import wait_for
from tests.stack import Stack, receive

NAMES = [f"Name {n}" for n in range(300)]
LONG = "x " * 1_000


@pytest.mark.parametrize(
    ("fields", "documents", "cpu_seconds"),
    [
        ({"profile": "paper"}, 256, 0),
        ({}, 256, 0.005),
        ({"text": LONG}, 100, 0.15),
        ({"profile": "paper", "targets": ["Acme"], "text": LONG}, 100, 0.15),
        ({"targets": NAMES, "text": LONG}, 5, 3),
    ],
)
def test_a_batch_of_the_slowest_documents_has_time_to_spare(
    bench, monkeypatch, fields, documents, cpu_seconds
):
    sent = []
    monkeypatch.setattr(chain, "send", lambda _, lease, __: sent.append(lease))
    Publisher(bench.url).publish_many([{"id": n, "text": "x", **fields} for n in range(300)])
    Dispatcher(bench.settings).admit()
    (lease,) = sent
    assert lease.documents == leases.active(bench.bus)[0].documents == documents
    assert cost.time_limit(lease, "scorer", bench.settings) > 20 * documents * cpu_seconds
    assert cost.time_limit(lease, "tokenizer", bench.settings) < 2 * bench.settings.stage_seconds


def test_a_scorer_that_is_slow_is_left_to_finish_and_one_that_is_stuck_is_not(tmp_path, opensearch_url):
    env = {"PYTHONPATH": str(Path(__file__).parents[2] / "faults/inject")}
    with Stack(tmp_path, env=env, opensearch_url=opensearch_url, stage_seconds=4, max_workers=1) as stack:
        publisher, subscriber = stack.publisher(), stack.subscriber()
        publisher.publish("The workers load their models.")
        receive(subscriber, 1)
        before = stack.status().totals.redriven
        slow = {"text": "Good.", "meta": {"poison": "slow", "at": "score"}}
        publisher.publish_many([slow | {"id": n} for n in range(40)])
        assert len(receive(subscriber, 40)) == 40
        assert stack.status().totals.redriven == before

        publisher.publish({"text": "Good.", "targets": NAMES, "meta": {"poison": "hang", "at": "score"}})
        wait_for(lambda: "does no work" in stack.logs()["scorer-1"])
        (tmp_path / "cured").touch()
        assert len(receive(subscriber, 1)) == 1
