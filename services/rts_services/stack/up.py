"""`rts up`: start everything, then keep it scaled, alive and on the home's current case base."""

import contextlib
import fcntl
import os
import signal
import socket
import sys
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from typing import TypeVar

from rts.bus import registry, status
from rts.bus.connection import Bus, retrying
from rts.errors import InputError, RtsError, UnavailableError
from rts.settings import Settings, masked
from rts_services.casebase import Keeper
from rts_services.health import Monitor
from rts_services.stack import plan
from rts_services.stack.autoscale import Autoscaler
from rts_services.stack.supervision import Supervisor, kill_orphans

T = TypeVar("T")

TICK_SECONDS = 0.5
START_SECONDS = 300
# A service is killed, and so restarted, after this long with no heartbeat. A new one has longer.
SILENT_SECONDS = 6
GRACE_SECONDS = 60


def say(message: str) -> None:
    with contextlib.suppress(OSError):  # The terminal may have gone.
        print(masked(message), file=sys.stderr, flush=True)


def run(settings: Settings, extras: Collection[str]) -> None:
    folder = settings.urls_file.parent
    folder.mkdir(parents=True, exist_ok=True)
    # Under root, OpenSearch has a user id of its own, and must pass through to its folder.
    folder.chmod(0o711 if os.geteuid() == 0 else 0o700)
    os.umask(0o077)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    with (folder / "lock").open("w") as lock, contextlib.suppress(KeyboardInterrupt):
        os.fchmod(lock.fileno(), 0o600)  # Whoever can read it can lock it.
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(
                f"`rts up` is already running in {settings.home}; stop it, or set another RTS_HOME"
            ) from None
        kill_orphans(folder)
        planned = plan.make(settings, extras)
        environment = os.environ | planned.settings.to_env() | {"RTS_MONITOR_PORT": ""}
        with Supervisor(folder, planned.programs, environment, lock.fileno()) as supervisor:
            try:
                _Stack(planned, supervisor).serve()
            except KeyboardInterrupt:
                say("Stopping. Documents with no result yet stay in the intake.")
            finally:
                for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                    signal.signal(number, signal.SIG_IGN)


class _Stack:
    def __init__(self, planned: plan.Plan, supervisor: Supervisor) -> None:
        self._settings, self._supervisor = planned.settings, supervisor
        self._servers = {program.name: 1 for program in planned.programs if program.server}
        self._services = {program.name: 1 for program in planned.programs if not program.server}
        self._services["retriever"] = self._settings.min_retrievers
        self._counts = dict(self._servers)
        self._starts: defaultdict[str, set[int]] = defaultdict(set)
        self._silence: dict[int, float] = {}

    def serve(self) -> None:
        settings = self._settings
        say(f"Starting. Logs are in {self._supervisor.logs}")
        bus = self._await("redis", lambda: Bus(settings))
        for stage in plan.SCALABLE:
            registry.set_scale(bus, stage, None)
        self._counts |= self._services
        keeper = Keeper(bus, settings, say)
        with Monitor("up", settings, serving=False) as monitor:
            version = self._await("opensearch", keeper.switch)
            self._await("services", lambda: self._check_started(bus))
            threading.Thread(target=keeper.run, daemon=True).start()
            monitor.serving = True
            self._announce(version)
            scalers = {stage: Autoscaler(stage, *settings.worker_range(stage)) for stage in registry.STAGES}
            while True:
                running = self._supervisor.reconcile(self._counts)
                time.sleep(TICK_SECONDS)
                with contextlib.suppress(UnavailableError):
                    self._scale(bus, scalers)
                    self._restart_hung(bus, running)

    def _await(self, name: str, attempt: Callable[[], T]) -> T:
        """Retry while something that was started here comes up. Give up at once on a server of the user's."""
        self._start_programs()
        seconds = START_SECONDS if name in (*self._servers, "services") else 0
        return retrying(seconds, on_error=lambda _: self._start_programs())(attempt)

    def _start_programs(self) -> None:
        for program, pid in self._supervisor.reconcile(self._counts).items():
            self._starts[program].add(pid)
            if len(self._starts[program]) > 2:
                log = self._supervisor.logs / f"{program}.log"
                last = log.read_text(errors="replace").strip().rpartition("\n")[2]
                raise RtsError(f"{program} keeps stopping ({masked(last)[:300]}); see {log}")

    def _check_started(self, bus: Bus) -> None:
        running = self._supervisor.reconcile(self._counts)
        listed = Counter(member.role for member in registry.members(bus) if member.pid in running.values())
        if missing := Counter(self._services) - listed:
            raise UnavailableError(f"{', '.join(missing)} did not start; see {self._supervisor.logs}")
        if "gateway" in self._services:
            try:
                socket.create_connection((self._gateway_host, self._settings.gateway_port), 5).close()
            except OSError:
                raise UnavailableError(f"the gateway does not listen; see {self._supervisor.logs}") from None

    @property
    def _gateway_host(self) -> str:
        return {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host := self._settings.gateway_host, host)

    def _announce(self, version: str) -> None:
        settings = self._settings
        say(f"Version   {version}")
        say(f"Redis     {settings.redis_url}")
        say(f"URLs      {settings.urls_file}")
        say(f"Metrics   http://{settings.monitor_host}:{settings.monitor_port}/metrics")
        if "gateway" in self._services:
            host = f"[{self._gateway_host}]" if ":" in self._gateway_host else self._gateway_host
            print(f"Page      http://{host}:{settings.gateway_port}/#token={settings.gateway_token}")
        print("ready", flush=True)

    def _scale(self, bus: Bus, scalers: dict[str, Autoscaler]) -> None:
        current, now = status.read(bus), time.monotonic()
        automatic = self._services | {stage: each.observe(current, now) for stage, each in scalers.items()}
        fixed = registry.scales(bus)
        for stage in plan.SCALABLE:
            count = fixed.get(stage, automatic[stage])
            if stage in scalers and stage in fixed:
                scalers[stage].follow(count)
            if count != self._counts[stage]:
                say(f"Scaling {stage} from {self._counts[stage]} to {count}")
                self._counts[stage] = count

    def _restart_hung(self, bus: Bus, running: dict[str, int]) -> None:
        listed = {member.pid for member in registry.members(bus)}
        services = {pid: name for name, pid in running.items() if name.rpartition("-")[0] in self._services}
        self._silence = {
            pid: 0 if pid in listed else self._silence.get(pid, -GRACE_SECONDS) + TICK_SECONDS
            for pid in services
        }
        for pid, seconds in self._silence.items():
            if seconds > SILENT_SECONDS:
                say(f"Restarting {services[pid]}, which has fallen silent")
                self._supervisor.kill(pid)
                self._silence[pid] = -GRACE_SECONDS
