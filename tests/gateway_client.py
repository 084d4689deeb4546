"""The gateway as a client sees it, for tests and benchmarks."""

import contextlib
import json
import re
import threading
from typing import NamedTuple

import httpx
import msgspec

from rts_services import gateway
from rts_services.stack.servers import free_port
from tests.servers import wait_for


class Event(NamedTuple):
    id: str | None
    kind: str | None
    data: dict


def link_of(stack):
    """The page's link, with the token, as `rts up` printed it."""
    return re.search(r"http://\S+/#token=\S+", stack.output)[0]


def client_for(link):
    address, token = link.split("#token=")
    headers = {"Authorization": f"Bearer {token}"}
    return httpx.Client(base_url=address, headers=headers, timeout=120, trust_env=False)


@contextlib.contextmanager
def serving(settings):
    """A gateway in this process. Yields its link."""
    settings = msgspec.structs.replace(settings, gateway_port=free_port(), gateway_token="a-token-for-tests")
    server = gateway.server(settings)
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    try:
        wait_for(lambda: server.started, what="the gateway")
        yield f"http://127.0.0.1:{settings.gateway_port}/#token={settings.gateway_token}"
    finally:
        server.should_exit = True
        thread.join()


@contextlib.contextmanager
def events(client, last=None, **query):
    """Yields an iterator over the events that have data."""
    headers = {"Last-Event-ID": last} if last else {}
    with client.stream("GET", "/v1/events", params=query, headers=headers) as reply:
        assert reply.status_code == 200, reply.read()
        yield _parse(reply.iter_bytes())


def _parse(chunks):
    held = b""
    for chunk in chunks:
        *blocks, held = (held + chunk).split(b"\n\n")
        for block in blocks:
            fields = dict(line.split(": ", 1) for line in block.decode().split("\n"))
            if "data" in fields:
                yield Event(fields.get("id"), fields.get("event"), json.loads(fields["data"]))
