"""`rts.report`: a report on files, on results or on the archive, in one call."""

from collections.abc import Iterable, Sequence
from datetime import date
from typing import NoReturn

from msgspec.structs import replace

from rts.archive.scope import Scope
from rts.casebase.version import Version
from rts.classifier import Classifier
from rts.errors import InputError
from rts.readers import OnError, Paths, ReadOptions
from rts.records import Document, ProfileName, Result, accept
from rts.reports.analysis import Progress, analyse_archive, with_aspects
from rts.reports.build import build_report, check_choices, in_whole_days, targets_of
from rts.reports.files import results_of
from rts.reports.in_memory import MemorySource
from rts.reports.periods import before
from rts.reports.records import Days, Interval, Report
from rts.reports.source import Source
from rts.watchlist import for_scoring

MOST_ANALYSED = 20_000  # Of the archive's documents that lack aspects, in one run and for each period

_EVERYTHING = Scope()


def _raise(error: InputError) -> NoReturn:
    raise error


def report(
    paths: Paths | None = None,
    scope: Scope = _EVERYTHING,
    *,
    results: Iterable[Result] | None = None,
    about: str | Sequence[str] = (),
    interval: Interval | None = None,
    themes: int = 10,
    quotes: int = 3,
    profile: ProfileName = "rts",
    options: ReadOptions | None = None,
    on_error: OnError = _raise,
    progress: Progress | None = None,
) -> Report:
    """A report on the files in `paths`, on `results`, or with neither on the archive.

    Files are read as `rts.readers.read_documents` reads them, and judged for the scope's targets, the watched
    names and those that they are `about`.
    """
    about, targets = (about,) if isinstance(about, str) else tuple(about), targets_of(scope)
    check_choices(interval, themes, quotes, [*targets, *about])
    if paths is not None and results is not None:
        raise InputError("give either paths or results")
    if about and paths is None:
        raise InputError("`about` is for files; to choose a brand from stored results, name it as a target")
    if scope.words and (paths, results) != (None, None):
        raise InputError("only the archive can be filtered by words; publish the files, or drop that filter")

    source: Source
    if paths is not None:
        classifier = Classifier(profile, watched=for_scoring())
        given, version = accept(Document(text="", targets=tuple(targets), about=about)), classifier.version
        source = MemorySource(
            results_of(paths, given, classifier, options or ReadOptions(), on_error, progress)
        )
        scope = replace(scope, target=[*targets, *about]) if targets else scope
    elif results is not None:
        version = Classifier().version
        source = MemorySource(with_aspects(list(results), version))
    else:
        source, version = _analysed_archive(scope, bool(themes), progress)
    return build_report(source, scope, version, interval=interval, themes=themes, quotes=quotes)


def _analysed_archive(scope: Scope, needs_aspects: bool, progress: Progress | None) -> tuple[Source, Version]:
    # These are imported here so that a report on files does not pay for the servers' clients.
    from rts.archive.client import ArchiveClient
    from rts.reports.in_archive import ArchiveSource

    client, scopes = ArchiveClient(), [scope := in_whole_days(scope)]
    version = client.version()
    if scope.since:
        earlier = before(Days(scope.since, min(scope.until or date.max, max(date.today(), scope.since))))
        scopes.append(replace(scope, since=earlier.since, until=earlier.until))
    for each in scopes if needs_aspects else ():
        analyse_archive(client.archive, each, version, MOST_ANALYSED, progress)
    return ArchiveSource(client.archive), version
