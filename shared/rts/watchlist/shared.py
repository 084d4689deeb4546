"""One list, whether or not a stack is running.

Redis holds the list whenever there is a stack. The home keeps a copy, for scoring with no server. A change
that is made with no stack waits in that copy, and is sent by whichever process of the home reaches one next.
"""

import logging
from collections.abc import Callable
from typing import TYPE_CHECKING, Self

from msgspec.structs import replace

from rts.errors import RtsError, UnavailableError
from rts.records import Watched
from rts.settings import Settings, masked
from rts.watchlist import edits, file
from rts.watchlist.edits import Given, Names

if TYPE_CHECKING:
    from rts.bus.connection import Bus
    from rts.bus.watched import StoredList

TIMEOUT_SECONDS = 10

_log = logging.getLogger("rts.watchlist")


class WatchList:
    """Once a change has returned, every document that is then published is judged with it.

    `server` is as for Publisher. If that is this home's `rts up`, it need not be running. Any other Redis
    must answer, or a call raises UnavailableError. Threads may share one.
    """

    def __init__(self, server: Settings | str | None = None) -> None:
        settings = server if isinstance(server, Settings) else Settings.from_env()
        self._settings = (
            replace(settings, redis_url=server) if server and isinstance(server, str) else settings
        )
        self._home = settings.home
        self._connection: tuple[Bus, StoredList] | None = None

    def add(self, *names: Given, replace: bool = False) -> list[Watched]:
        """Watch each `Name|alias` or Watched, and return their entries as they now stand.

        A name that is already watched gains the new aliases, exclusions and sites, unless it is replaced.
        """
        new = tuple(map(edits.checked, names))
        now = edits.keyed(self._change(lambda old: edits.added(old, new, replace=replace)))
        return [now[key] for key in edits.keyed(new)]

    def remove(self, *names: str) -> None:
        """All of them, or with an InputError none."""
        self._change(lambda old: edits.removed(old, names))

    def read(self) -> Names:
        """In the order of their names."""
        copy = file.read(self._home)
        if (stack := self._stack()) is None or stack.last.names == copy.names == copy.synced:
            return copy.names
        return self._change(lambda names: names)

    @property
    def server(self) -> str | None:
        """The Redis that the last call reached, without its password. None if it reached no stack."""
        return masked(connection[0].url) if (connection := self._connection) else None

    def close(self) -> None:
        if self._connection:
            self._connection[0].close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _change(self, edit: Callable[[Names], Names]) -> Names:
        stack = self._stack()
        with file.locked(self._home):
            copy = file.read(self._home)
            if stack is None:
                changed = replace(copy, names=edit(copy.names))
            else:
                names = self._send(stack, copy, edit)
                changed = file.Copy(names=names, synced=names)
            if changed != copy:
                file.write(self._home, changed)
        return changed.names

    def _send(self, stack: "StoredList", copy: file.Copy, edit: Callable[[Names], Names]) -> Names:
        while True:
            stored = stack.read()
            # A Redis that is new, or was emptied, starts with this home's list.
            joined = edits.joined(stored.names, copy.synced if stored.id else (), copy.names)
            names = edit(joined)
            if names == stored.names or stack.replace(stored, names):
                if joined != stored.names:
                    _log.warning("The watch list at %s now has the changes from %s", self.server, self._home)
                return names

    def _stack(self) -> "StoredList | None":
        """None if the only stack is this home's `rts up`, and that is stopped or has never run."""
        if (url := self._settings.located().redis_url) is None:
            return None
        from rts.bus.connection import Bus
        from rts.bus.watched import StoredList

        try:
            if (connection := self._connection) is None:
                bus = Bus(url, timeout=TIMEOUT_SECONDS)
                connection = self._connection = bus, StoredList(bus)
            connection[1].read()
        except UnavailableError:
            self._connection = None
            if url != replace(self._settings, redis_url=None).located().redis_url:
                raise
            return None
        return connection[1]


def for_scoring() -> Names:
    """The list for a command that must work with no server. Only RTS_REDIS_URL makes it ask one.

    There is no need to ask this home's `rts up`, whose dispatcher keeps the copy current.
    """
    settings = Settings.from_env()
    if settings.redis_url:
        try:
            with WatchList(settings) as watch_list:
                return watch_list.read()
        except RtsError as error:
            _log.warning("Using this home's copy of the watch list: %s", error)
    return file.saved(settings.home)
