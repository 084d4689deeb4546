"""The Celery application. Its messages are disposable: the intake is the only durable record."""

import os
from queue import Empty
from typing import Any
from urllib.parse import urlsplit

import celery
import kombu.connection
import kombu.exceptions
import kombu.transport.redis
import msgspec

from rts.bus.connection import client_for, outages
from rts.bus.flights import Flight
from rts.bus.intake import STAGE_PREFIX
from rts.bus.roster import STAGES
from rts.errors import UnavailableError
from rts.settings import Settings, masked
from rts_services import logs

SECONDS_PER_MEGABYTE = 10
KILL_AFTER_SECONDS = 3

_PUSH = "#!lua flags=allow-oom\nredis.call('LPUSH', KEYS[1], ARGV[1])"


def queue_of(stage: str) -> str:
    return STAGE_PREFIX + stage


def time_limit(flight: Flight, settings: Settings) -> float:
    """How long one stage may spend on this flight."""
    return settings.stage_seconds + SECONDS_PER_MEGABYTE * flight.bytes / 1e6


class _Channel(kombu.transport.redis.Channel):
    def _brpop_read(self, **options: Any) -> Any:
        """Kombu lets anything in a queue that is not a message end the worker."""
        try:
            return super()._brpop_read(**options)  # type: ignore[no-untyped-call]
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
            logs.event("dropped junk from the stage's queue")
            raise Empty from None

    def _put(self, queue: str, message: dict[str, Any], **options: Any) -> None:
        """If the broker is also the Redis that crawlers have filled, tickets must still get in."""
        with self.conn_or_acquire() as client:
            client.eval(_PUSH, 1, queue, msgspec.json.encode(message))

    def _queue_bind(self, *binding: str) -> None:
        """Tickets go straight to their queue, and a full Redis would refuse the binding."""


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
    options, parts = client_for(url).connection_pool.connection_kwargs, urlsplit(url)
    # Left to itself, kombu would not check the server's certificate.
    tls = {"ssl_cert_reqs": "required"} | {key: value for key, value in options.items() if "ssl_" in key}
    app = celery.Celery("rts")
    app.conf.update(
        broker_url=f"redis://{parts.netloc}/{options.get('db', 0)}",
        broker_use_ssl=tls if parts.scheme == "rediss" else False,
        broker_transport=f"{__name__}:Transport",
        broker_transport_options={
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


def send(app: Any, flight: Flight, settings: Settings) -> None:
    """Start the chain. Each stage takes the flight as its ticket, and returns it for the next."""
    seconds = time_limit(flight, settings)
    limits = {"soft_time_limit": seconds, "time_limit": seconds + KILL_AFTER_SECONDS}
    links = [app.signature(f"rts.{stage}", queue=queue_of(stage), **limits) for stage in STAGES]
    broker = masked(app.conf.broker_url)
    try:
        with outages(broker):
            celery.chain(links, app=app).apply_async((msgspec.to_builtins(flight),))
    except kombu.exceptions.OperationalError as error:
        raise UnavailableError(f"the broker at {broker} took no message: {error}") from None
