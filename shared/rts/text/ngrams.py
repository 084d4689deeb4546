"""The term model's view of tokens: clauses, and n-grams that are marked when negated or only supposed."""

from functools import cache

import msgspec
import numpy as np

from rts.arrays import Array, ends_of, rows_of, shifted
from rts.tables import Tokens
from rts.text.tokens import FACE, PAUSE, STOP, combine, keys_of, vocabulary
from rts.text.wordlist import WordList

NEGATORS = (
    "not no never nothing nobody none neither nor without hardly barely scarcely zero cannot "
    "don't doesn't didn't isn't wasn't aren't weren't won't wouldn't can't couldn't shouldn't "
    "hasn't haven't hadn't ain't"
)
_SUPPOSERS = "if would could should might wish hoping hoped expected expecting thought supposed unless"
_CONTRASTS = "but however although though yet except whereas"
_NEGATES, _SUPPOSES, _CONTRASTS_WITH = 1, 2, 3
_SCOPE = 8  # Tokens that a negator or supposer reaches. Punctuation or a contrast ends its scope sooner.
_QUESTION = keys_of([b"?"])[0]
# Arbitrary bit patterns. XOR with one of them gives a word's marked form a key of its own.
NEGATED, SUPPOSED = np.uint32(0x5BD1E995), np.uint32(0x1B873593)


class Ngrams(msgspec.Struct, frozen=True):
    keys: Array  # uint32 (3, tokens): the word, pair and triple that end at each token; 0 where there is none
    rows: Array  # int64 (tokens,): each token's text
    negation: Array  # int32 (tokens,): how far back the token's negator stands, or 0
    clause_starts: Array  # int64 (clauses,): the first token of each clause

    def clause_sizes(self) -> Array:
        sizes: Array = ends_of(self.clause_starts, len(self.rows)) - self.clause_starts
        return sizes


@cache
def _roles() -> WordList:
    groups = [vocabulary(words) for words in (NEGATORS, _SUPPOSERS, _CONTRASTS)]
    roles = np.repeat([_NEGATES, _SUPPOSES, _CONTRASTS_WITH], [len(group) for group in groups])
    return WordList(np.concatenate(groups), roles)


def ngrams_of(tokens: Tokens) -> Ngrams:
    roles = _roles()(tokens.keys)
    stop, contrast = tokens.kinds == STOP, roles == _CONTRASTS_WITH
    ends_scope = stop | contrast | (tokens.kinds == PAUSE) | (tokens.kinds == FACE)
    negation, supposition = scope_distances(np.array([roles == _NEGATES, roles == _SUPPOSES]), ends_scope)

    marked = tokens.keys ^ (negation > 0) * NEGATED
    # A sentence starts afresh, unless it answers a question in the same paragraph.
    continues = shifted(~stop | ((tokens.keys == _QUESTION) & ~tokens.breaks), False)
    keys = np.empty((3, len(marked)), np.uint32)
    keys[0] = marked ^ (supposition > 0) * SUPPOSED
    keys[1] = combine(shifted(marked, 0) * continues + np.uint32(1), marked)
    keys[2] = combine(shifted(keys[1], 0), marked) * continues

    starts_clause = shifted(stop, True)
    starts_clause[:-1] |= contrast[:-1] & ~stop[1:]
    return Ngrams(keys, rows_of(tokens.offsets), negation, starts_clause.nonzero()[0])


def scope_distances(cues: Array, ends_scope: Array) -> Array:
    """How far back stands the cue that has each token in its scope, or 0.

    `cues` is bool (kinds of cue, tokens), `ends_scope` is bool (tokens,), and the result is shaped as `cues`.
    """
    places = np.arange(1, len(ends_scope) + 1, dtype=np.int32)
    last_end = np.maximum.accumulate(places * ends_scope)
    last_cue = np.maximum.accumulate(places * cues, axis=1)
    distances: Array = (places - last_cue) * ((last_cue > last_end) & (last_cue >= places - _SCOPE))
    return distances
