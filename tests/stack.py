"""`rts up` as a user runs it, for tests, fault runs and benchmarks."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil

from rts.bus import registry, status
from rts.bus.connection import Bus
from rts.bus.publisher import Publisher
from rts.bus.subscriber import Subscriber
from rts.settings import Settings
from tests.servers import wait_for

RTS = [sys.executable, "-m", "rts_services"]
PIPELINE_ONLY = ("--no-gateway", "--no-archiver", "--no-alerter")


class Stack:
    """Use in a `with` block. Keywords are settings, as in `opensearch_url=...`; `env` adds variables."""

    def __init__(self, home, options=PIPELINE_ONLY, env=None, **settings):
        self.home = Path(home)
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("RTS_")}
        self.env |= {f"RTS_{name.upper()}": str(value) for name, value in {"home": home, **settings}.items()}
        self.env |= env or {}
        self._options = options

    def __enter__(self):
        self.home.mkdir(parents=True, exist_ok=True)
        with (self.home / "up.log").open("wb") as log:
            self.process = subprocess.Popen(
                [*RTS, "up", *self._options], env=self.env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        try:
            wait_for(lambda: self.process.poll() is not None or "\nready\n" in self.output, 400, "rts up")
            assert self.process.poll() is None, self.output
            self.settings = Settings(home=self.home).located()
            self.bus = Bus(self.settings)
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        # As root, OpenSearch's data may lie outside the home, behind this link.
        if (data := self.home / "stack/opensearch").is_symlink():
            shutil.rmtree(data.resolve(), ignore_errors=True)

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        return self.process.wait(120)

    @property
    def output(self):
        """All that `rts up` has printed."""
        return (self.home / "up.log").read_text()

    def logs(self):
        return {path.stem: path.read_text() for path in (self.home / "stack/logs").glob("*.log")}

    def rts(self, *arguments, input=None, check=True):
        command = [*RTS, *map(str, arguments)]
        done = subprocess.run(command, env=self.env, input=input, capture_output=True, text=True, timeout=300)
        assert not check or done.returncode == 0, done.stderr
        return done

    def publisher(self, **options):
        return Publisher(self.settings, **options)

    def subscriber(self, *arguments, **options):
        return Subscriber(*arguments, server=self.settings, **options)

    def status(self):
        return status.read(self.bus)

    def processes(self):
        """Every process below `rts up`, by role. A worker comes before its pool child."""
        found = {}
        for process in psutil.Process(self.process.pid).children(recursive=True):
            with contextlib.suppress(psutil.NoSuchProcess):
                if role := self._role(process):
                    found.setdefault(role, []).append(process)
        return found

    def _role(self, process):
        words = process.cmdline()
        if "worker" in words:
            return words[-1]
        if process.name() == "redis-server":
            return Path(process.cwd()).name
        return {"java": "opensearch"}.get(process.name(), "supervisor" if words else None)

    def workers(self, role):
        """The role's processes that are in the registry, without their children."""
        listed = {member.pid for member in registry.members(self.bus)}
        return [process for process in self.processes().get(role, []) if process.pid in listed]


def receive(subscriber, count, seconds=120):
    """The next `count` results, acknowledged."""
    results = []
    while len(results) < count:
        deliveries = subscriber.read(seconds, count - len(results))
        assert deliveries, f"{len(results)} of {count} results came"
        subscriber.ack(deliveries)
        results += [delivery.result for delivery in deliveries]
    return results


def ended(processes):
    """Whether all that `Stack.processes` found have ended."""

    def running(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return not any(running(process) for some in processes.values() for process in some)
