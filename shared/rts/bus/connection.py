"""The connection to Redis, the names of its keys, and how the scripts in lua/ are run."""

import contextlib
import functools
import re
import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib import resources
from typing import Any, Self
from urllib.parse import urlsplit

import msgspec
import redis
import tenacity
from redis.exceptions import AskError, ClusterCrossSlotError, ClusterDownError, MasterDownError

from rts.errors import InputError, StoreError, UnavailableError
from rts.settings import Settings, masked

FORMAT = 2

# In the order in which lua/common.lua unpacks them. docs/queue.md says what each holds.
KEYS = (
    STATE := "rts:state",
    INTAKE := "rts:intake",
    "rts:seen",
    LEASES := "rts:flights",
    ISOLATED := "rts:alone",
    RESULTS := "rts:results",
    "rts:sizes",
    SUBSCRIPTIONS := "rts:subscriptions",
    DEAD := "rts:dead",
    "rts:roster",
    "rts:pending",
    BACKFILL := "rts:backfill",
    JOURNAL := "rts:journal",
    "rts:rewritten",
)
WATCHED = "rts:watched"
STAGE_PREFIX = "rts:stage:"
BACKFILL_PREFIX = "rts:backfill:"

Argument = bytes | str | float


def client_for(url: str, timeout: float = 30) -> Any:
    """A client that never retries by itself, since only the caller knows whether a command may run twice."""
    with contextlib.suppress(ValueError, TypeError, redis.RedisError):
        parts = urlsplit(url)
        if parts.scheme in ("redis", "rediss") and re.fullmatch(r"/?[0-9]*", parts.path + parts.fragment):
            timeouts: dict[str, Any] = {"socket_connect_timeout": 5, "socket_timeout": timeout}
            client = redis.Redis.from_url(url, protocol=2, retry=None, socket_keepalive=True, **timeouts)
            client.connection_pool.make_connection()  # Checks the URL's options, and opens nothing.
            return client
    # A URL that cannot be parsed cannot be masked either, so it is not shown.
    raise InputError(
        "RTS_REDIS_URL and RTS_BROKER_URL must look like redis[s]://[USER]:PASSWORD@HOST:PORT/0, "
        "with special characters in the password percent-encoded"
    )


def retrying(seconds: float, on_error: Callable[[Any], None] = lambda _: None) -> tenacity.Retrying:
    """Calls a function until it stops raising UnavailableError. `on_error` sees each that is retried."""
    return tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(UnavailableError),
        stop=tenacity.stop_after_delay(seconds),
        wait=tenacity.wait_fixed(0.25),
        before_sleep=lambda attempt: on_error(attempt.outcome and attempt.outcome.exception()),
        reraise=True,
    )


class Connection:
    """One Redis database. Safe to share between threads."""

    def __init__(self, url: str, timeout: float) -> None:
        self.url, self._client = url, client_for(url, timeout)
        self._script = functools.cache(self._register)

    def _register(self, file: str) -> Any:
        sources = ((resources.files("rts.bus") / f"lua/{name}.lua").read_text() for name in ("common", file))
        return self._client.register_script("".join(sources) + "return dispatch()")

    @contextlib.contextmanager
    def redis(self) -> Iterator[Any]:
        """The client. Whatever it raises becomes one of RTS's errors."""
        server = f"Redis at {masked(self.url)}"
        try:
            yield self._client
        except redis.AuthenticationError:
            raise UnavailableError(f"{server} refused the password; check its URL") from None
        except (redis.ConnectionError, redis.TimeoutError) as error:
            cause = masked(str(error)).rstrip(".")
            fix = "add ?ssl_ca_certs=FILE to" if "CERTIFICATE" in cause else "start `rts up`, or check"
            raise UnavailableError(f"{server} does not answer ({cause}); {fix} its URL") from None
        except (redis.ReadOnlyError, MasterDownError):
            # After a failover the name leads to the new primary, but open connections stay on the old one.
            self._client.connection_pool.disconnect(inuse_connections=False)
            raise UnavailableError(
                f"{server} is a read-only replica; its URL must lead to the primary"
            ) from None
        except redis.RedisError as error:
            if isinstance(
                error, AskError | ClusterCrossSlotError | ClusterDownError
            ) or "cluster mode" in str(error):
                raise InputError(
                    f"{server} is a Redis Cluster, which RTS cannot use; use one with cluster mode off"
                ) from None
            raise UnavailableError(f"{server} refused a command: {error}") from None

    def run(
        self,
        function: str,
        *arguments: Argument,
        rows: Iterable[Iterable[Argument]] = (),
        keys: Sequence[Argument] = (),
    ) -> Any:
        """Run "file.function" of lua/ atomically. `rows` arrive flattened, as its last argument."""
        file, name = function.split(".")
        flat = [name, len(arguments), *arguments, *(value for row in rows for value in row)]
        with self.redis():
            return self._script(file)(keys=[*KEYS, *keys], args=flat)

    def close(self) -> None:
        self._client.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Totals(msgspec.Struct, frozen=True, kw_only=True):
    """Since this Redis was empty. `buried` counts dead letters made, and `redriven` batches sent again."""

    accepted: int = 0
    repeats: int = 0
    scored: int = 0
    buried: int = 0
    redriven: int = 0


class State(Totals, frozen=True, kw_only=True):
    """`namespace` is a random name that lasts as long as the data. `cursor` is the last entry leased.

    Results up to the position `trimmed` have left Redis.
    """

    format: int
    namespace: str
    version: str | None = None
    cursor: str = "0-0"
    trimmed: int = 0


class Bus(Connection):
    """The queue's Redis. Connects at once, so that one that will not do is refused before any work starts."""

    def __init__(self, settings: Settings | str | None = None, *, timeout: float = 30) -> None:
        if isinstance(settings, str):
            settings = Settings(redis_url=settings) if settings else None
        super().__init__((settings or Settings.from_env()).url("redis"), timeout)
        with self.redis() as client:
            info = client.info()
        self.durable = bool(info.get("aof_enabled", True))
        if (policy := info.get("maxmemory_policy", "noeviction")) != "noeviction":
            raise InputError(
                f"Redis at {masked(self.url)} evicts keys ({policy}), which would lose documents; "
                "set its maxmemory-policy to noeviction"
            )
        self.state()

    def state(self) -> State:
        stored = self.run("state.open", FORMAT, secrets.token_hex(8))
        state = msgspec.json.decode(stored, type=State, strict=False)
        if state.format > FORMAT:
            raise StoreError(
                f"Redis holds queue format {state.format}; this release reads {FORMAT}. Upgrade RTS"
            )
        return state

    def now(self) -> float:
        """Redis's clock, by which results are dated, in Unix time."""
        with self.redis() as client:
            seconds, microseconds = client.time()
        return float(seconds + microseconds / 1e6)

    def set_version(self, version: str) -> None:
        """New batches are scored with this version of the model and case base."""
        self.run("state.update", rows=[("version", version)])

    def configure(self, settings: Settings) -> None:
        """Store the limits that every client of this Redis must keep to, and upgrade an older format."""
        limits = {"budget": settings.redis_memory_mb * 2**20, "repeat_seconds": settings.repeat_seconds}
        self.run("state.update", rows=limits.items())
        self.run("state.upgrade")


def as_dict(flat: Sequence[bytes]) -> dict[str, bytes]:
    """A script's reply of alternating names and values."""
    return {name.decode(errors="replace"): value for name, value in zip(flat[::2], flat[1::2], strict=True)}
