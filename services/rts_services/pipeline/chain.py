"""The Celery application. Its messages are disposable: the intake is the only durable record."""

import contextlib
import os
from queue import Empty
from typing import Any
from urllib.parse import urlsplit

import celery
import kombu.connection
import kombu.transport.redis
import msgspec

from rts.batch import Batch
from rts.bus.broker import Broker, queue_of
from rts.bus.connection import client_for
from rts.bus.leases import Lease
from rts.bus.registry import STAGES
from rts.errors import UnavailableError
from rts.settings import Settings
from rts_services import logs
from rts_services.pipeline.cost import time_limit

KILL_AFTER_SECONDS = 3


class Payload(msgspec.Struct, frozen=True):
    """A lease's documents, a batch for each profile. `entries` are their intake ids, in the same order."""

    entries: list[str]
    batches: list[Batch]


class _Channel(kombu.transport.redis.Channel):
    """Kombu has no public hooks for these three, so its version is capped and each has a test."""

    def _brpop_read(self, **options: Any) -> Any:
        """Kombu lets anything in a queue that is not a message end the worker."""
        try:
            return super()._brpop_read(**options)  # type: ignore[no-untyped-call]
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
            logs.event("dropped junk from the stage's queue")
            raise Empty from None

    def _put(self, queue: str, message: dict[str, Any], **options: Any) -> None:
        """If the broker is also a Redis that crawlers have filled, messages must still get in."""
        self.connection.client.transport_options["broker"].push(queue, msgspec.json.encode(message))

    def _queue_bind(self, *binding: str) -> None:
        """Messages go straight to their queue, and a full Redis would refuse the binding."""


class Transport(kombu.transport.redis.Transport):
    Channel = _Channel


class _Connection(kombu.connection.Connection):
    def ensure_connection(self, *args: Any, **options: Any) -> Any:
        """Celery would back off to 30 s between tries, and a stage would idle that long after an outage."""
        options |= {"interval_start": 1, "interval_max": 2}
        return super().ensure_connection(*args, **options)  # type: ignore[no-untyped-call]


def application(settings: Settings) -> Any:
    for name in [name for name in os.environ if name.startswith("CELERY_")]:
        del os.environ[name]  # They are some other application's, and would override what follows.
    url = settings.url("broker")
    broker = Broker(url)
    with contextlib.suppress(UnavailableError):
        broker.survey([])  # Refuses a Redis Cluster, which kombu would retry for ever.
    options, parts = client_for(url).connection_pool.connection_kwargs, urlsplit(url)
    # Left to itself, kombu would not check the server's certificate.
    tls = {"ssl_cert_reqs": "required"} | {key: value for key, value in options.items() if "ssl_" in key}
    app = celery.Celery("rts")
    app.conf.update(
        broker_url=f"redis://{parts.netloc}/{options.get('db', 0)}",
        broker_use_ssl=tls if parts.scheme == "rediss" else False,
        broker_transport=f"{__name__}:Transport",
        broker_transport_options={
            "broker": broker,
            "ack_emulation": False,
            "priority_steps": [0],
            "socket_timeout": 10,
            "socket_connect_timeout": 5,
            "socket_keepalive": True,
            "health_check_interval": 5,
        },
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_channel_error_retry=True,
        broker_heartbeat=0,
        task_serializer="msgpack",
        accept_content=["msgpack"],
        task_ignore_result=True,
        task_default_queue=queue_of(STAGES[0]),
        worker_prefetch_multiplier=1,
        worker_disable_prefetch=True,
        worker_enable_prefetch_count_reduction=False,
        worker_enable_remote_control=False,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        worker_redirect_stdouts=False,
        worker_lost_wait=1,
        worker_proc_alive_timeout=60,
    )
    app.amqp.Connection = _Connection
    return app


def send(app: Any, lease: Lease, settings: Settings) -> None:
    """Start the chain. Each stage receives the lease, and returns it for the next."""
    links = []
    for stage in STAGES:
        seconds = time_limit(lease, stage, settings)
        limits = {"soft_time_limit": seconds, "time_limit": seconds + KILL_AFTER_SECONDS}
        links.append(app.signature(f"rts.{stage}", queue=queue_of(stage), **limits))
    celery.chain(links, app=app).apply_async((msgspec.to_builtins(lease),))
