"""The public corpora: downloaded from their origins, checked, parsed and cleaned."""

import string
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from rts.casebase.corpora.clean import clean_text
from rts.casebase.corpora.download import download_missing
from rts.casebase.corpora.manifest import Source, read_manifest
from rts.casebase.corpora.parse import rows
from rts.records import Review
from rts.settings import Settings
from rts.text.language import foreign_languages

__all__ = ["load"]

_NOT_WORDS = (string.punctuation + string.whitespace).encode()


def load(settings: Settings, manifest: str | Path | None = None) -> list[Review]:
    """Every usable review, in the manifest's order, after downloading what `settings.home` lacks.

    An id is the source's name and the row's number in it, so a change in cleaning moves no id.
    Raises UnavailableError, naming them all, if any source cannot be had.
    """
    sources, folder = fetch(settings, manifest)
    return _distinct(review for source in sources for review in _reviews(source, folder))


def fetch(settings: Settings, manifest: str | Path | None) -> tuple[tuple[Source, ...], Path]:
    """The manifest's sources, and the folder that now holds all their files."""
    listing = read_manifest(manifest)
    folder = settings.home / "corpora"
    download_missing(listing, folder, settings.corpus_url or listing.base_url)
    return listing.sources, folder


def _reviews(source: Source, folder: Path) -> Iterator[Review]:
    if source.kind == "targets":  # Only training reads these.
        return
    all_rows = list(rows(source, folder))
    texts = [clean_text(row.fields, source) if row.label else "" for row in all_rows]
    for number, (row, text, foreign) in enumerate(
        zip(all_rows, texts, foreign_languages(texts), strict=True), 1
    ):
        if row.label and not foreign:
            yield Review(
                id=f"{source.name}-{number}",
                text=text,
                label=row.label,
                rating=row.rating,
                domain=source.domain,
                kind=source.kind,
            )


def _distinct(reviews: Iterable[Review]) -> list[Review]:
    """One review for each text, whatever its case, spacing and punctuation, and none for an empty one."""
    copies: dict[bytes, list[Review]] = {}
    for review in reviews:
        if words := review.text.lower().replace("’", "").encode().translate(None, _NOT_WORDS):
            copies.setdefault(words, []).append(review)
    return [same[0] if len(same) == 1 else _typical(same) for same in copies.values()]


def _typical(copies: list[Review]) -> Review:
    """The first copy with the commonest label: one stray star must not make "love it" negative."""
    votes = Counter(review.label for review in copies)
    return max(copies, key=lambda review: votes[review.label])
