"""The connection to Redis, the names of its keys, and the Lua that every script shares."""

import contextlib
import re
import secrets
from collections.abc import Iterator
from typing import Any, Self
from urllib.parse import urlsplit

import redis

from rts.errors import InputError, StoreError, UnavailableError
from rts.settings import Settings, masked

FORMAT = 1

STATE = "rts:state"
INTAKE = "rts:intake"
SEEN = "rts:seen"
FLIGHTS = "rts:flights"
ALONE = "rts:alone"
RESULTS = "rts:results"
SIZES = "rts:sizes"
SUBSCRIPTIONS = "rts:subscriptions"
DEAD = "rts:dead"
ROSTER = "rts:roster"
KEYS = (STATE, INTAKE, SEEN, FLIGHTS, ALONE, RESULTS, SIZES, SUBSCRIPTIONS, DEAD, ROSTER)

# Shares of Redis's memory. The rest is for the repeat window, dead letters, crawlers' lists and buffers.
INTAKE_SHARE = 0.25
RESULTS_SHARE = 0.35
REFUSE_AT = 0.8

# Every script may run at the memory limit: if crawlers' lists have filled Redis, they are what drains it.
_PRELUDE = f"""#!lua flags=allow-oom
local STATE, INTAKE, SEEN, FLIGHTS, ALONE, RESULTS, SIZES, SUBSCRIPTIONS, DEAD, ROSTER = unpack(KEYS)
local call = redis.call
local function state(field) return tonumber(call('HGET', STATE, field)) or 0 end
local function add(field, n)
  if n ~= 0 then call('HINCRBY', STATE, field, string.format('%d', n)) end
end
local function now()
  local time = call('TIME')
  return time[1] * 1000 + math.floor(time[2] / 1000)
end
local function record(pairs)
  local fields = {{}}
  for i = 1, #pairs, 2 do fields[pairs[i]] = pairs[i + 1] end
  return fields
end
local function memory()
  local info = call('INFO', 'memory')
  local limit, used = tonumber(info:match('maxmemory:(%d+)')) or 0, tonumber(info:match('used_memory:(%d+)'))
  local budget = limit > 0 and limit or tonumber(call('HGET', STATE, 'budget')) or 2 ^ 30
  return {{
    used = used, budget = budget, tight = limit > 0 and used > limit * {REFUSE_AT},
    intake = math.floor(budget * {INTAKE_SHARE}), results = math.floor(budget * {RESULTS_SHARE}),
  }}
end
"""

_HELLO = """
if not call('HGET', STATE, 'format') then call('HSET', STATE, 'format', ARGV[1], 'namespace', ARGV[2]) end
return call('HMGET', STATE, 'format', 'namespace')
"""


def client_for(url: str, timeout: float = 30) -> Any:
    """A client that never retries by itself, since only the caller knows whether a command may run twice."""
    try:
        parts = urlsplit(url)
        if parts.scheme in ("redis", "rediss") and re.fullmatch(r"/?[0-9]*", parts.path + parts.fragment):
            client = redis.Redis.from_url(
                url,
                protocol=2,
                retry=None,
                socket_connect_timeout=5,
                socket_timeout=timeout,
                socket_keepalive=True,
            )
            client.connection_pool.make_connection()  # Checks the URL's options, and opens nothing.
            return client
    except (ValueError, TypeError, redis.RedisError):
        pass
    # A URL that cannot be parsed cannot be masked either, so it is not shown.
    raise InputError(
        "RTS_REDIS_URL and RTS_BROKER_URL must look like redis[s]://[USER]:PASSWORD@HOST:PORT/0, "
        "with special characters in the password percent-encoded"
    )


@contextlib.contextmanager
def outages(url: str) -> Iterator[None]:
    """Turn whatever Redis raises into UnavailableError."""
    try:
        yield
    except redis.AuthenticationError:
        raise UnavailableError(f"Redis at {masked(url)} refused the password; check its URL") from None
    except (redis.ConnectionError, redis.TimeoutError) as error:
        cause = masked(str(error)).rstrip(".")
        fix = (
            "add ?ssl_ca_certs=FILE to its URL"
            if "CERTIFICATE" in cause
            else "start `rts up`, or check its URL"
        )
        raise UnavailableError(f"Redis at {masked(url)} does not answer ({cause}); {fix}") from None
    except redis.RedisError as error:
        raise UnavailableError(f"Redis at {masked(url)} refused a command: {error}") from None


class Bus:
    """One namespace: the RTS keys in one Redis database. Safe to share between threads.

    Connects at once, so that a wrong URL or a Redis that would drop keys is refused before any work starts.
    """

    def __init__(self, settings: Settings | str | None = None, *, timeout: float = 30) -> None:
        if isinstance(settings, str):
            settings = Settings(redis_url=settings) if settings else None
        self.url = (settings or Settings.from_env()).url("redis")
        self._client = client_for(self.url, timeout)
        self._scripts: dict[str, Any] = {}
        with self.redis() as client:
            policy = client.info("memory").get("maxmemory_policy", "noeviction")
        if policy != "noeviction":
            raise InputError(
                f"Redis at {masked(self.url)} evicts keys ({policy}), which would lose documents; "
                "set its maxmemory-policy to noeviction"
            )
        self.namespace()

    def namespace(self) -> str:
        """A random name that this Redis keeps for as long as it keeps its data."""
        stored, name = self.run(_HELLO, FORMAT, secrets.token_hex(8))
        if int(stored) > FORMAT:
            raise StoreError(
                f"Redis holds queue format {int(stored)}; this release reads {FORMAT}. Upgrade RTS"
            )
        return str(name.decode())

    @contextlib.contextmanager
    def redis(self) -> Iterator[Any]:
        with outages(self.url):
            yield self._client

    def run(self, lua: str, *args: bytes | str | float, key: bytes | None = None) -> Any:
        """Run a script atomically. `key`, if given, follows the namespace's own in KEYS."""
        if lua not in self._scripts:
            self._scripts[lua] = self._client.register_script(_PRELUDE + lua)
        with self.redis():
            return self._scripts[lua](keys=[*KEYS, key] if key else KEYS, args=args)

    def get(self, field: str) -> str | None:
        with self.redis() as client:
            value = client.hget(STATE, field)
        return None if value is None else str(value.decode())

    def set(self, field: str, value: str | int) -> None:
        self.run("call('HSET', STATE, ARGV[1], ARGV[2])", field, value)

    def close(self) -> None:
        self._client.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
