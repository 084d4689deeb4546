"""The document that a stored result was made from, for exporting it or scoring it again."""

from collections.abc import Iterator

from msgspec.structs import replace

from rts.archive.scope import Scope
from rts.archive.store import Archive
from rts.names import SEPARATOR
from rts.records import MAX_TARGET_CHARACTERS, Document, Result, Target


def document_of(result: Result) -> Document:
    """It has the targets that its publisher gave, and none that the watch list added."""
    given = [target for target in result.targets if not target.watched]
    return Document(
        text=without_title(result),
        id=result.id,
        title=result.title,
        url=result.url,
        published=result.published,
        channel=result.topic.partition(".")[0],
        profile=result.profile,
        targets=tuple(_with_aliases(target, result.text) for target in given if not target.about),
        about=tuple(_with_aliases(target, result.text) for target in given if target.about),
        aspects=result.aspects is not None,
        meta=result.meta,
    )


def without_title(result: Result) -> str:
    """Scoring puts the title before a text that does not start with it."""
    body = result.text.removeprefix(f"{result.title}\n\n") if result.title else result.text
    return body if body and not body.lstrip().startswith((result.title or "").strip()) else result.text


def _with_aliases(target: Target, text: str) -> str:
    """A result keeps only the name. The aliases that matter are those that the text uses."""
    spellings = (" ".join(text[start:end].split()) for start, end in target.spans)
    named = target.name
    for alias in dict.fromkeys(each for each in spellings if each.casefold() != target.name.casefold()):
        if len(named) + len(alias) < MAX_TARGET_CHARACTERS:
            named += SEPARATOR + alias
    return named


def export(archive: Archive, scope: Scope) -> Iterator[Document]:
    """Publishing one of these replaces the entry that it came from, which its `archive_key` names."""
    archive.catch_up()
    for batch in archive.stored(scope.filters(unscored=True)):
        for key, _, result in batch:
            yield replace(document_of(result), archive_key=key)
