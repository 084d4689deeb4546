"""Supervisor, which restarts whatever dies and keeps each program's log."""

import contextlib
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import xmlrpc.client
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import psutil
import supervisor.supervisord
import supervisor.xmlrpc

from rts.errors import RtsError
from rts_services.stack.servers import write_private

_PROCESSES = "processes.json"

_HEADER = """\
[supervisord]
nodaemon = true
silent = true
logfile = logs/supervisor.log
logfile_maxbytes = 5MB
logfile_backups = 1
pidfile = {scratch}/supervisor.pid
childlogdir = {scratch}
[unix_http_server]
file = {scratch}/socket
[rpcinterface:supervisor]
supervisor.rpcinterface_factory = supervisor.rpcinterface:make_main_rpcinterface
[group:servers]
programs = {servers}
priority = 1
[group:services]
programs = {services}
priority = 2
"""

# The command comes by way of the environment, as a path may hold anything that this syntax cannot.
_PROGRAM = """\
[program:{name}]
command = %(ENV_SUPERVISED_{name})s
process_name = {name}-%(process_num)d
numprocs = {slots}
numprocs_start = 1
directory = /
autostart = false
autorestart = true
startsecs = 0
stopwaitsecs = 60
killasgroup = true
redirect_stderr = true
stdout_logfile = logs/{name}-%(process_num)d.log
stdout_logfile_maxbytes = 5MB
stdout_logfile_backups = 1
"""


@dataclass(frozen=True)
class Program:
    """Up to `slots` copies can run. Servers stop after everything else has."""

    name: str
    command: list[str]
    slots: int = 1
    server: bool = False


def kill_orphans(folder: Path) -> None:
    """Stop whatever a killed supervisor left running. Two servers must never share their files."""
    with contextlib.suppress(FileNotFoundError):
        for pid, created in json.loads((folder / _PROCESSES).read_bytes()):
            with contextlib.suppress(psutil.Error):
                if abs((process := psutil.Process(pid)).create_time() - created) < 1:
                    for one in (process, *process.children()):
                        one.kill()
                    process.wait(5)
        (folder / _PROCESSES).unlink()


class Supervisor:
    """Everything it started stops when this closes, and also if this process is killed outright."""

    def __init__(self, folder: Path, programs: list[Program], environment: dict[str, str], lock: int) -> None:
        self._folder = folder
        self.logs = folder / "logs"
        self.logs.mkdir(exist_ok=True)
        self.logs.chmod(0o700)
        scratch = tempfile.mkdtemp(prefix="rts-up-")  # A socket's path must be short.
        servers, services = (",".join(p.name for p in programs if p.server is kind) for kind in (True, False))
        config = _HEADER.format(scratch=scratch, servers=servers, services=services)
        for program in programs:
            config += _PROGRAM.format(name=program.name, slots=program.slots)
        Path(scratch, "supervisor.conf").write_text(config)
        commands = {f"SUPERVISED_{program.name}": shlex.join(program.command) for program in programs}
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, scratch],
            cwd=folder,
            env=environment | commands,
            stdin=subprocess.PIPE,
            pass_fds=[lock],
            process_group=0,  # Ctrl-C comes only to us, so that things stop in order.
        )
        self._socket = Path(scratch, "socket")
        self._known: dict[int, psutil.Process] = {}

    @contextlib.contextmanager
    def _remote(self) -> Iterator[Any]:
        # The socket appears a moment before it takes connections, and the pid file only afterwards.
        while not self._socket.with_name("supervisor.pid").exists() and self._process.poll() is None:
            threading.Event().wait(0.02)
        transport = supervisor.xmlrpc.SupervisorTransport(None, None, f"unix://{self._socket}")
        try:
            with xmlrpc.client.ServerProxy("http://supervisor", transport) as proxy:
                yield proxy.supervisor
        except OSError:
            raise RtsError(f"the supervisor has stopped; see {self.logs / 'supervisor.log'}") from None

    def reconcile(self, counts: dict[str, int]) -> dict[str, int]:
        """Start and stop copies to reach these counts. Returns the process id of each that is running."""
        running = {}
        with self._remote() as remote:
            for info in remote.getAllProcessInfo():
                name, _, slot = info["name"].rpartition("-")
                wanted, state = int(slot) <= counts.get(name, 0), info["statename"]
                with contextlib.suppress(xmlrpc.client.Fault):  # Its state has moved on since the listing.
                    if wanted and state in ("STOPPED", "FATAL"):
                        remote.startProcess(f"{info['group']}:{info['name']}", False)
                    elif not wanted and state in ("STARTING", "RUNNING"):
                        remote.stopProcess(f"{info['group']}:{info['name']}", False)
                if wanted and info["pid"]:
                    running[info["name"]] = info["pid"]
        if self._known.keys() != set(running.values()):
            with contextlib.suppress(psutil.NoSuchProcess):
                self._known = {pid: self._known.get(pid) or psutil.Process(pid) for pid in running.values()}
                listed = [(pid, process.create_time()) for pid, process in self._known.items()]
                write_private(self._folder / _PROCESSES, json.dumps(listed))
        return running

    def kill(self, pid: int) -> None:
        with contextlib.suppress(psutil.NoSuchProcess, KeyError):
            for process in (self._known[pid], *self._known[pid].children()):
                process.kill()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.communicate()
        kill_orphans(self._folder)
        shutil.rmtree(self._socket.parent, ignore_errors=True)


def _supervise(scratch: str) -> None:
    def stop_with_parent() -> None:
        os.read(0, 1)
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=stop_with_parent, daemon=True).start()
    try:
        supervisor.supervisord.main(["-c", f"{scratch}/supervisor.conf"])
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


if __name__ == "__main__":
    _supervise(sys.argv[1])
