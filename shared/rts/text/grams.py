"""The rts profile's view of tokens: clauses, and n-grams marked as negated or only supposed."""

from functools import cache

import msgspec
import numpy as np

from rts.arrays import Array, ends_of, rows_of
from rts.text.tokens import FACE, PAUSE, STOP, Tokens, combine, keys_of, vocabulary
from rts.text.wordlist import WordList

NEGATORS = (
    "not no never nothing nobody none neither nor without hardly barely scarcely zero cannot "
    "don't doesn't didn't isn't wasn't aren't weren't won't wouldn't can't couldn't shouldn't "
    "hasn't haven't hadn't ain't"
)
_SUPPOSERS = "if would could should might wish hoping hoped expected expecting thought supposed unless"
_CONTRASTS = "but however although though yet except whereas"
_NEGATES, _SUPPOSES, _CONTRASTS_WITH = 1, 2, 3
_SCOPED = np.array([[_NEGATES], [_SUPPOSES]], np.int16)
_SCOPE = 8  # Tokens; punctuation or a contrast ends a scope sooner.
_QUESTION = keys_of([b"?"])[0]
NEGATED, SUPPOSED = np.uint32(0x5BD1E995), np.uint32(0x1B873593)


class Grams(msgspec.Struct, frozen=True):
    """One column a token, but for `openers`."""

    keys: Array  # Three rows: the word, pair and triple that end at the token
    rows: Array  # Its text
    openers: Array  # The first token of each clause
    negation: Array  # How far back its negator stands, or 0

    def clause_sizes(self) -> Array:
        sizes: Array = ends_of(self.openers, len(self.rows)) - self.openers
        return sizes


@cache
def _roles() -> WordList:
    groups = [vocabulary(words) for words in (NEGATORS, _SUPPOSERS, _CONTRASTS)]
    roles = np.repeat([_NEGATES, _SUPPOSES, _CONTRASTS_WITH], [len(group) for group in groups])
    return WordList(np.concatenate(groups), roles)


def shifted(values: Array, fill: int) -> Array:
    """Each element's predecessor."""
    before = np.empty_like(values)
    before[:1], before[1:] = fill, values[:-1]
    return before


def grams_of(tokens: Tokens) -> Grams:
    keys, kinds = tokens.keys, tokens.kinds
    roles = _roles()(keys)
    stop, contrast = kinds == STOP, roles == _CONTRASTS_WITH
    places = np.arange(1, len(keys) + 1, dtype=np.int32)
    last_break = np.maximum.accumulate(places * (stop | contrast | (kinds == PAUSE) | (kinds == FACE)))

    cues = np.maximum.accumulate(places * (roles == _SCOPED), axis=1)
    scoped = (cues > last_break) & (cues < places) & (cues >= places - _SCOPE)
    marked = keys ^ scoped[0] * NEGATED
    # A sentence starts afresh, unless it answers a question. No n-gram reaches into another paragraph.
    opens = shifted(stop, True)
    follows = shifted(~stop | ((keys == _QUESTION) > tokens.breaks), False)
    before = shifted(marked, 0) * follows
    grams = np.empty((3, len(keys)), np.uint32)
    grams[0] = marked ^ scoped[1] * SUPPOSED
    grams[1] = combine(before + np.uint32(1), marked)
    grams[2] = combine(shifted(grams[1], 0), marked) * follows  # Zero stands for no n-gram.
    opens[:-1] |= contrast[:-1] > stop[1:]
    return Grams(grams, rows_of(tokens.offsets), opens.nonzero()[0], (places - cues[0]) * scoped[0])
