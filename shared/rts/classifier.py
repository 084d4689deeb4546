"""The five stages in one process, with no server."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, get_args

import msgspec

from rts import frames, watchlist
from rts.batch import Batch
from rts.casebase.version import Version
from rts.errors import InputError, UnknownVersionError
from rts.indexing.casebase import CaseBase
from rts.records import Document, ProfileName, Result, Watched, accept, completed
from rts.settings import Settings
from rts.stages import form_query, rank_domains, retrieve, score, tokenize

Input = str | Document | Mapping[str, Any]

_BATCH_DOCUMENTS, _BATCH_CHARACTERS = 1_024, 300_000


class Classifier:
    """Scores documents with the model, cases and watch list of `home`, as they are when it is made.

    `watched` replaces the home's list, which is also left out with a `version`. Threads may share one.
    """

    def __init__(
        self,
        profile: ProfileName = "rts",
        home: str | Path | None = None,
        version: Version | None = None,
        watched: Iterable[str | Watched] | None = None,
    ) -> None:
        if profile not in get_args(ProfileName):
            raise InputError(
                f"there is no profile {profile!r}; choose from {', '.join(get_args(ProfileName))}"
            )
        self.profile = profile
        self._home = Path(home).absolute() if home else Settings.from_env().home
        self.version = version or CaseBase(self._home).current()
        if watched is None:
            watched = () if version else watchlist.saved(self._home)
        self.watched = tuple(Watched.of(name) if isinstance(name, str) else name for name in _many(watched))

    def __reduce__(self) -> tuple[Any, ...]:
        """A process pool pickles the classifier for every task, so only where to find its version is sent."""
        return _reopen, (self.profile, self._home, self.version.id, msgspec.msgpack.encode(self.watched))

    def score(
        self,
        document: Input,
        targets: Sequence[str] = (),
        *,
        about: Sequence[str] = (),
        aspects: bool = False,
    ) -> Result:
        """The verdict on a text, a Document or a dict of its fields."""
        return next(self.score_many([document], targets, about=about, aspects=aspects))

    def score_many(
        self,
        documents: Iterable[Input],
        targets: Sequence[str] = (),
        *,
        about: Sequence[str] = (),
        aspects: bool = False,
    ) -> Iterator[Result]:
        """One result a document, in order, lazily and in constant memory.

        `targets`, `about` and `aspects` are added to every document's own. A bad document raises InputError,
        after the results of all those before it.
        """
        if isinstance(documents, str | Mapping):
            raise InputError("score_many takes an iterable of documents; use score for one")
        asked = Document(targets=_many(targets), about=_many(about), aspects=aspects)
        waiting: list[Document] = []
        size = 0
        try:
            for given in frames.inputs(documents):
                document = accept(given)
                if asked.targets or asked.about or aspects:
                    document = completed(document, asked)
                waiting.append(document)
                size += len(document.text or "") + len(document.html or "")
                if len(waiting) >= _BATCH_DOCUMENTS or size >= _BATCH_CHARACTERS:
                    batch, waiting, size = waiting, [], 0
                    yield from self._score_all(batch)
        except InputError:
            yield from self._score_all(waiting)
            raise
        yield from self._score_all(waiting)

    def score_frame(
        self,
        data: Any,
        targets: Sequence[str] = (),
        *,
        about: Sequence[str] = (),
        aspects: bool = False,
        text_field: str | Sequence[str] = (),
        fields: Mapping[str, str] | None = None,
    ) -> Any:
        """A flat frame of results, with the index of `data`: a pandas or Polars DataFrame or Series.

        Columns are known by name, as a file's are. `text_field` and `fields`, by role, name other ones.
        """
        documents = frames.documents(data, text_field, fields)
        return frames.frame_of(self.score_many(documents, targets, about=about, aspects=aspects), data)

    def _score_all(self, documents: list[Document]) -> list[Result]:
        profiles = [document.profile or self.profile for document in documents]
        results = {
            profile: iter(
                self._run(profile, [d for d, its in zip(documents, profiles, strict=True) if its == profile])
            )
            for profile in set(profiles)
        }
        return [next(results[profile]) for profile in profiles]

    def _run(self, profile: ProfileName, documents: list[Document]) -> list[Result]:
        batch = Batch(version=self.version.id, profile=profile, documents=documents)
        batch = tokenize(batch, self.version, self.watched)
        for stage in (rank_domains, form_query, retrieve):
            batch = stage(batch, self.version)
        return score(batch, self.version)


def _many(given: Iterable[Any]) -> tuple[Any, ...]:
    return (given,) if isinstance(given, str) else tuple(given)


@lru_cache(maxsize=4)
def _reopen(profile: ProfileName, home: Path, version_id: str, watched: bytes) -> Classifier:
    classifier = Classifier(profile, home, watched=msgspec.msgpack.decode(watched, type=list[Watched]))
    if classifier.version.id != version_id:
        raise UnknownVersionError(f"{home} no longer holds version {version_id}; make a new Classifier")
    return classifier
