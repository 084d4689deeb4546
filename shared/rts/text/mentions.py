"""Finds where a text mentions names: a document's targets, or those on the watch list.

An Aho-Corasick automaton over the text's pieces finds every name in one pass, however many there are.
"""

import heapq
import re
import unicodedata
from bisect import bisect_right
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from rts.records import Span, Watched
from rts.text.spellings import PIECE, WORD, Form, excluded_forms_of, fold, fold_character, forms_of

# Only this many occurrences of a target are found. That bounds a result, even if all targets share an alias.
MAX_MENTIONS = 1_000

# A place inside a run of katakana, and what belongs to the syllable before it: small katakana, the long
# vowel's mark, and the last consonant of a Korean syllable
_INSIDE_KATAKANA = re.compile("(?:(?<=[ァ-ヺー])|(?<=[ァ-ヺ][\u3099\u309a]))[ァ-ヺ]")
_SYLLABLE_GOES_ON = re.compile("(?<=[ァ-ヺ\u3099\u309a])[ァィゥェォャュョー]|[\u11a8-\u11ff]")


@dataclass(slots=True, eq=False)
class _State:
    """A state of the automaton: the start of one or more patterns has just been read."""

    following: dict[str, "_State"] = field(default_factory=dict)
    fallback: "_State | None" = None  # The state of the longest shorter run of pieces that ends here
    complete: tuple[tuple[int, int], ...] = ()  # The number and length of each pattern that ends here

    def after(self, piece: str) -> "_State":
        state = self
        while piece not in state.following and state.fallback:
            state = state.fallback
        return state.following.get(piece, state)


class Matcher:
    """Finds names as whole words, whatever their accents."""

    def __init__(self, names: Sequence[Watched]) -> None:
        self._start = _State()
        # For each pattern, the names that it is a form of, and the names that it is an exclusion of
        self._forms: defaultdict[int, list[tuple[int, Form]]] = defaultdict(list)
        self._exclusions: defaultdict[int, list[int]] = defaultdict(list)
        self._patterns: dict[tuple[str, ...], int] = {}
        for index, name in enumerate(names):
            for form in forms_of(name):
                self._forms[self._add(form.pieces)].append((index, form))
            for form in excluded_forms_of(name):
                self._exclusions[self._add(form.pieces)].append(index)
        _link_fallbacks(self._start)

    def _add(self, pieces: tuple[str, ...]) -> int:
        number, state = self._patterns.setdefault(pieces, len(self._patterns)), self._start
        for piece in pieces:
            state = state.following.setdefault(piece, _State())
        state.complete = ((number, len(pieces)),)
        return number

    def find(self, text: str) -> dict[int, list[Span]]:
        """The spans of each name that occurs, by its index. They are in order and do not overlap.

        Names that are found under the same spellings share one list, so a caller must not change it.
        """
        if not self._patterns or not (found := _search(fold(text), self._start)):
            return {}
        forms: defaultdict[int, set[tuple[int, Form]]] = defaultdict(set)
        exclusions: defaultdict[int, set[int]] = defaultdict(set)
        for pattern in found:
            for index, form in self._forms.get(pattern, ()):
                forms[index].add((pattern, form))
            for index in self._exclusions.get(pattern, ()):
                exclusions[index].add(pattern)
        keys = {index: (frozenset(forms[index]), frozenset(exclusions[index])) for index in sorted(forms)}
        occurrences = _Occurrences(text, found)
        spans = {key: occurrences.mentions(*key) for key in set(keys.values())}
        return {index: spans[key] for index, key in keys.items() if spans[key]}


