"""What the routes share: the two servers, and a classifier on the version that the workers use."""

import threading
from collections.abc import Callable
from typing import Annotated

from fastapi import Depends, Request

from rts.archive.store import Archive
from rts.bus.connection import Bus
from rts.casebase.opensearch import OpenSearchCases, connect
from rts.classifier import Classifier
from rts.errors import UnavailableError
from rts.settings import Settings
from rts.watchlist import WatchList


class Backend:
    def __init__(self, settings: Settings, stopping: Callable[[], bool]) -> None:
        self.settings, self.stopping = settings, stopping
        self.bus = Bus(settings, timeout=10)
        self.watch_list = WatchList(settings)
        self.streams = 0
        client = connect(settings.url("opensearch"))
        self.archive = Archive(client)
        self._cases = OpenSearchCases(client)
        self._classifier: Classifier | None = None
        self._loading = threading.Lock()

    def classifier(self) -> Classifier:
        if (version := self.bus.state().version) is None:
            raise UnavailableError("no case base is loaded; run `rts up`, or `rts load`")
        with self._loading:
            if self._classifier is None or self._classifier.version.id != version:
                self._classifier = Classifier(version=self._cases.load(version, self.settings.home))
            return self._classifier


async def _backend(request: Request) -> Backend:
    backend: Backend = request.app.state.backend
    return backend


TheBackend = Annotated[Backend, Depends(_backend)]
