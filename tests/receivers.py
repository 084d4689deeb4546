"""Receivers of alerts, on loopback."""

import email
import email.policy
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aiosmtpd.controller import Controller

from rts_services.stack.servers import free_port
from tests.servers import wait_for


class Webhook:
    """Keeps the bodies that it answers with 200. Set `status` to refuse, or clear `answering` to hang."""

    def __init__(self):
        self.bodies, self.refused, self.status = [], [], 200
        self.answering = threading.Event()
        self.answering.set()
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                receiver.answering.wait()
                status = receiver.status
                (receiver.bodies if status == 200 else receiver.refused).append(body)
                self.send_response(status)
                self.send_header("Content-Length", "2")
                self.end_headers()
                self.wfile.write(b"ok")

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/hook/s3cr3t"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.answering.set()
        self._server.shutdown()
        self._server.server_close()

    def wait(self, count=1):
        wait_for(lambda: len(self.bodies) >= count, what=f"{count} alerts")
        return self.bodies


class MailServer:
    """Keeps each message with the addresses that it was sent to. It refuses mail for `nobody`."""

    def __init__(self):
        self.messages, self.recipients = [], []
        self._server = Controller(self, hostname="127.0.0.1", port=free_port(), ready_timeout=60)
        self.url = f"mailto://127.0.0.1:{self._server.port}?from=rts@example.com&to=team@example.com"

    async def handle_RCPT(self, _server, _session, envelope, address, _options):
        if address.startswith("nobody@"):
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, _server, _session, envelope):
        self.messages.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        self.recipients += envelope.rcpt_tos
        return "250 OK"

    def __enter__(self):
        self._server.start()
        return self

    def __exit__(self, *_):
        self._server.stop()