class _Occurrences:
    """Where patterns were `found` in the folded text, and which of those places are mentions in `text`."""

    def __init__(self, text: str, found: dict[int, list[Span]]) -> None:
        self._text, self._found = text, found
        self._ends = None  # int64 (characters,): where each character ends in the folded text
        if not text.isascii():
            sizes = text.translate({ord(each): len(fold_character(each)) for each in set(text)})
            self._ends = np.frombuffer(sizes.encode(), np.uint8).cumsum(dtype=np.int64)

    def mentions(self, forms: Iterable[tuple[int, Form]], exclusions: Iterable[int]) -> list[Span]:
        excluded = [self._spans(pattern) for pattern in exclusions]
        return _merge(
            [
                span
                for span in self._spans(pattern, form.clitic)
                if _has_capitals(self._text, span, form.cased)
                and not any(_is_inside(span, phrases) for phrases in excluded)
            ]
            for pattern, form in forms
        )

    def _spans(self, pattern: int, clitic: int = 0) -> list[Span]:
        """In the original text. A span takes in the accents on its last letter."""
        spans = [(start + clitic, end) for start, end in self._found[pattern]]
        if self._ends is None:
            return spans
        return [
            (start, end) for start, end in self._ends.searchsorted(spans, "right").tolist() if start < end
        ]


def mentions(text: str, targets: tuple[str, ...]) -> list[list[Span]]:
    """For each `Name|alias|alias`, where it stands, whatever the case."""
    found = matcher_for(targets).find(text)
    return [found.get(index, []) for index in range(len(targets))]


@lru_cache(maxsize=64)
def matcher_for(names: tuple[str | Watched, ...]) -> Matcher:
    return Matcher(
        [Watched.of(name, case_sensitive=False) if isinstance(name, str) else name for name in names]
    )


def _link_fallbacks(start: _State) -> None:
    """Breadth first, since a state's fallback is nearer the start than the state is."""
    waiting = deque([start])
    while waiting:
        parent = waiting.popleft()
        for piece, state in parent.following.items():
            state.fallback = parent.fallback.after(piece) if parent.fallback else start
            state.complete += state.fallback.complete
            waiting.append(state)


def _search(folded: str, start: _State) -> dict[int, list[Span]]:
    """The spans in the folded text of each pattern that occurs, by its number."""
    found: defaultdict[int, list[Span]] = defaultdict(list)
    visits: Counter[_State] = Counter()
    piece_starts: list[int] = []  # Since the automaton last left its first state
    state = start
    for piece in PIECE.finditer(folded):
        if state is start:
            if piece[1] not in start.following:
                continue
            piece_starts.clear()
        piece_starts.append(piece.start())
        state = state.after(piece[1])
        if state.complete and visits[state] < MAX_MENTIONS:
            visits[state] += 1
            for number, length in state.complete:
                span = piece_starts[-length], piece.end()
                if len(found[number]) < MAX_MENTIONS and _stands_alone(folded, *span):
                    found[number].append(span)
    return {number: spans for number, spans in found.items() if spans}


def _stands_alone(folded: str, start: int, end: int) -> bool:
    """Whether the span is no part of a longer word, as ".NET" is of "ASP.NET", and ends a syllable."""
    if start and not folded[start].isalnum() and WORD.match(folded, start - 1, start):
        return False
    following = folded[end : end + 1]
    if WORD.match(following) and unicodedata.category(folded[end - 1])[0] not in "LNM":
        return False
    # The variation selectors, from U+FE00, are marks too, but change no letter.
    if following and following < "\ufe00" and unicodedata.category(following)[0] == "M":
        return False
    return not (_INSIDE_KATAKANA.match(folded, start) or _SYLLABLE_GOES_ON.match(folded, end))


def _has_capitals(text: str, span: Span, cased: str) -> bool:
    """More capitals will do, as in a headline. Handles and hashtags need none."""
    start, end = span
    if not cased or not {"@", "#"}.isdisjoint(text[max(start - 1, 0) : start + 1]):
        return True
    letters = zip(filter(str.isalpha, cased), filter(str.isalpha, text[start:end]), strict=False)
    return all(written.isupper() for wanted, written in letters if wanted.isupper())


def _is_inside(span: Span, phrases: list[Span]) -> bool:
    before = bisect_right(phrases, span[0], key=lambda phrase: phrase[0])
    return before > 0 and span[1] <= phrases[before - 1][1]


def _merge(spans_of_patterns: Iterable[list[Span]]) -> list[Span]:
    """From left to right, the longest span that starts at each place and overlaps none before it."""
    merged: list[Span] = []
    for span in heapq.merge(*spans_of_patterns, key=lambda span: (span[0], -span[1])):
        if not merged or span[0] >= merged[-1][1]:
            merged.append(span)
            if len(merged) == MAX_MENTIONS:
                break
    return merged
