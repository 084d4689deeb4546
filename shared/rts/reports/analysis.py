"""Aspects for results that were scored without them."""

from collections.abc import Callable, Sequence

import msgspec
from msgspec.structs import replace

from rts.archive.scope import Scope
from rts.archive.store import Archive
from rts.casebase.version import Version
from rts.models.masking import hide_names
from rts.profiles.aspects import Reviewed, read_aspects
from rts.records import Result

# Called with the documents done so far, and with how many there are in all if that is known or estimated.
Progress = Callable[[int, int | None], None]


class Analysed(msgspec.Struct, frozen=True):
    documents: int
    left: int


def with_aspects(results: Sequence[Result], version: Version) -> list[Result]:
    """No verdict changes. A result that lacks its text stays as it is."""
    lacking = {
        number: Reviewed(result.text, _judged_text(result), result.targets, result.language)
        for number, result in enumerate(results)
        if result.aspects is None and result.text and result.score is not None
    }
    found = dict(zip(lacking, read_aspects(list(lacking.values()), version), strict=True))
    return [replace(each, aspects=found[at]) if at in found else each for at, each in enumerate(results)]


def _judged_text(result: Result) -> str:
    targets = result.targets
    return hide_names(result.text, [each.name for each in targets], [each.spans for each in targets])


def analyse_archive(
    archive: Archive, scope: Scope, version: Version, limit: int, progress: Progress | None = None
) -> Analysed:
    """Find and store the aspects of up to `limit` documents. They go by key, which is as good as by lot."""
    lacking = [*scope.filters(), {"term": {"analysed": False}}]
    total, done = archive.count(lacking), 0
    for batch in archive.stored(lacking) if total else ():
        batch = batch[: limit - done]
        results = with_aspects([stored.result for stored in batch], version)
        archive.put([stored._replace(result=result) for stored, result in zip(batch, results, strict=True)])
        done += len(batch)
        if progress:
            progress(done, min(total, limit))
        if done == limit:
            break
    if done:
        archive.refresh()
    return Analysed(done, max(total - done, 0))
