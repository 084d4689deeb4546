"""Naive Bayes over word presence, with the domains as classes (section 3.2 of the paper)."""

from typing import NamedTuple

import numpy as np

from rts.arrays import Array, firsts, locate, sort_pairs
from rts.models.words import WordCounts, add_one, presence
from rts.tables import Tokens

# A domain is smoothed toward all domains, as if it had this many more words. Add-one smoothing would keep a
# domain of 200 reviews from ever winning.
_BACKGROUND_WORDS = 20_000
_FULL_DOMAIN = 100  # Reviews. All domains are equally likely, except that a smaller one must earn its place.


class DomainModel(NamedTuple):
    keys: Array  # uint32 (words,), sorted
    log_likelihoods: Array  # (words, domains)
    log_priors: Array  # (domains,)
    length_exponent: float  # A text's evidence is divided by half its number of words, to this power.

    def rank(self, tokens: Tokens) -> Array:
        """float64 (texts, domains): log probabilities. Unknown words are passed over."""
        keys, rows = presence(tokens)
        found, words = locate(self.keys, keys)
        rows, words = sort_pairs(rows[found], words)
        count = len(tokens.offsets) - 1
        logs = np.zeros((count, len(self.log_priors)))
        starts = firsts(rows).nonzero()[0]
        logs[rows[starts]] = np.add.reduceat(self.log_likelihoods.take(words, axis=0), starts)
        logs /= ((np.maximum(np.bincount(rows, minlength=count), 1) / 2) ** self.length_exponent)[:, None]
        return log_softmax(logs + self.log_priors)


def log_softmax(logs: Array) -> Array:
    logs = logs - logs.max(1, keepdims=True)
    normalised: Array = logs - np.log(np.exp(logs).sum(1, keepdims=True))
    return normalised


def textbook(words: WordCounts) -> DomainModel:
    """The paper's: add-one smoothing, and each domain as likely as its share of the reviews."""
    counts, reviews = words.by_domain()
    reviews = np.maximum(reviews, 1e-30)
    return DomainModel(words.keys, add_one(counts), np.log(reviews / reviews.sum()), length_exponent=0)


def smoothed(words: WordCounts) -> DomainModel:
    """Words are not independent, so without the length exponent every text would be certain of one domain."""
    counts, reviews = words.by_domain()
    sizes = np.ones(len(counts), np.float32) @ counts
    background = (counts @ np.ones_like(sizes) / sizes.sum())[:, None]
    logs = np.log((counts / background + _BACKGROUND_WORDS) / (sizes + _BACKGROUND_WORDS))
    return DomainModel(
        words.keys, logs, np.log(np.minimum(reviews / _FULL_DOMAIN, 1)) / 2, length_exponent=0.5
    )
