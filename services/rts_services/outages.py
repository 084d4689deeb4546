"""What keeps the archive or the alerts from being up to date, asked now and not when work next meets it."""

from opensearchpy import OpenSearch

from rts.alerts.client import ALERTER
from rts.alerts.store import read_rules
from rts.archive.store import Archive
from rts.bus import registry, subscriptions
from rts.bus.connection import Bus
from rts.casebase.opensearch.client import outages
from rts.errors import UnavailableError

ANSWER_SECONDS = 3
_WRITE_BLOCKS = ("write", "read_only", "read_only_allow_delete")


def current(bus: Bus, client: OpenSearch) -> list[str]:
    """A sentence for each outage. Raises UnavailableError if Redis is away."""
    said = []
    try:
        if block := _write_block(client):
            said.append(
                f"The archive takes no new posts, as its index has the block {block}: "
                "free space on OpenSearch's disk, or lift the block."
            )
    except UnavailableError as error:
        said.append(f"The archive cannot be read: {error}.")
    running = {member.role for member in registry.members(bus)}
    is_archived = any(each.name == subscriptions.ARCHIVER for each in subscriptions.list_all(bus))
    if is_archived and subscriptions.ARCHIVER not in running:
        said.append("No archiver is running, so new posts do not reach the archive: start it.")
    if ALERTER not in running and read_rules(bus):
        said.append("No alerter is running, so alerts wait: start it.")
    return said


def _write_block(client: OpenSearch) -> str | None:
    with outages():
        found = client.indices.get_settings(
            index=Archive(client).name,
            name="index.blocks.*",
            flat_settings=True,
            ignore_unavailable=True,
            request_timeout=ANSWER_SECONDS,
        )
    blocks = [f"index.blocks.{block}" for block in _WRITE_BLOCKS]
    return next((b for index in found.values() for b in blocks if index["settings"].get(b) == "true"), None)
