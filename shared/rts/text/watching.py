"""Which names a document is judged for: its own targets, what it is about, and the watched names in it."""

from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from rts.names import folded_name, name_of, spellings_of
from rts.records import Document, Span, Watched
from rts.text.mentions import Matcher, matcher_for
from rts.text.sites import Sites


class Named(NamedTuple):
    """A document's `targets`, each with its `spans`. The list alone added the last `watched` of them.

    `about` holds the names of the targets that are declared. `any_watched` says whether the document mentions
    or is about any name on the list.
    """

    targets: tuple[str, ...]
    about: tuple[str, ...]
    spans: list[list[Span]]
    watched: int
    any_watched: bool


class _Compiled:
    def __init__(self, watched: tuple[Watched, ...]) -> None:
        self.matcher, self.sites = Matcher(watched), Sites(name.sites for name in watched)
        self.by_name = {folded_name(name.name): name for name in watched}
        by_alias = {folded_name(alias): name for name in watched for alias in name.aliases}
        self._by_spelling = by_alias | self.by_name

    def declared(self, target: str) -> str:
        """A document that is about a watched name's alias is about that name."""
        name = self._by_spelling.get(folded_name(target))
        return Watched(name.name, tuple(spellings_of(target)[1:])).target if name else target

    def with_rules(self, target: str) -> str | Watched:
        """A target that has a watched name also has that name's aliases, case and exclusions."""
        if (name := self.by_name.get(folded_name(target))) is None:
            return target
        return replace(name, aliases=tuple(dict.fromkeys((*name.aliases, *spellings_of(target)[1:]))))


_compile = lru_cache(maxsize=4)(_Compiled)
_latest: tuple[tuple[Watched, ...], _Compiled] = (), _Compiled(())


def _compiled(watched: tuple[Watched, ...]) -> _Compiled:
    """The last list is known by its identity, since hashing a long one costs more than searching a review."""
    global _latest
    if (latest := _latest)[0] is not watched:
        latest = _latest = watched, _compile(watched)
    return latest[1]


def names_in(document: Document, text: str, watched: tuple[Watched, ...]) -> Named:
    """`text` is what is scored: the main text, after the title."""
    compiled = _compiled(watched)
    declared = {folded_name(target): target for target in map(compiled.declared, document.about)}
    asked = set(map(folded_name, document.targets))
    own = [*document.targets, *(target for key, target in declared.items() if key not in asked)]
    rules = tuple(map(compiled.with_rules, own))
    own_spans = matcher_for(rules).find(text)

    listed, by_site = compiled.matcher.find(text), compiled.sites.about(document.url)
    known = asked.union(declared)
    added = [
        index for index in sorted(by_site.union(listed)) if folded_name(watched[index].name) not in known
    ]
    about = [*map(name_of, declared.values()), *(watched[index].name for index in sorted(by_site))]
    return Named(
        targets=(*own, *(watched[index].target for index in added)),
        about=tuple(dict.fromkeys(about)),
        spans=[own_spans.get(at, []) for at in range(len(own))] + [listed.get(at, []) for at in added],
        watched=len(added),
        any_watched=bool(listed or by_site)
        or any(key in compiled.by_name for key in (*declared, *(folded_name(own[at]) for at in own_spans))),
    )
