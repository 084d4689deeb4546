"""Containers run as plain processes: their own commands and environments, moved to loopback and a folder.

Host names become 127.0.0.1, each container's ports become free ones, and its paths move below a folder of
its own. Redis is also told to bind to loopback. Nothing else changes, and no variable is inherited.
"""

import contextlib
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import requests

from rts_services.stack import programs
from rts_services.stack.servers import free_port
from tests.integration.deploy.containers import installed
from tests.servers import wait_for

_MOVED = re.compile(
    r"(?<=@)(?P<host>[\w-]+):(?P<remote>\d+)"
    r"|\b(?P<port>6379|9200|8470|8471)\b"
    r"|(?<![\w/])(?P<path>/tmp|/data|/etc/rts|/var/lib/rts)\b"
    r"|0\.0\.0\.0"
)


class Rehearsal(contextlib.ExitStack):
    def __init__(self, containers, folder):
        super().__init__()
        self.containers, self.folder = containers, folder
        self.processes, self._ports = {}, {}
        self._path = f"{Path(sys.executable).parent}:{installed(programs.REDIS)}/bin:{os.defpath}"

    def port(self, name, inside):
        assert name in self.containers
        while (name, inside) not in self._ports:
            if (port := free_port()) not in self._ports.values():
                self._ports[name, inside] = port
        return self._ports[name, inside]

    def moved(self, name, text):
        def replacement(found):
            if found["host"]:
                return f"127.0.0.1:{self.port(found['host'], int(found['remote']))}"
            if found["port"]:
                return str(self.port(name, int(found["port"])))
            return self._place(name, found["path"]) if found["path"] else "127.0.0.1"

        return _MOVED.sub(replacement, text)

    def _place(self, name, path):
        """Containers that mount one volume share its folder."""
        volume = self.containers[name].volumes.get(path)
        return str(self.folder / "volumes" / volume) if volume else f"{self.folder / name}{path}"

    def environment(self, name):
        given = {key: self.moved(name, value) for key, value in self.containers[name].environment.items()}
        return given | {"PATH": self._path}

    def start(self, *names, **changes):
        for name in names:
            container = self.containers[name]
            # The image makes /data; without a volume it is empty.
            for path in (*container.folders, "/data", "/etc/rts"):
                Path(self._place(name, path)).mkdir(parents=True, exist_ok=True)
            for path, text in container.files.items():
                Path(self.moved(name, path)).write_text(self.moved(name, text))
            command = [self.moved(name, word) for word in container.command]
            if command[0] == "redis-server":
                command += ["--bind", "127.0.0.1"]
            with (self.folder / name / "log").open("ab") as log:
                self.processes[name] = process = subprocess.Popen(
                    command,
                    env=self.environment(name) | changes,
                    cwd=self.folder / name,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                )
            self.callback(_end, process)

    def execute(self, name, *command, input=None, **changes):
        """As `docker compose exec` or `kubectl exec` would."""
        return subprocess.run(
            [self.moved(name, word) for word in command],
            env=self.environment(name) | changes,
            input=input,
            capture_output=True,
            text=True,
            timeout=300,
        )

    def passes(self, name, check, **changes):
        if isinstance(check, list):
            return self.execute(name, *check, **changes).returncode == 0
        with contextlib.suppress(requests.ConnectionError):
            return self.request(name, *check).ok
        return False

    def request(self, name, port, path, method="GET", **options):
        with requests.Session() as session:
            session.trust_env = False
            url = f"http://127.0.0.1:{self.port(name, port)}{path}"
            return session.request(method, url, timeout=120, **options)

    def wait(self, name, condition):
        """Wait for `condition()`, unless the container's process ends first."""
        process = self.processes[name]
        wait_for(lambda: process.poll() is not None or condition(), 300, name)
        assert process.poll() is None, self.log(name)

    def wait_until_healthy(self, *names):
        for name in names:
            assert self.containers[name].checks
            for check in self.containers[name].checks:
                self.wait(name, lambda name=name, check=check: self.passes(name, check))

    def stop(self, *names):
        """Their exit codes after SIGTERM."""
        for name in names:
            self.processes[name].send_signal(signal.SIGTERM)
        return {name: self.processes[name].wait(120) for name in names}

    def log(self, *names):
        return "".join((self.folder / name / "log").read_text() for name in names or self.processes)


def _end(process):
    if process.poll() is None:
        family = psutil.Process(process.pid).children(recursive=True)
        process.kill()
        process.wait()
        for child in family:
            with contextlib.suppress(psutil.NoSuchProcess):
                child.kill()
