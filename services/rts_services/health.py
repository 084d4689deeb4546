"""A service's heartbeat in the registry, and its health checks and metrics over HTTP."""

import contextlib
import logging
import os
import re
import socket
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Self

import msgspec

from rts.bus import registry, status
from rts.bus.connection import Bus, retrying
from rts.errors import InputError, UnavailableError
from rts.settings import Settings
from rts_services import logs

START_SECONDS = 30
PROBE_SECONDS = 3

_LOCAL_HOST = re.compile(r"(localhost|[0-9.]+|\[[0-9a-f:.]+\])(:[0-9]+)?", re.IGNORECASE)


def connect(settings: Settings, timeout: float = 30) -> Bus:
    """A service may start a little before its Redis does."""
    settings.url("redis")
    trouble = logs.Trouble()

    def on_error(error: UnavailableError) -> None:
        if "refused the password" in str(error):
            raise error
        trouble.begin(error)

    return retrying(START_SECONDS, on_error)(Bus, settings, timeout=timeout)


class Monitor:
    """`alive` says whether the service's main loop is running, whatever its servers are doing.

    `trouble` is what it is waiting for, which `rts status` shows.
    """

    def __init__(self, role: str, settings: Settings, *, serving: bool = True) -> None:
        self.serving = serving
        self.alive: Callable[[], bool] = lambda: True
        self.report: registry.Report | None = None
        self.trouble = logs.Trouble()
        self._member = registry.Member(role=role, host=socket.gethostname(), pid=os.getpid())
        self._bus = connect(settings, timeout=5)
        self._reached = False
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._send_heartbeats, daemon=True)
        if settings.monitor_port:
            self._listen(settings.monitor_host, settings.monitor_port)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped.set()
        self._thread.join()

    def probe(self, check: Callable[[], None]) -> None:
        """Call `check` every few seconds, so that an outage shows even when there is no work to meet it."""

        def repeat() -> None:
            while not self._stopped.wait(PROBE_SECONDS):
                try:
                    check()
                    self.trouble.end()
                except UnavailableError as error:
                    self.trouble.begin(error)

        threading.Thread(target=repeat, daemon=True).start()

    def _send_heartbeats(self) -> None:
        while True:
            listed = self.alive() and self.serving
            try:
                if listed:
                    news = {"report": self.report, "trouble": self.trouble.cause}
                    registry.heartbeat(self._bus, msgspec.structs.replace(self._member, **news))
                self._reached = listed
            except UnavailableError:
                self._reached = False
            if self._stopped.wait(1 if listed else 0.1):
                break
        with contextlib.suppress(UnavailableError):
            registry.leave(self._bus, self._member)

    def _answer(self, path: str) -> tuple[int, str, bytes]:
        if path in ("/healthz", "/readyz"):
            well = self.alive() if path == "/healthz" else self._reached
            return (200, "text/plain", b"ok\n") if well else (503, "text/plain", b"not ok\n")
        if path == "/status":
            return 200, "application/json", msgspec.json.encode(status.read(self._bus))
        if path == "/metrics":
            from rts_services import metrics

            return 200, metrics.CONTENT_TYPE, metrics.render(self._bus)
        return 404, "text/plain", b"try /healthz, /readyz, /status or /metrics\n"

    def _listen(self, host: str, port: int) -> None:
        answer, local = self._answer, host in ("localhost", "::1") or host.startswith("127.")

        class Handler(BaseHTTPRequestHandler):
            timeout = 10

            def do_GET(self) -> None:
                # A web page can reach a loopback port through a name of its own, but cannot hide that name.
                if local and not _LOCAL_HOST.fullmatch(self.headers.get("Host", "localhost")):
                    return self.send_error(403, "use localhost or an IP address")
                try:
                    code, content_type, body = answer(self.path.partition("?")[0])
                except UnavailableError:
                    code, content_type, body = 503, "text/plain", b"Redis does not answer\n"
                self.send_response(code)
                self.send_header("Content-Type", content_type)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, format: str, *args: object) -> None:
                logging.getLogger("rts").debug(format, *args)

        try:
            server = ThreadingHTTPServer((host, port), Handler)
        except OSError as error:
            raise InputError(f"cannot listen on {host}:{port} ({error}); change RTS_MONITOR_PORT") from None
        threading.Thread(target=server.serve_forever, args=(60,), daemon=True).start()
