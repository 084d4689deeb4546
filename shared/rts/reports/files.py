"""Results for the files of a report: documents are scored, and saved results are taken as they are."""

from collections.abc import Iterator
from itertools import islice

from msgspec.structs import replace

from rts.archive.documents import document_of
from rts.classifier import Classifier
from rts.errors import InputError
from rts.names import folded_name
from rts.readers import OnError, Paths, ReadOptions
from rts.readers.files import files
from rts.readers.options import note
from rts.readers.position import Position
from rts.readers.results import holds_results, saved_results
from rts.readers.sources import existing, position_in
from rts.records import Document, Result, completed
from rts.reports.analysis import Progress, with_aspects
from rts.reports.columns import dated_rows, with_brand
from rts.text.watching import names_in

_BATCH = 128


def results_of(
    paths: Paths,
    given: Document,
    classifier: Classifier,
    options: ReadOptions,
    on_error: OnError,
    progress: Progress | None,
) -> Iterator[Result]:
    """`given` is what every document is completed with."""
    names = existing(paths)
    position = position_in(names, options.output)
    items, done = _completed(_read(names, options, on_error, position), given, classifier, on_error), 0
    while batch := list(islice(items, _BATCH)):
        yield from with_aspects([item for item in batch if isinstance(item, Result)], classifier.version)
        yield from classifier.score_many(item for item in batch if isinstance(item, Document))
        done += len(batch)
        if progress:
            progress(done, position.expected_rows())


def _read(
    names: list[str], options: ReadOptions, on_error: OnError, position: Position
) -> Iterator[Document | Result]:
    for file in files(names, options, on_error, position):
        yield from saved_results(file) if holds_results(file) else file.documents(dated_rows(file))


def _completed(
    items: Iterator[Document | Result], given: Document, classifier: Classifier, on_error: OnError
) -> Iterator[Document | Result]:
    for item in items:
        if isinstance(item, Result) and not _needs_scoring(item, given):
            yield item
            continue
        document = document_of(item) if isinstance(item, Result) else item
        try:
            document = completed(document if given.about else with_brand(document), given)
        except InputError as error:
            on_error(InputError(f"document {item.id}: {error}"))
        else:
            yield replace(document, aspects=_may_count(document, given, classifier))


def _needs_scoring(result: Result, given: Document) -> bool:
    """Whether a saved result can, and must, be judged for a name that it was not judged for."""
    judged = {folded_name(target.name): target for target in result.targets}
    declared = all(key in judged and judged[key].about for key in map(folded_name, given.about))
    if declared and judged.keys() >= set(map(folded_name, given.targets)):
        return False
    if not (result.text or declared):
        raise InputError("the results were saved without their text, so give --about to `rts score` instead")
    if not result.text:
        note("results that were saved without their text count only for the names that they list")
    return bool(result.text)


def _may_count(document: Document, given: Document, classifier: Classifier) -> bool:
    """A report on some targets needs no aspects from the many posts of a crawl that name none of them."""
    if not given.targets or document.about or document.html:
        return True
    return any(names_in(given, f"{document.title or ''}\n{document.text}", classifier.watched).spans)
