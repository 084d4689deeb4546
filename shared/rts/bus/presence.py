"""Proof of life without a timer: a subscription that Redis drops the moment its process dies."""

import contextlib
import secrets
from typing import Any

import redis

# A full Redis refuses new subscriptions. Until it takes one, a key that expires stands in.
STAND_IN_SECONDS = 20
_STAND_IN = f"#!lua flags=allow-oom\nredis.call('SET', KEYS[1], 1, 'EX', {STAND_IN_SECONDS})"

IS_PRESENT = """
local function is_present(name)
  return redis.call('PUBSUB', 'NUMSUB', name)[2] > 0 or redis.call('EXISTS', name) == 1
end
"""


class Presence:
    """While this is open, `is_present(name)` holds in Lua, however long its owner spends on other things."""

    def __init__(self, client: Any) -> None:
        self.name = f"rts:present:{secrets.token_hex(8)}"
        self._client = client
        self._pubsub: Any = None
        self._standing_in = False

    def ensure(self) -> bool:
        """Call before taking work. True if the connection had been lost."""
        lost = self._pubsub is not None
        if lost:
            with contextlib.suppress(redis.RedisError):
                if self._pubsub.subscribed and not self._pubsub.connection.can_read(0):
                    return False
            self._pubsub.close()
        pubsub = self._client.pubsub()
        try:
            pubsub.subscribe(self.name)
            pubsub.parse_response()
        except redis.OutOfMemoryError:
            pubsub.close()
            self._client.eval(_STAND_IN, 1, self.name)
            self._pubsub, self._standing_in = None, True
        except redis.RedisError:
            pubsub.close()
            raise
        else:
            self._pubsub = pubsub
            self._stand_down()
        return lost

    def close(self) -> None:
        if self._pubsub is not None:
            self._pubsub.close()
        with contextlib.suppress(redis.RedisError):
            self._stand_down()

    def _stand_down(self) -> None:
        if self._standing_in:
            self._client.delete(self.name)
            self._standing_in = False
