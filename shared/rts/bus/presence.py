"""Proof of life without a timer: a subscription that Redis drops the moment its process dies."""

import secrets
from typing import Any

import redis


class Presence:
    """While this is open, `PUBSUB NUMSUB name` is 1, however long its owner spends on other things."""

    def __init__(self, client: Any) -> None:
        self.name = f"rts:present:{secrets.token_hex(8)}"
        self._client = client
        self._pubsub: Any = None

    def ensure(self) -> bool:
        """Call before taking work. True if the connection had been lost, and is now restored."""
        lost = self._pubsub is not None
        if lost:
            try:
                if self._pubsub.subscribed and not self._pubsub.connection.can_read(0):
                    return False
            except redis.RedisError:
                pass
            self.close()
        self._pubsub = self._client.pubsub()
        try:
            self._pubsub.subscribe(self.name)
            self._pubsub.parse_response()
        except redis.RedisError:
            self.close()
            raise
        return lost

    def close(self) -> None:
        if self._pubsub is not None:
            self._pubsub.close()
