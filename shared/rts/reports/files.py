"""Results for the files of a report: documents are scored, and saved results are taken as they are."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import msgspec
from msgspec.structs import replace

from rts.archive.documents import document_of
from rts.classifier import Classifier
from rts.errors import InputError
from rts.names import folded_name
from rts.readers import OnError, Paths, ReadOptions
from rts.readers.decoding import lines, text_blocks
from rts.readers.files import File, files
from rts.readers.sources import existing
from rts.records import Document, Result, completed
from rts.reports.analysis import Progress, with_aspects
from rts.text.watching import names_in

_BATCH = 128
_SAVED = re.compile(rb'\{"id": ?.{1,2000}?, ?"label": ?"\w+", ?"score":.{1,500}?"topic":')
_decode = msgspec.json.Decoder(Result).decode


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
    can_reread = all(name != "-" and (Path(name).is_file() or Path(name).is_dir()) for name in names)
    total = sum(1 for _ in _read(names, options, lambda _: None)) if progress and can_reread else None
    items, done = _completed(_read(names, options, on_error), given, classifier, on_error), 0
    while batch := list(islice(items, _BATCH)):
        yield from with_aspects([item for item in batch if isinstance(item, Result)], classifier.version)
        yield from classifier.score_many(item for item in batch if isinstance(item, Document))
        done += len(batch)
        if progress:
            progress(done, total)


def _read(names: list[str], options: ReadOptions, on_error: OnError) -> Iterator[Document | Result]:
    for file in files(names, options, on_error):
        yield from _saved(file) if _holds_results(file) else file.documents()


def _holds_results(file: File) -> bool:
    try:
        return bool(_SAVED.match(file.source.head()))
    except Exception:  # Reading its documents fails in the same way, and says why.
        return False


def _saved(file: File) -> Iterator[Result]:
    for number, line in lines(text_blocks(file.source, "utf-8")):
        try:
            if isinstance(line, InputError):
                raise line
            if line.strip():
                yield _checked(_decode(line))
        except (InputError, msgspec.DecodeError, RecursionError) as error:
            file.report(number, InputError(f"not a result as `rts score` writes them: {error}"))


def _checked(result: Result) -> Result:
    if result.topic.count(".") != 2:
        raise InputError("its topic is not channel.label.domain")
    return result


def _completed(
    items: Iterator[Document | Result], given: Document, classifier: Classifier, on_error: OnError
) -> Iterator[Document | Result]:
    for item in items:
        try:
            if isinstance(item, Result) and not _needs_scoring(item, given):
                yield item
            else:
                document = completed(document_of(item) if isinstance(item, Result) else item, given)
                yield replace(document, aspects=_may_count(document, given, classifier))
        except InputError as error:
            on_error(InputError(f"document {item.id}: {error}"))


def _needs_scoring(result: Result, given: Document) -> bool:
    """Whether a saved result was not judged for some name that it is now to be judged for."""
    judged = {folded_name(target.name): target for target in result.targets}
    declared = all(key in judged and judged[key].about for key in map(folded_name, given.about))
    if not (declared or result.text):
        raise InputError("it was saved without its text; give --about to `rts score`, or add --with-text")
    return bool(result.text) and not (declared and judged.keys() >= set(map(folded_name, given.targets)))


def _may_count(document: Document, given: Document, classifier: Classifier) -> bool:
    """A report on some targets needs no aspects from the many posts of a crawl that name none of them."""
    if not given.targets or document.about or document.html:
        return True
    return any(names_in(given, f"{document.title or ''}\n{document.text}", classifier.watched).spans)
