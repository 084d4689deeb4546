"""The five stages in one process, with no server."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, get_args

from msgspec.structs import replace

from rts import frames
from rts.batch import Batch
from rts.casebase.version import Version
from rts.errors import InputError, UnknownVersionError
from rts.indexing.casebase import CaseBase
from rts.records import Document, ProfileName, Result, accept, merged_targets
from rts.settings import Settings
from rts.stages import form_query, rank_domains, retrieve, score, tokenize

Input = str | Document | Mapping[str, Any]

_BATCH_DOCUMENTS, _BATCH_CHARACTERS = 1_024, 300_000


class Classifier:
    """Scores documents with the model and cases that are installed when it is made. Threads may share one."""

    def __init__(
        self, profile: ProfileName = "rts", home: str | Path | None = None, version: Version | None = None
    ) -> None:
        if profile not in get_args(ProfileName):
            raise InputError(
                f"there is no profile {profile!r}; choose from {', '.join(get_args(ProfileName))}"
            )
        self.profile = profile
        self._home = Path(home).absolute() if home else Settings.from_env().home
        self.version = version or CaseBase(self._home).current()

    def __reduce__(self) -> tuple[Any, ...]:
        """A process pool pickles the classifier for every task, so only where to find its version is sent."""
        return _reopen, (self.profile, self._home, self.version.id)

    def score(self, document: Input, targets: Sequence[str] = ()) -> Result:
        """The verdict on a text, a Document or a dict of its fields."""
        return next(self.score_many([document], targets))

    def score_many(self, documents: Iterable[Input], targets: Sequence[str] = ()) -> Iterator[Result]:
        """One result a document, in order, lazily and in constant memory.

        `targets` are asked about in every document. A bad document raises InputError, after the results of
        all those before it.
        """
        if isinstance(documents, str | Mapping):
            raise InputError("score_many takes an iterable of documents; use score for one")
        names = (targets,) if isinstance(targets, str) else tuple(targets)
        waiting: list[Document] = []
        size = 0
        try:
            for given in frames.inputs(documents):
                document = accept(given)
                if names:
                    document = accept(replace(document, targets=merged_targets(document, names)))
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
        text_field: str | Sequence[str] = (),
        fields: Mapping[str, str] | None = None,
    ) -> Any:
        """A flat frame of results, with the index of `data`: a pandas or Polars DataFrame or Series.

        Columns are known by name, as a file's are. `text_field` and `fields`, by role, name other ones.
        """
        return frames.frame_of(self.score_many(frames.documents(data, text_field, fields), targets), data)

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
        for stage in (tokenize, rank_domains, form_query, retrieve):
            batch = stage(batch, self.version)
        return score(batch, self.version)


@lru_cache(maxsize=4)
def _reopen(profile: ProfileName, home: Path, version_id: str) -> Classifier:
    classifier = Classifier(profile, home)
    if classifier.version.id != version_id:
        raise UnknownVersionError(f"{home} no longer holds version {version_id}; make a new Classifier")
    return classifier
