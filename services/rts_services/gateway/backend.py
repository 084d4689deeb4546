"""What the routes share: the queue, the archive and the watch list."""

from collections.abc import Callable
from typing import Annotated

from fastapi import Depends, Request

from rts.archive.client import ArchiveClient
from rts.bus.connection import Bus
from rts.settings import Settings


class Backend:
    def __init__(self, settings: Settings, stopping: Callable[[], bool]) -> None:
        self.settings, self.stopping = settings, stopping
        self.bus = Bus(settings, timeout=10)
        self.streams = 0
        self.client = ArchiveClient(settings)
        self.archive, self.watch_list = self.client.archive, self.client.watch_list


async def _backend(request: Request) -> Backend:
    backend: Backend = request.app.state.backend
    return backend


TheBackend = Annotated[Backend, Depends(_backend)]
