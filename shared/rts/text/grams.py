"""The rts profile's view of tokens: clauses, and n-grams marked as negated or only supposed."""

from functools import cache

import msgspec
import numpy as np

from rts.arrays import Array, locate, rows_of
from rts.text.tokens import FACE, PAUSE, STOP, Tokens, combine, vocabulary

NEGATORS = (
    "not no never nothing nobody none neither nor without hardly barely scarcely zero cannot "
    "don't doesn't didn't isn't wasn't aren't weren't won't wouldn't can't couldn't shouldn't "
    "hasn't haven't hadn't ain't"
)
_SUPPOSERS = "if would could should might wish hoping hoped expected expecting thought supposed unless"
_CONTRASTS = "but however although though yet except whereas"
_NEGATES, _SUPPOSES, _CONTRASTS_WITH = 1, 2, 3
_SCOPE = 8  # Tokens; punctuation or a contrast ends a scope sooner.
NEGATED, SUPPOSED = np.uint32(0x5BD1E995), np.uint32(0x1B873593)


class Grams(msgspec.Struct, frozen=True):
    """One column a token."""

    keys: Array  # Three rows: the word, pair and triple that end at the token
    rows: Array  # Its text
    clauses: Array  # Its clause, numbered through the batch
    openers: Array  # The first token of each clause
    negation: Array  # How far back its negator stands, or 0


@cache
def _cues() -> tuple[Array, Array]:
    groups = [vocabulary(words) for words in (NEGATORS, _SUPPOSERS, _CONTRASTS)]
    keys = np.concatenate(groups)
    roles = np.repeat([_NEGATES, _SUPPOSES, _CONTRASTS_WITH], [len(group) for group in groups])
    return np.sort(keys), roles[keys.argsort()].astype(np.uint8)


def shifted(values: Array, fill: int) -> Array:
    """Each element's predecessor."""
    before = np.empty_like(values)
    before[:1], before[1:] = fill, values[:-1]
    return before


def grams_of(tokens: Tokens) -> Grams:
    keys, kinds = tokens.keys, tokens.kinds
    cue_keys, cue_roles = _cues()
    found, cues = locate(cue_keys, keys)
    roles = np.zeros(len(keys), np.uint8)
    roles[found] = cue_roles[cues]
    stop, contrast = kinds == STOP, roles == _CONTRASTS_WITH
    places = np.arange(1, len(keys) + 1, dtype=np.int32)
    last_break = np.maximum.accumulate(places * (stop | contrast | (kinds == PAUSE) | (kinds == FACE)))

    def distance(role: int) -> Array:
        last = np.maximum.accumulate(places * (roles == role))
        back = places - last
        within: Array = back * ((last > last_break) & (back <= _SCOPE))
        return within

    negation = distance(_NEGATES)
    marked = keys ^ (negation > 0) * NEGATED
    # A sentence starts afresh, so no n-gram reaches into another sentence or text.
    opens = shifted(stop, True)
    before = shifted(marked, 0) * ~opens
    grams = np.empty((3, len(keys)), np.uint32)
    grams[0] = marked ^ (distance(_SUPPOSES) > 0) * SUPPOSED
    grams[1] = combine(before + np.uint32(1), marked)
    grams[2] = combine(shifted(grams[1], 0), marked) * ~opens  # Zero stands for no n-gram.
    opens |= contrast & ~np.append(stop[1:], True)
    return Grams(grams, rows_of(tokens.offsets), opens.cumsum() - 1, opens.nonzero()[0], negation)
