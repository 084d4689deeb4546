"""Finds where a text mentions the names that a user asks about.

Names and text are folded alike, to drop case and accents, and cut into pieces: words, gaps and single marks.
An Aho-Corasick automaton over those pieces then finds every name in one pass, however many there are.
"""

import heapq
import re
import unicodedata
from collections import Counter, defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from rts.names import spellings_of
from rts.records import Span

# Only this many occurrences of a target are found. That bounds a result, even if all targets share an alias.
MAX_MENTIONS = 1_000

# Characters that Unicode does not decompose, and the zero-width space, which it does not count as a space
_PLAIN = str.maketrans(
    {"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ı": "i", "’": "'", "ʼ": "'", "\u200b": " "}
)
_ACCENTS = re.compile("[\u0300-\u036f]")
# Chinese has no spaces between words, so each ideograph is a piece of its own.
_WORD = re.compile(r"[^\W\u4e00-\u9fff]+")
_PIECE = re.compile(rf"({_WORD.pattern}|.)(?:(?<= ) +)?")  # A run of spaces is one piece.
_TAG = re.compile(r"[@#](?=[^\W\d])")  # The start of a handle or a hashtag

Pattern = tuple[str, ...]  # The pieces of one way to write a name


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


def mentions(text: str, targets: tuple[str, ...]) -> list[list[Span]]:
    """For each `Name|alias|alias`, where it stands as whole words, whatever the case and accents.

    A target's spans are in order and do not overlap. Targets that are found under the same spellings share
    one list, so a caller must not change it.
    """
    start, patterns_of_targets = _compile(targets)
    folded = _fold(text)
    found = _search(folded, start)
    if found and not text.isascii():
        found = _in_original(text, found)
    present = [frozenset(found.keys() & patterns) for patterns in patterns_of_targets]
    spans = {patterns: _merge(found[pattern] for pattern in patterns) for patterns in set(present)}
    return [spans[patterns] for patterns in present]


def _fold(text: str) -> str:
    return text.translate({ord(character): _fold_character(character) for character in set(text)})


@lru_cache(maxsize=4_096)
def _fold_character(character: str) -> str:
    """Nothing for an accent or an invisible character, several letters for a ligature, and otherwise one."""
    if character.isalpha() or character.isdecimal():  # Symbols stay, or "Acme™" would be "acmetm".
        character = unicodedata.normalize("NFKD", character).casefold()
    character = _ACCENTS.sub("", character).translate(_PLAIN)
    if character.isspace():
        return " "
    return "" if len(character) == 1 and unicodedata.category(character) == "Cf" else character


def _patterns(target: str) -> set[Pattern]:
    """The ways to write a target. "Acme Air" is also "@AcmeAir" and "#acme_air".

    A name that is a handle also counts without its sign. An alias does not: "@united" is not "united".
    """
    forms: set[str] = set()
    for number, spelling in enumerate(spellings_of(target)):
        folded = _fold(spelling).strip()
        bare = folded[1:] if _TAG.match(folded) else folded
        forms.add(bare if number == 0 else folded)
        words = _WORD.findall(bare.replace("'", ""))
        if bare != folded:
            forms.update(sign + bare for sign in "@#")
        elif words != [bare] and len("".join(words)) > 1 and (bare[0] + bare[-1]).isalnum():
            forms.update(sign + joint.join(words) for sign in "@#" for joint in ("", "_"))
    return {tuple(_PIECE.findall(form)) for form in forms if form}


@lru_cache(maxsize=8)
def _compile(targets: tuple[str, ...]) -> tuple[_State, list[set[int]]]:
    """The automaton's first state, and the numbers of each target's patterns."""
    numbers: dict[Pattern, int] = {}
    patterns_of_targets = [
        {numbers.setdefault(pattern, len(numbers)) for pattern in _patterns(target)} for target in targets
    ]
    start = _State()
    for pattern, number in numbers.items():
        state = start
        for piece in pattern:
            state = state.following.setdefault(piece, _State())
        state.complete = ((number, len(pattern)),)
    _link_fallbacks(start)
    return start, patterns_of_targets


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
    for piece in _PIECE.finditer(folded):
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
    """Whether no word touches the span, as one does ".NET" in "ASP.NET"."""
    return not (_WORD.match(folded, end, end + 1) or (start and _WORD.match(folded, start - 1, start)))


def _in_original(text: str, found: dict[int, list[Span]]) -> dict[int, list[Span]]:
    """Move spans from the folded text to the original. A span takes in the accents on its last letter."""
    sizes = text.translate({ord(character): len(_fold_character(character)) for character in set(text)})
    # int64 (characters,): where each character ends in the folded text
    ends = np.frombuffer(sizes.encode(), np.uint8).cumsum(dtype=np.int64)
    return {
        number: [(start, end) for start, end in ends.searchsorted(spans, "right").tolist() if start < end]
        for number, spans in found.items()
    }


def _merge(spans_of_patterns: Iterable[list[Span]]) -> list[Span]:
    """From left to right, the longest span that starts at each place and overlaps none before it."""
    merged: list[Span] = []
    for span in heapq.merge(*spans_of_patterns, key=lambda span: (span[0], -span[1])):
        if not merged or span[0] >= merged[-1][1]:
            merged.append(span)
            if len(merged) == MAX_MENTIONS:
                break
    return merged
