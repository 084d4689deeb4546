"""Liveness without a timer: a pub/sub subscription, which Redis drops the moment its process dies."""

import contextlib
import math
import secrets
from typing import Any

import redis

from rts.bus.connection import Connection
from rts.errors import UnavailableError

# A full Redis refuses subscriptions. Until it takes one, a key that expires is used instead.
FALLBACK_SECONDS = 20


class Presence:
    """While this is open, `is_present(name)` holds in Lua, however long its owner spends on other things."""

    def __init__(self, connection: Connection) -> None:
        self.name = f"rts:present:{secrets.token_hex(8)}"
        self._connection = connection
        self._pubsub: Any = None

    def ensure(self, seconds: float = FALLBACK_SECONDS) -> bool:
        """Call before taking work that may last `seconds`. True if the subscription had been lost."""
        with self._connection.redis() as client:
            if was_subscribed := self._pubsub is not None:
                if client.pubsub_numsub(self.name)[0][1]:
                    return False
                self._pubsub.close()
            self._pubsub = client.pubsub()
            try:
                self._pubsub.subscribe(self.name)
                self._pubsub.parse_response()
            except redis.OutOfMemoryError:
                self._pubsub = self._pubsub.close()
                self._connection.run("state.mark_present", math.ceil(seconds), keys=[self.name])
            else:
                client.delete(self.name)
        return was_subscribed

    def close(self) -> None:
        with contextlib.suppress(UnavailableError), self._connection.redis() as client:
            if self._pubsub is None:
                client.delete(self.name)
            else:
                self._pubsub.close()
