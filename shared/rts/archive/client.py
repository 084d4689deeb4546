"""The archive of a running stack, as the commands, the gateway and Python programs use it."""

import threading
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from rts.archive.documents import export
from rts.archive.forget import Removed, forget
from rts.archive.posts import Posts, Sort, list_posts
from rts.archive.rescore import Progress, rescore
from rts.archive.scope import Scope
from rts.archive.store import Archive
from rts.archive.views import Views, opposing
from rts.bus.connection import Bus
from rts.casebase.opensearch import OpenSearchCases, connect
from rts.casebase.version import Version
from rts.classifier import Classifier
from rts.errors import UnavailableError
from rts.indexing.casebase import CaseBase
from rts.records import Document
from rts.settings import Settings
from rts.watchlist import WatchList

_EVERYTHING = Scope()


class ArchiveClient:
    """With no `settings`, it uses the RTS_* variables, or else this home's `rts up`. Threads may share it."""

    def __init__(self, settings: Settings | None = None) -> None:
        self._settings = settings or Settings.from_env()
        self.archive = Archive(connect(self._settings.url("opensearch")))
        self.watch_list = WatchList(self._settings)
        self._version: Version | None = None
        self._loading = threading.Lock()

    @cached_property
    def bus(self) -> Bus:
        return Bus(self._settings, timeout=10)

    def search(self, query: str, scope: Scope = _EVERYTHING, limit: int = 5) -> Views:
        """The strongest views for and against a subject."""
        return opposing(self.archive, Classifier(version=self.version()), query, scope, limit)

    def posts(
        self, scope: Scope = _EVERYTHING, sort: Sort = "newest", limit: int = 20, after: str | None = None
    ) -> Posts:
        """One page of the documents in a scope."""
        return list_posts(self.archive, scope, sort, limit, after)

    def export(self, scope: Scope = _EVERYTHING) -> Iterator[Document]:
        """The documents, whole. Publishing them again replaces their entries."""
        return export(self.archive, scope)

    def rescore(
        self, scope: Scope = _EVERYTHING, on_progress: Callable[[Progress], object] = lambda _: None
    ) -> Progress:
        """Apply the current model, cases and watch list to what is stored."""
        for progress in rescore(self.archive, self.classifier(), scope.filters(unscored=True)):
            on_progress(progress)
        return progress

    def forget(self, *, id: str | int | Iterable[str | int] = (), url: str | Iterable[str] = ()) -> Removed:
        """Remove every document that has one of these ids or URLs, from everywhere that it is kept."""
        ids, urls = [id] if isinstance(id, str | int) else id, [url] if isinstance(url, str) else url
        return forget(self.archive, self.bus, ids, urls, has_cases="own" in self.version().manifest.parts)

    def classifier(self) -> Classifier:
        """It scores as the pipeline does."""
        return Classifier(version=self.version(), watched=self.watch_list.read())

    def version(self) -> Version:
        """The model and cases in service. This home's `rts up` serves the home's, or is about to."""
        cases = None if self._settings.redis_url else CaseBase(self._settings.home)
        if (wanted := cases.current_id() if cases else self.bus.state().version) is None:
            raise UnavailableError("no case base is loaded; run `rts up`, or `rts load`")
        with self._loading:
            if self._version is None or self._version.id != wanted:
                shared = OpenSearchCases(self.archive.client)
                self._version = cases.current() if cases else shared.load(wanted, self._settings.home)
            return self._version
