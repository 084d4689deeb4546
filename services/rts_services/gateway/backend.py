"""What the routes share: the two servers, and a classifier on the version that the workers use."""

from collections.abc import Callable
from typing import Annotated

from fastapi import Depends, Request

from rts.archive.client import ArchiveClient
from rts.bus.connection import Bus
from rts.classifier import Classifier
from rts.settings import Settings


class Backend:
    def __init__(self, settings: Settings, stopping: Callable[[], bool]) -> None:
        self.settings, self.stopping = settings, stopping
        self.bus = Bus(settings, timeout=10)
        self.streams = 0
        self.client = ArchiveClient(settings)
        self.archive, self.watch_list = self.client.archive, self.client.watch_list

    def classifier(self) -> Classifier:
        """With no watch list. The client's classifier has it."""
        return Classifier(version=self.client.version())


async def _backend(request: Request) -> Backend:
    backend: Backend = request.app.state.backend
    return backend


TheBackend = Annotated[Backend, Depends(_backend)]
