"""The commands that run services: `up`, `worker`, `scale` and `load`."""

import contextlib
import importlib
import sys
import time
from typing import Annotated, Literal

import typer

from rts.errors import InputError, UnavailableError

app = typer.Typer()

Stage = Literal["dispatcher", "tokenizer", "domain_ranker", "query_former", "retriever", "scorer"]
Service = Literal[Stage, "archiver", "alerter", "gateway", "casebase"]
WAIT_SECONDS = 120


@app.command()
def up(
    gateway: Annotated[bool, typer.Option(help="Serve the page and the HTTP interface.")] = True,
    archiver: Annotated[bool, typer.Option(help="Keep scored documents for `rts search`.")] = True,
    alerter: Annotated[bool, typer.Option(help="Send what the rules of `rts alert` find.")] = True,
) -> None:
    """Run the whole stack on this machine, until Ctrl-C. Prints "ready" once it is."""
    from rts.settings import Settings
    from rts_services.stack import up

    up.run(Settings.from_env(), ["archiver"] * archiver + ["alerter"] * alerter + ["gateway"] * gateway)


@app.command()
def worker(service: Annotated[Service, typer.Argument(metavar="STAGE", help="One of the services.")]) -> None:
    """Run one service: the dispatcher, a stage, the archiver, alerter, gateway or casebase."""
    from rts.settings import Settings
    from rts_services import logs

    settings = Settings.from_env().located()
    logs.configure(service, settings)
    importlib.import_module(f"rts_services.{service}").main(settings)


@app.command()
def scale(
    stage: Annotated[Stage, typer.Argument(metavar="STAGE", help="A stage, or the dispatcher.")],
    count: Annotated[str, typer.Argument(metavar="N", help="How many, or auto to leave it to `rts up`.")],
) -> None:
    """Change the number of a stage's workers under `rts up`, and wait until they run."""
    from rts.bus import registry
    from rts.bus.connection import Bus
    from rts_services.stack.plan import MAX_WORKERS

    if count != "auto" and not (count.isdecimal() and int(count) <= MAX_WORKERS):
        raise InputError(f"N must be from 0 to {MAX_WORKERS}, or auto, not {count!r}")
    bus = Bus()
    hosts = {member.host for member in registry.members(bus) if member.role == "up"}
    if not hosts:
        raise UnavailableError("no `rts up` runs this queue; scale it where its workers are started")
    registry.set_scale(bus, stage, None if count == "auto" else int(count))
    deadline = time.monotonic() + WAIT_SECONDS
    while count != "auto":
        running = sum(member.role == stage and member.host in hosts for member in registry.members(bus))
        if running == int(count):
            break
        if time.monotonic() > deadline:
            raise UnavailableError(f"{stage} has {running} workers, not {count}; see the logs of `rts up`")
        time.sleep(0.2)
    print(f"{stage}: {count}", file=sys.stderr)


@app.command()
def load(
    wait: Annotated[
        float, typer.Option(metavar="SECONDS", help="How long the servers may take to start.")
    ] = 0,
) -> None:
    """Put this home's case base into service at RTS_REDIS_URL and RTS_OPENSEARCH_URL."""
    from rts.bus.connection import Bus, retrying
    from rts.settings import Settings
    from rts.watchlist import WatchList
    from rts_services.rollout import Rollout

    settings = Settings.from_env()
    opensearch_url = settings.url("opensearch")
    for attempt in retrying(wait):
        with attempt:
            rollout = Rollout(Bus(settings), opensearch_url, settings.home)
            version = rollout.switch()
    with contextlib.closing(WatchList(settings)) as watch_list:
        watch_list.read()  # Puts into service the names that were added here with no server.
    print(f"Version {version} is in service", file=sys.stderr)
    deadline = time.monotonic() + WAIT_SECONDS
    while not rollout.retire():
        if time.monotonic() > deadline:
            print("Batches still hold an earlier version; the next `rts load` drops it", file=sys.stderr)
            break
        time.sleep(1)
