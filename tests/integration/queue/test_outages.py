"""Outages are named while the queue is idle, and cases are changed from another machine."""

import socket

import pytest

from rts.bus import case_changes, subscriptions
from rts.bus.case_changes import Change
from rts.bus.connection import Bus
from rts.casebase.opensearch import connect
from rts.errors import InputError
from rts.records import Review
from rts_services import outages
from tests import servers


def test_a_write_block_is_named_until_it_is_lifted(stack):
    client = connect(stack.settings.opensearch_url)
    servers.wait_for(lambda: client.indices.exists(index="rts-archive"))
    client.indices.put_settings(index="rts-archive", body={"index.blocks.write": True})
    try:
        assert "index.blocks.write" in "".join(outages.current(stack.bus, client))
    finally:
        client.indices.put_settings(index="rts-archive", body={"index.blocks.write": None})
    assert outages.current(stack.bus, client) == []


def test_a_hanging_opensearch_and_a_stopped_archiver_are_named(monkeypatch):
    monkeypatch.setattr(outages, "ANSWER_SECONDS", 0.1)
    with servers.redis_server() as url, Bus(url) as bus, socket.create_server(("127.0.0.1", 0)) as silent:
        subscriptions.open_named(bus, subscriptions.ARCHIVER, None)
        unread, unwritten = outages.current(bus, connect(f"http://127.0.0.1:{silent.getsockname()[1]}"))
    assert "cannot reach OpenSearch" in unread and "No archiver is running" in unwritten


def test_rts_up_applies_changes_to_the_cases(stack):
    before = stack.bus.state().version
    case = Review(id="lid", text="The lid whistles.", label="negative", domain="corrections")
    added = case_changes.submit(stack.bus, Change(add=[case]), wait=120)
    assert (added.added, added.version) == (1, stack.bus.state().version) and added.version != before
    with pytest.raises(InputError, match="domain"):
        case_changes.submit(stack.bus, Change(add=[Review(id="", text="a", label="mixed", domain=".")]), 120)
    assert case_changes.submit(stack.bus, Change(remove_ids=["lid", "none"]), wait=120).removed == 1
    assert case_changes.submit(stack.bus, Change(remove_ids=["lid"]), wait=120).removed == 0
