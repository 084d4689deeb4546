"""Counts the words of labelled reviews, for the naive Bayes models."""

from collections.abc import Sequence

import numpy as np

from rts.arrays import Array
from rts.models.words import WordCounts
from rts.records import Review
from rts.text.tokens import split_all


def fits_paper(review: Review) -> bool:
    """Section 3.1: a positive or negative review of six words or more."""
    polar = review.label in ("positive", "negative")
    return polar and review.kind == "reviews" and len(review.text.split(maxsplit=6)) >= 6


def count_words(reviews: Sequence[Review], least: int) -> WordCounts:
    """The words that `least` reviews hold."""
    return WordCounts.count(split_all([review.text for review in reviews]), *_columns(reviews), least)


def count_stems(reviews: Sequence[Review]) -> WordCounts:
    """Every stem of the reviews that the paper admits."""
    domains, columns = _columns(reviews)
    admitted = np.where([fits_paper(review) for review in reviews], columns, -1)
    return WordCounts.count(split_all([review.text for review in reviews], stem=True), domains, admitted)


def _columns(reviews: Sequence[Review]) -> tuple[list[str], Array]:
    """The domains, and each review's column of WordCounts."""
    domains = sorted({review.domain for review in reviews})
    first_column = {domain: 2 * place for place, domain in enumerate(domains)}
    return domains, np.array(
        [first_column[review.domain] + (review.stars > 3) for review in reviews], np.int64
    )
