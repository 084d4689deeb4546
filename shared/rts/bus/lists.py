"""Crawlers' own Redis lists: finding them, and moving what they hold to the intake."""

from rts.bus.connection import BACKFILL_PREFIX, KEYS, STAGE_PREFIX, Bus
from rts.settings import Settings

# Kombu keeps a queue's messages of each priority step in a list of their own.
_PRIORITIES = (b"", b"\x06\x163", b"\x06\x166", b"\x06\x169")
_SCAN_STEP = 2_000


def _names(setting: str) -> list[str]:
    return [name for part in setting.split(",") if (name := part.strip()) not in ("", "none")]


def _is_ours(key: bytes) -> bool:
    name = key.decode(errors="replace")
    return name in KEYS or name.startswith((STAGE_PREFIX, BACKFILL_PREFIX))


class Lists:
    """The lists that match RTS_LISTS, and the queues named in RTS_KOMBU_QUEUES."""

    def __init__(self, bus: Bus, settings: Settings) -> None:
        self._bus = bus
        self._cursors = dict.fromkeys(_names(settings.lists), 0)
        self._kombu = [name.encode() + step for name in _names(settings.kombu_queues) for step in _PRIORITIES]
        self._found: list[bytes] = []
        self.waiting = 0

    def pull(self) -> None:
        """Move a round of items from each list. A large database is searched a step at a call."""
        with self._bus.redis() as client:
            for pattern, cursor in self._cursors.items():
                self._cursors[pattern], keys = client.scan(cursor, pattern, _SCAN_STEP, "list")
                self._found += keys
            keys = [key for key in dict.fromkeys(self._found + self._kombu) if not _is_ours(key)]
            pipeline = client.pipeline(transaction=False)
            for key in keys:
                pipeline.llen(key)
            lengths = zip(keys, pipeline.execute(raise_on_error=False), strict=True)
        filled = {key: length for key, length in lengths if isinstance(length, int) and length}
        self._found = list(filled)
        self.waiting = sum(filled.values())
        for key in filled:
            moved = sum(self._bus.run("intake.pull", "kombu" if key in self._kombu else "item", keys=[key]))
            if not moved:
                break
            self.waiting = max(0, self.waiting - moved)
            self._found.append(self._found.pop(0))  # When room is short, lists take turns.
