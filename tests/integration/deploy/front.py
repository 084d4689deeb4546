"""A loopback proxy that gives the tests' OpenSearch, which has no security plugin, a password and TLS."""

import base64
import contextlib
import http.client
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


@contextlib.contextmanager
def front(opensearch_url, port, user, password, tls=None):
    """`tls` is a server's SSLContext."""
    wanted = "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()

    class Handler(BaseHTTPRequestHandler):
        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, reply = 401, b"Unauthorized"
            if self.headers["Authorization"] == wanted:
                behind = http.client.HTTPConnection(urlsplit(opensearch_url).netloc)
                with contextlib.closing(behind):
                    behind.request(self.command, self.path, body, {"Content-Type": "application/json"})
                    answer = behind.getresponse()
                    status, reply = answer.status, answer.read()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(reply)))
            self.end_headers()
            self.wfile.write(reply)

        do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = relay

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", port), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()
