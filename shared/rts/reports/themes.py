"""Themes: the aspects of the documents in a scope, grouped, counted and quoted."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, get_args

from rts.archive import entries
from rts.archive.entries import Stored
from rts.archive.scope import Scope
from rts.casebase.version import Version
from rts.reports import quotes
from rts.reports.grouping import Grouping, name_of
from rts.reports.records import Side, Theme
from rts.reports.source import Source

MOST_KEYS = 40  # The wordings of one theme. They must fit in a URL.
_DOCUMENTS_A_QUOTE = 6  # Read to choose it
_CHECKED_FOR_NAMES, _DOCUMENTS_A_NAME, _CAPITAL_SHARE = 6, 25, 0.6
_AFTER_A_WORD = re.compile(r"(?<=[a-z,] )")


class Group(NamedTuple):
    """One side of a theme, before its documents are counted."""

    name: str
    side: Side
    keys: list[str]
    is_general: bool

    def terms(self, scope: Scope) -> list[str]:
        targets = scope.target_keys or [""]
        return [entries.aspect_term(self.side, key, target) for key in self.keys for target in targets]


class Themes:
    """Wordings are grouped over the whole source, so a theme is the same for every brand and period."""

    def __init__(self, source: Source, version: Version) -> None:
        self.source, self._version = source, version

    @cached_property
    def _all_wordings(self) -> Counter[tuple[Side, str]]:
        return self._wordings(Scope())

    @cached_property
    def _grouping(self) -> Grouping:
        grouping = Grouping(self._version.model.vectors.of_texts)
        documents = _by_key(self._all_wordings)
        grouping.add(documents)
        # Reviews often praise or fault the brand by name, which nobody may have given.
        leaders = [key for key, _ in documents.most_common() if grouping.groups[key] == key]
        keys = [key for key in leaders if key not in grouping.subjects][:_CHECKED_FOR_NAMES]
        terms = [[entries.aspect_term(side, key) for side in get_args(Side)] for key in keys]
        samples = self.source.strongest(Scope(language="en"), "negative", terms, _DOCUMENTS_A_NAME)
        grouping.subjects.update(key for key, its in zip(keys, samples, strict=True) if _is_name(key, its))
        return grouping

    def groups(self, scope: Scope) -> list[Group]:
        """Roughly the commonest first."""
        wordings = self._all_wordings if scope == Scope() else self._wordings(scope)
        self._grouping.add(_by_key(wordings))
        members: defaultdict[tuple[Side, str], dict[str, int]] = defaultdict(dict)
        for (side, key), count in sorted(wordings.items(), key=lambda item: (-item[1], item[0])):
            members[side, self._grouping.groups[key]][key] = count
        return [
            Group(name_of(group), side, list(keys)[:MOST_KEYS], group in self._grouping.subjects)
            for (side, group), keys in sorted(members.items(), key=lambda item: -sum(item[1].values()))
        ]

    def count(self, scope: Scope, groups: Sequence[Group]) -> list[int]:
        return self.source.count(scope, [group.terms(scope) for group in groups])

    def top(self, scope: Scope, groups: Sequence[Group], side: Side, limit: int, quoted: int) -> list[Theme]:
        """Commonest first, each with up to `quoted` quotations."""
        # A document may use several of a group's wordings, so the exact order is known only after counting.
        likely = [group for group in groups if group.side == side and not group.is_general][: 2 * limit]
        counted = zip(self.count(scope, likely), likely, strict=True)
        best = [pair for pair in sorted(counted, key=lambda pair: (-pair[0], pair[1].name)) if pair[0]][
            :limit
        ]
        terms = [group.terms(scope) for _, group in best]
        documents = self.source.strongest(scope, side, terms, _DOCUMENTS_A_QUOTE * quoted) if quoted else None
        used: set[str] = set()
        themes = []
        for number, (count, group) in enumerate(best):
            found = (
                quotes.choose(documents[number], terms[number], quoted, used, scope.zone) if documents else []
            )
            texts, sources = [text for text, _ in found], [source for _, source in found]
            themes.append(
                Theme(theme=group.name, documents=count, quotes=texts, sources=sources, keys=group.keys)
            )
        return themes

    def _wordings(self, scope: Scope) -> Counter[tuple[Side, str]]:
        """Documents by side and wording, of the aspects that are said of the scope's targets."""
        targets = scope.target_keys or [""]
        found: Counter[tuple[Side, str]] = Counter()
        for term, count in self.source.terms(scope).items():
            label, key, target = term.split("|", 2)
            if key and target in targets and label in ("negative", "positive"):
                found["negative" if label == "negative" else "positive", key] += count
        return found


def _is_name(key: str, documents: Sequence[Stored]) -> bool:
    """Whether these English documents mostly give a wording a capital in the middle of a sentence."""
    written = [
        aspect.term
        for _, _, result in documents
        for aspect in result.aspects or ()
        if entries.aspect_key(aspect.term) == key and _AFTER_A_WORD.match(result.text, aspect.span[0])
    ]
    capitals = sum(term[:2].istitle() for term in written)
    return capitals >= max(_CAPITAL_SHARE * len(written), 3)


def _by_key(wordings: Counter[tuple[Side, str]]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for (_, key), count in wordings.items():
        counts[key] += count
    return counts


def themes_of(
    source: Source, scope: Scope, version: Version, label: Side = "negative", limit: int = 5, quotes: int = 2
) -> list[Theme]:
    """The commonest complaints, or with the label `positive` the commonest praise."""
    themes = Themes(source, version)
    return themes.top(scope, themes.groups(scope), label, limit, quotes)
