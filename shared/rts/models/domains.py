"""Which domain a text is in: naive Bayes over word presence (section 3.2 of the paper), and its subject."""

from typing import NamedTuple

import numpy as np

from rts.arrays import Array, distinct_pairs, firsts, rows_of
from rts.models.vectors import LENGTH, WordVectors
from rts.models.words import WordCounts, add_one
from rts.tables import Tokens
from rts.text.keyindex import KeyIndex

# A domain is smoothed toward all domains, as if it had this many more words. Add-one smoothing would keep a
# domain of 200 reviews from ever winning.
_BACKGROUND_WORDS = 2_000
_FULL_DOMAIN = 100  # Reviews. All domains are equally likely, except that a smaller one must earn its place.
OTHER = "other"  # The domain of a text that is near none of the known ones
# Chosen on left-out domains: what the cosine to a domain's centroid counts for, and the least score of OTHER
_SUBJECT_WEIGHT, _OTHER_SCORE = 10.0, 3.8
_CENTROID_WORDS = 8_000  # The commonest words of all the domains. The others would only cost time.


class DomainModel(NamedTuple):
    names: list[str]
    words: KeyIndex
    log_likelihoods: Array  # (words, domains)
    log_priors: Array  # (domains,)
    length_exponent: float  # A text's evidence is divided by half its number of words, to this power.

    def rank(self, tokens: Tokens) -> Array:
        """float64 (texts, domains): log probabilities."""
        return log_softmax(self.scores(tokens))

    def scores(self, tokens: Tokens) -> Array:
        """The same before they are normalised. Unknown words are passed over."""
        found, words = self.words.locate(tokens.keys)
        rows, words = distinct_pairs(rows_of(tokens.offsets).take(found), words)
        count = len(tokens.offsets) - 1
        logs = np.zeros((count, len(self.log_priors)))
        starts = firsts(rows).nonzero()[0]
        logs[rows[starts]] = np.add.reduceat(self.log_likelihoods.take(words, axis=0), starts)
        logs /= ((np.maximum(np.bincount(rows, minlength=count), 1) / 2) ** self.length_exponent)[:, None]
        scores: Array = logs + self.log_priors
        return scores


class OpenDomainModel(NamedTuple):
    """The learned profiles' ranker. OTHER has words of its own, and also wins where no domain scores well."""

    words: DomainModel
    centroids: Array  # float32 (dimensions, domains), of whole numbers
    floors: Array  # (domains,): the least that each scores

    def rank(self, tokens: Tokens, vectors: Array) -> Array:
        """float64 (texts, domains): log probabilities."""
        # Row by row, since one large product would wake BLAS's threads, which then spin on the other cores.
        products = (vectors.astype(np.float32)[:, None] @ self.centroids)[:, 0].astype(np.float64)
        scores = self.words.scores(tokens) + _SUBJECT_WEIGHT / LENGTH**2 * products
        return log_softmax(np.maximum(scores, self.floors))


def log_softmax(logs: Array) -> Array:
    logs = logs - logs.max(1, keepdims=True)
    normalised: Array = logs - np.log(np.exp(logs).sum(1, keepdims=True))
    return normalised


def textbook(words: WordCounts) -> DomainModel:
    """The paper's: add-one smoothing, and each domain as likely as its share of the reviews."""
    counts, reviews = words.by_domain()
    reviews = np.maximum(reviews, 1e-30)
    return DomainModel(
        words.domains,
        KeyIndex(words.keys),
        add_one(counts),
        np.log(reviews / reviews.sum()),
        length_exponent=0,
    )


def smoothed(words: WordCounts, vectors: WordVectors) -> OpenDomainModel:
    """Words are not independent, so without the length exponent every text would be certain of one domain."""
    counts, reviews = words.by_domain()
    sizes = np.ones(len(counts), np.float32) @ counts
    background = (counts @ np.ones_like(sizes) / sizes.sum())[:, None]
    logs = counts / background  # The rest is in place: every start pays for this table's memory.
    logs += _BACKGROUND_WORDS
    logs /= sizes + _BACKGROUND_WORDS
    np.log(logs, out=logs)
    priors = np.log(np.minimum(reviews / _FULL_DOMAIN, 1)) / 2
    common = np.sort((-(counts @ (1 / sizes.clip(1)))).argsort(kind="stable")[:_CENTROID_WORDS])
    centroids = vectors.centroids(words.keys[common], counts[common])
    floors = np.array([_OTHER_SCORE if name == OTHER else -np.inf for name in words.domains])
    by_words = DomainModel(words.domains, KeyIndex(words.keys), logs, priors, length_exponent=0.5)
    return OpenDomainModel(by_words, centroids.T.astype(np.float32), floors)
