"""What `rts up` will run in one RTS_HOME, and on which ports."""

import importlib.util
import os
import secrets
import shlex
import sys
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from rts.bus.connection import client_for
from rts.bus.registry import STAGES
from rts.errors import InputError, StoreError
from rts.settings import URLS, Settings
from rts_services.stack import opensearch, servers
from rts_services.stack.supervision import Program

FORMAT = 1
MAX_WORKERS = 16
SCALABLE = ("dispatcher", *STAGES)
# Where scrapy-redis puts its items. In another Redis, such a list may be another application's.
OWN_REDIS_LISTS = "*:items"


class _State(msgspec.Struct):
    """Chosen once, so that crawlers' URLs and the page's link outlive a restart."""

    format: int = FORMAT
    password: str = msgspec.field(default_factory=lambda: secrets.token_hex(16))
    # Crawlers are given Redis's password, which must not open the archive.
    opensearch_password: str = msgspec.field(default_factory=lambda: secrets.token_hex(16))
    token: str = msgspec.field(default_factory=lambda: secrets.token_urlsafe(24))
    ports: dict[str, int] = {}

    def port(self, name: str) -> int:
        while name not in self.ports or not servers.is_free(self.ports[name]):
            if (port := servers.free_port()) not in self.ports.values():
                self.ports[name] = port
        return self.ports[name]


class Plan(NamedTuple):
    settings: Settings
    programs: list[Program]


def make(settings: Settings, extras: Collection[str]) -> Plan:
    """Install the servers that no URL names, and leave the URLs where the queue commands find them."""
    if settings.min_retrievers > settings.max_retrievers:
        raise InputError("RTS_MIN_RETRIEVERS is above RTS_MAX_RETRIEVERS; lower it, or raise the other")
    for url in filter(None, (settings.redis_url, settings.broker_url)):
        client_for(url)
    folder = settings.urls_file.parent
    state = _read(folder / "stack.json")
    # A shell that has sourced urls.env names this home's own servers, which still have to be started.
    for name, port in state.ports.items():
        if f"{servers.HOST}:{port}" in (getattr(settings, f"{name}_url", None) or ""):
            settings = msgspec.structs.replace(settings, **{f"{name}_url": None})
    own: dict[str, servers.Server] = {}
    if not settings.redis_url:
        own["redis"] = servers.redis(
            folder / "redis",
            state.port("redis"),
            state.password,
            durable=True,
            memory_mb=settings.redis_memory_mb,
        )
        if not settings.broker_url:
            own["broker"] = servers.redis(
                folder / "broker", state.port("broker"), state.password, durable=False
            )
    if not settings.opensearch_url:
        own["opensearch"] = opensearch.server(
            folder / "opensearch",
            state.port("opensearch"),
            state.opensearch_password,
            heap_mb=settings.opensearch_memory_mb,
        )
    chosen: dict[str, Any] = {f"{name}_url": server.url for name, server in own.items()}
    chosen["monitor_port"] = settings.monitor_port or state.port("monitor")
    chosen["gateway_token"] = settings.gateway_token or state.token
    if "redis" in own and not os.getenv("RTS_LISTS"):
        chosen["lists"] = OWN_REDIS_LISTS
    if not os.getenv("RTS_GATEWAY_PORT"):
        chosen["gateway_port"] = state.port("gateway")
    elif "gateway" in extras and not servers.is_free(settings.gateway_port, settings.gateway_host):
        raise InputError(f"cannot listen on port {settings.gateway_port}; change or unset RTS_GATEWAY_PORT")
    settings = msgspec.structs.replace(settings, **chosen)
    servers.write_private(folder / "stack.json", msgspec.json.encode(state).decode())
    urls = {f"RTS_{name.upper()}": getattr(settings, name) for name in URLS}
    lines = (f"export {name}={shlex.quote(url)}\n" for name, url in urls.items() if url)
    servers.write_private(settings.urls_file, "".join(lines))

    worker = [sys.executable, "-P", "-m", "rts_services", "worker"]
    slots = max(MAX_WORKERS, settings.max_retrievers, settings.max_workers)
    programs = [_server(name, server) for name, server in own.items()]
    programs += [Program(role, [*worker, role], slots) for role in SCALABLE]
    programs += [
        Program(role, [*worker, role]) for role in extras if importlib.util.find_spec(f"rts_services.{role}")
    ]
    return Plan(settings, programs)


def _server(name: str, server: servers.Server) -> Program:
    """A server starts from an empty environment: it has no use for the others' passwords."""
    variables = [
        f"{key}={value}" for key, value in ({"PATH": os.environ["PATH"]} | server.environment).items()
    ]
    return Program(name, ["env", "-i", *variables, *server.command], server=True)


def _read(path: Path) -> _State:
    try:
        state = msgspec.json.decode(path.read_bytes(), type=_State) if path.exists() else _State()
    except msgspec.DecodeError as error:
        raise StoreError(f"{path} is damaged ({error}); delete it to get new ports and passwords") from None
    if state.format > FORMAT:
        raise StoreError(f"{path} was written by a newer release; upgrade RTS")
    return state
