"""What real Redis deployments do: a failover behind one address, and cluster mode."""

import contextlib
import select
import socket
import socketserver
import threading
from urllib.parse import urlsplit

import pytest
import redis

from rts import Publisher, Subscriber
from rts.bus import status
from rts.bus.connection import Bus
from rts.errors import InputError
from rts.settings import Settings
from rts_services.pipeline import chain
from rts_services.stack import servers
from tests.servers import Local, wait_for
from tests.stack import Stack, receive


def local_redis(*options):
    def describe(folder):
        server = servers.redis(folder, servers.free_port(), "secret", durable=False)
        server.command.extend(options)
        return server

    return Local(describe)


@contextlib.contextmanager
def one_address(port):
    """Like a DNS name: new connections go to its `port`, and those that are open stay where they are."""

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", server.port)) as far, contextlib.suppress(OSError):
                other = {self.request: far, far: self.request}
                while data := (ready := select.select(list(other), [], [])[0][0]).recv(65_536):
                    other[ready].sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as server:
        server.port, server.daemon_threads = port, True
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


def test_every_process_follows_a_failover(tmp_path, opensearch_url):
    with local_redis() as one, local_redis() as two, one_address(urlsplit(one.url).port) as address:
        old, new = (redis.Redis.from_url(server.url) for server in (one, two))
        for client in (old, new):
            client.config_set("masterauth", "secret", "repl-diskless-sync-delay", 0)
        new.replicaof("127.0.0.1", urlsplit(one.url).port)
        url = f"redis://:secret@127.0.0.1:{address.server_address[1]}/0"
        with (
            Stack(tmp_path, redis_url=url, opensearch_url=opensearch_url) as stack,
            Publisher(url) as publisher,
            Subscriber(name="named", server=url) as named,
            Subscriber(server=url) as unnamed,
        ):
            publisher.publish({"id": "before", "text": "Good."})
            assert receive(named, 1)[0].id == receive(unnamed, 1)[0].id == "before"
            pids = {process.pid for some in stack.processes().values() for process in some}
            wait_for(
                lambda: new.exists("rts:results") and not new.xpending("rts:results", "named")["pending"]
            )

            new.replicaof("NO", "ONE")
            address.port = urlsplit(two.url).port
            old.replicaof("127.0.0.1", servers.free_port())  # Demoted, and with nothing new to give readers.

            publisher.publish({"id": "after", "text": "Good."})
            assert receive(named, 1)[0].id == receive(unnamed, 1)[0].id == "after"
            now = status.read(Bus(url))
            assert (now.subscriptions[0].consumers, now.dead_letters) == (1, 0)
            assert pids == {process.pid for some in stack.processes().values() for process in some}


def test_redis_cluster_is_refused_at_once(tmp_path):
    options = ("--cluster-enabled", "yes", "--cluster-port", str(servers.free_port()))
    with local_redis(*options) as server:
        for ready in (False, True):
            if ready:
                client = redis.Redis.from_url(server.url)
                client.execute_command("CLUSTER", "ADDSLOTSRANGE", 0, 16_383)
                wait_for(lambda client=client: client.cluster("INFO")["cluster_state"] == "ok")
            for url in (server.url, server.url.removesuffix("/0") + "/1"):
                with pytest.raises(InputError, match="is a Redis Cluster"):
                    Publisher(url)
                with pytest.raises(InputError, match="is a Redis Cluster"):
                    chain.application(Settings(broker_url=url))
        done = Stack(tmp_path, redis_url=server.url).rts("worker", "dispatcher", check=False)
        assert (done.returncode, done.stderr.count("\n")) == (2, 1)
