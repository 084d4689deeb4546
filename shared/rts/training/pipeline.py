"""Trains everything that a version needs. The same reviews and seed give the same model."""

from collections.abc import Callable, Sequence

from rts.errors import InputError
from rts.indexing.counting import count_stems, count_words
from rts.models.trained import Trained
from rts.records import Review
from rts.training.terms.examples import FOLDS
from rts.training.terms.fit import train_terms

_LEAST_REVIEWS = 5  # That a word must be in for the domain ranker to know it


def train(
    reviews: Sequence[Review], seed: int = 0, report: Callable[[str], None] = lambda step: None
) -> Trained:
    rated = [review for review in reviews if review.kind == "reviews"]
    words = count_words(rated, _LEAST_REVIEWS)
    if len(words.domains) < FOLDS:
        raise InputError(f"training needs reviews from {FOLDS} domains or more, to calibrate on unseen ones")
    return Trained(train_terms(reviews, words.keys, seed, report), words, count_stems(rated))
