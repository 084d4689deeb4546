"""Finds the phrases that weigh most in each text. They explain its verdict, and are its query."""

from functools import cache

import numpy as np

from rts.arrays import Array, ends_of, firsts, offsets_by, ranges, sort_pairs, strongest
from rts.models.terms.model import Reading
from rts.tables import Terms
from rts.text.tokens import FACE, WORD, vocabulary
from rts.text.wordlist import WordList

PHRASES = 8  # For each text
# These three were chosen for how the phrases read.
_BINDING_WEIGHT = 0.3  # A pair or triple at least this strong is shown whole.
_NEGATOR_REACH = 4  # A strong word is shown with a negator that is at most this many tokens back.
_FAINTEST = 0.01  # A weaker phrase is not shown.
_STOPWORD, _CONJUNCTION = 1, 2
_STOPWORDS = "the a an i it this that is was are were be to of in on for with my we they you at as has have"


@cache
def _function_words() -> WordList:
    groups = [vocabulary(_STOPWORDS), vocabulary("and or")]
    return WordList(np.concatenate(groups), np.repeat([_STOPWORD, _CONJUNCTION], [len(g) for g in groups]))


def strongest_phrases(reading: Reading) -> Terms:
    """A phrase weighs what all the n-grams that end in it add to the logit, wherever it is repeated."""
    tokens, ngrams = reading.tokens, reading.features.ngrams
    strengths = np.abs(reading.features.weights.polarity)
    is_word, function_word = tokens.kinds == WORD, _function_words()(tokens.keys)

    continues = bound_to_previous(strengths, ngrams.negation) & is_word
    continues[1:] &= is_word[:-1] & (function_word[:-1] != _CONJUNCTION)
    continues[:1] = False
    starts = (~continues).nonzero()[0]
    lasts = ends_of(starts, len(is_word)) - 1
    lasts -= function_word[lasts] == _CONJUNCTION  # "flimsy and" is shown as "flimsy".
    weights = np.add.reduceat(reading.contributions, starts)
    keys = key_of_strongest(ngrams.keys[0], strengths[0], starts)

    # A phrase of function words alone would explain nothing.
    has_content = np.logical_or.reduceat((is_word & (function_word == 0)) | (tokens.kinds == FACE), starts)
    shown = (has_content & (np.abs(weights) >= _FAINTEST)).nonzero()[0]
    rows = ngrams.rows[starts]
    # Twice as many as are needed, since some will turn out to be repeats.
    shown = shown[strongest(rows[shown], np.abs(weights[shown]), 2 * PHRASES)]
    distinct, sums = merge_repeats(rows[shown], keys[shown], weights[shown])
    best = strongest(rows[shown[distinct]], np.abs(sums), PHRASES)
    shown = shown[distinct[best]]
    offsets = offsets_by(rows[shown], len(tokens.offsets) - 1)
    return Terms(offsets, keys[shown], tokens.starts[starts[shown]], tokens.ends[lasts[shown]], sums[best])


def bound_to_previous(strengths: Array, negation: Array) -> Array:
    """bool (tokens,): whether a strong n-gram or a negation ties each token to the one before it.

    `strengths` is float32 (3, tokens): the size of the weight of the word, pair and triple that end there.
    """
    strong_pair, strong_triple = (strengths[1:] >= _BINDING_WEIGHT) & (strengths[1:] >= strengths[0] / 2)
    bound: Array = strong_pair | strong_triple
    bound[:-1] |= strong_triple[1:]
    negated = ((negation > 0) & (negation <= _NEGATOR_REACH) & (strengths[0] >= _BINDING_WEIGHT)).nonzero()[0]
    distances = negation[negated]
    bound[ranges(negated - distances + 1, distances)] = True
    return bound


def key_of_strongest(keys: Array, strengths: Array, starts: Array) -> Array:
    """uint32 (phrases,): the key of the strongest word in each run of tokens from `starts`."""
    # The bits of a float32 that is not negative sort as the number does, so with the strength in its high
    # half and the key in its low half, the largest 64-bit word holds the answer.
    packed = strengths.view(np.int32).astype(np.int64) << 32 | keys
    return np.maximum.reduceat(packed, starts).astype(np.uint32)


def merge_repeats(rows: Array, keys: Array, weights: Array) -> tuple[Array, Array]:
    """The first phrase of each key in each text, and the weight of all that share it. `rows` is sorted."""
    sorted_keys, order = sort_pairs(keys, np.arange(len(keys)))
    starts = (firsts(sorted_keys) | firsts(rows[order])).nonzero()[0]
    return order[starts], np.add.reduceat(weights[order], starts)
