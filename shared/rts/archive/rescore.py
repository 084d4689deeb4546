"""Scoring stored documents again, in place. Nothing goes through the queue, so no subscriber hears of it."""

from collections.abc import Iterator, Sequence

import msgspec

from rts.archive import entries
from rts.archive.documents import document_of
from rts.archive.entries import Stored
from rts.archive.matching import Query
from rts.archive.store import Archive
from rts.classifier import Classifier
from rts.names import folded_name
from rts.records import Result
from rts.text.watching import names_in


class Progress(msgspec.Struct, frozen=True):
    """Of `total` documents, `checked` were looked at so far, and `rescored` of those were out of date.

    `changed` counts those that got another label, toward a target or as a whole, or gained or lost a target.
    """

    total: int
    checked: int = 0
    rescored: int = 0
    changed: int = 0


def rescore(archive: Archive, classifier: Classifier, filters: Sequence[Query]) -> Iterator[Progress]:
    """Yields at the start and after each batch is stored. It may be stopped anywhere, and run again."""
    archive.catch_up()
    yield (done := Progress(archive.count(filters)))
    for batch in archive.stored(filters):
        old = [stored for stored in batch if not _is_current(stored.result, classifier)]
        results = list(classifier.score_many(document_of(stored.result) for stored in old))
        archive.put(
            [Stored(key, scored, result) for (key, scored, _), result in zip(old, results, strict=True)]
        )
        changed = sum(
            _labels(stored.result) != _labels(new) for stored, new in zip(old, results, strict=True)
        )
        checked = done.checked + len(batch)
        yield (
            done := Progress(
                max(done.total, checked), checked, done.rescored + len(old), done.changed + changed
            )
        )
    archive.refresh()


def rescore_copies(archive: Archive, classifier: Classifier, result: Result) -> Progress:
    """Rescore the entries that have this result's text, as after a correction. Searches then see them."""
    *_, done = rescore(archive, classifier, [{"term": {"digest": entries.digest(result.text)}}])
    return done


def _is_current(result: Result, classifier: Classifier) -> bool:
    """Whether it has this model and these cases, and the names that the watch list would find now."""
    if result.model != classifier.version.id:
        return False
    named = names_in(document_of(result), result.text, classifier.watched)
    about = set(map(folded_name, named.about))
    keys = map(folded_name, named.targets)
    wanted = {key: (spans, key in about) for key, spans in zip(keys, named.spans, strict=True)}
    stored = {folded_name(target.name): (target.spans, target.about) for target in result.targets}
    lacks_aspects = named.any_watched and result.aspects is None and not result.reason
    return wanted == stored and not lacks_aspects


def _labels(result: Result) -> tuple[str, dict[str, str]]:
    return result.label, {key: target.label for key, target in entries.counted_targets(result).items()}
