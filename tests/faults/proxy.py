"""A stand-in for OpenSearch's address that delays, refuses or spoils what passes through it."""

import contextlib
import http.client
import json
import random
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

# Each is a way for one item of an msearch reply to be wrong inside an HTTP 200.
SPOILED = (
    lambda item: {"status": 429, "error": {"type": "rejected_execution_exception"}},
    lambda item: {"status": 500, "error": {"type": "search_phase_execution_exception"}},
    lambda item: item | {"timed_out": True, "hits": {"hits": []}},
    lambda item: item | {"_shards": {"total": 1, "successful": 0, "failed": 1}, "hits": {"hits": []}},
)


class Proxy:
    """`mode` is None, "down", "429", "items" or "stall". Each query adds `delay` seconds."""

    def __init__(self, target, delay=0.0):
        self.mode, self.delay, self.spoiled = None, delay, 0
        self._target, self._random = urlsplit(target).netloc, random.Random(0)

    def __enter__(self):
        proxy = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def relay(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                try:
                    status, reply = proxy._answer(self.command, self.path, body, self.headers)
                    self.send_response(status)
                    self.send_header("Content-Type", "application/json")
                    self.send_header("Content-Length", str(len(reply)))
                    self.end_headers()
                    self.wfile.write(reply)
                except (OSError, http.client.HTTPException):
                    self.close_connection = True

            do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = relay

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *_: None  # Killed workers reset their connections.
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, method, path, body, headers):
        mode, searching = self.mode, "_msearch" in path
        self.spoiled += searching if mode == "items" else bool(mode) and "_count" not in path
        while self.mode == "stall":
            time.sleep(0.1)
        if mode == "down":
            raise ConnectionResetError
        if mode == "429":
            return 429, b'{"status":429,"error":{"type":"circuit_breaking_exception"}}'
        if searching:
            time.sleep(self.delay * body.count(b"\n") / 2)
        with contextlib.closing(http.client.HTTPConnection(self._target, timeout=300)) as connection:
            connection.request(
                method, path, body, {"Content-Type": headers.get("Content-Type", "application/json")}
            )
            response = connection.getresponse()
            reply = response.read()
        if mode == "items" and searching and response.status == 200:
            items = json.loads(reply)["responses"]
            at = self._random.randrange(len(items))
            items[at] = self._random.choice(SPOILED)(items[at])
            reply = json.dumps({"responses": items}).encode()
        return response.status, reply
