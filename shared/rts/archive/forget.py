"""Removing documents from every place that keeps them.

The archive's own entries go last. They are what tells the other steps the text, so a run that is interrupted
can be run again.
"""

import itertools
import time
from collections.abc import Callable, Iterable

import msgspec

from rts import forgetting
from rts.archive import entries, forgotten
from rts.archive.documents import without_title
from rts.archive.matching import Query
from rts.archive.store import Archive
from rts.bus import case_changes, leases
from rts.bus.connection import Bus
from rts.errors import InputError, UnavailableError
from rts.records import Case, Document, Result

MAX_NAMED = 1_000
WAIT_SECONDS = 60

_TERMS_AT_ONCE = 50_000  # OpenSearch takes 65,536 in a query.


class Removed(msgspec.Struct, frozen=True, kw_only=True):
    """How many were removed from each place. `excerpts` counts quotations in other results."""

    archived: int
    waiting: int
    results: int
    dead_letters: int
    cases: int
    excerpts: int


class _Selection:
    """The documents to forget, by id or URL, and once their `texts` are known, the cases that quote them."""

    def __init__(self, ids: Iterable[str | int], urls: Iterable[str]) -> None:
        self.ids, self.urls = set(map(str, ids)), set(urls)
        if not 0 < len(self.ids) + len(self.urls) <= MAX_NAMED or not all(
            map(str.strip, self.ids | self.urls)
        ):
            raise InputError(f"name 1 to {MAX_NAMED:,} documents to forget, each by its id or its URL")
        self._url_keys = set(map(entries.url_key, self.urls))
        self.texts: set[str] = set()
        self.quoted: set[str] = set()

    def matches(self, id: str | int | None, url: str | None) -> bool:
        return (id is not None and str(id) in self.ids) or bool(
            url and entries.url_key(url) in self._url_keys
        )

    def query(self) -> Query:
        by_id = {"terms": {"id_key": list(map(entries.keyword, self.ids))}}
        return {"bool": {"should": [by_id, {"terms": {"url_key": list(self._url_keys)}}]}}

    def learn(self, found: Document | Result) -> None:
        texts = (found.text, without_title(found)) if isinstance(found, Result) else (found.text,)
        self.texts.update(" ".join(text.split()) for text in texts if text and not text.isspace())

    def quotes(self, case: Case) -> bool:
        """A few words that the text happens to contain are not a quotation. Notes the cases that are."""
        words = entries.quotation(case)
        is_part = len(words) >= entries.QUOTE_START and any(words in text for text in self.texts)
        if is_quote := bool(words) and (is_part or words in self.texts or case.id in self.ids):
            self.quoted.add(case.id)
        return is_quote

    def quote_queries(self) -> Iterable[Query]:
        """An excerpt may start anywhere in its text."""
        yield {"terms": {"cases": list(map(entries.keyword, self.ids))}}
        size = entries.QUOTE_START
        starts = (text[at : at + size] for text in self.texts for at in range(max(len(text) - size, 0) + 1))
        while some := list(itertools.islice(starts, _TERMS_AT_ONCE)):
            yield {"terms": {"quotes": some}}


def forget(
    archive: Archive, bus: Bus, ids: Iterable[str | int], urls: Iterable[str], has_cases: bool
) -> Removed:
    """`has_cases` says whether the version in service has cases of the user's."""
    chosen = _Selection(ids, urls)
    archive.catch_up()
    archived = (stored.result for batch in archive.stored([chosen.query()]) for stored in batch)
    for found in itertools.chain(archived, forgetting.find(bus, chosen.matches)):
        chosen.learn(found)

    cases = _remove_cases(bus, chosen) if has_cases or case_changes.oldest(bus) else 0
    queued = forgetting.forget(bus, chosen.matches, chosen.quotes)
    # From here on, the archive refuses whatever an archiver or a rescore had already read.
    hashes = [*map(forgotten.id_hash, chosen.ids), *map(forgotten.url_hash, chosen.urls)]
    archive.forgotten.record([*hashes, *map(forgotten.case_hash, chosen.quoted)], bus.now())
    archive.refresh()
    excerpts = _blank_excerpts(archive, chosen, bus.now())

    keys = [hit["_id"] for hits in archive.scan([chosen.query()], ["key"]) for hit in hits]
    archive.delete(keys)
    archive.refresh()
    archive.forgotten.record(hashes, bus.now())  # The disk is compacted a while after the last such record.
    return Removed(
        archived=len(keys),
        waiting=queued.waiting,
        results=queued.results,
        dead_letters=queued.dead_letters,
        cases=cases,
        excerpts=max(excerpts, queued.excerpts),  # Most results are in both places.
    )


def _remove_cases(bus: Bus, chosen: _Selection) -> int:
    """Returns once no batch is left that could still quote them."""
    change = case_changes.Change(remove_ids=list(chosen.ids), remove_texts=list(chosen.texts))
    if not (outcome := case_changes.submit(bus, change, WAIT_SECONDS)):
        raise UnavailableError(
            "nothing answers for your cases; run `rts up` or `rts worker casebase`, and forget again"
        )
    _wait_until(lambda: all(lease.version == bus.state().version for lease in leases.active(bus)))
    return outcome.removed


def _wait_until(is_done: Callable[[], bool]) -> None:
    deadline = time.monotonic() + WAIT_SECONDS
    while not is_done():
        if time.monotonic() > deadline:
            raise UnavailableError("batches still hold the old cases; see `rts status`, and forget again")
        time.sleep(0.1)


def _blank_excerpts(archive: Archive, chosen: _Selection, now: float) -> int:
    """Returns how many other entries quoted the documents."""
    count = 0
    for query in chosen.quote_queries():
        for batch in archive.stored([query, {"bool": {"must_not": chosen.query()}}]):
            quoting = [stored for stored in batch if list(filter(chosen.quotes, stored.result.cases))]
            archive.forgotten.record(map(forgotten.case_hash, chosen.quoted), now)
            archive.put(quoting)
            count += len(quoting)
        archive.refresh()
    return count
