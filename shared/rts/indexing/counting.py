"""Counts the words of labelled reviews, for the naive Bayes models."""

from collections.abc import Sequence

import numpy as np

from rts.arrays import Array
from rts.models.words import WordCounts
from rts.records import Review
from rts.tables import Tokens
from rts.text.tokens import split_all


def fits_paper(review: Review) -> bool:
    """Section 3.1: a positive or negative review of six words or more."""
    polar = review.label in ("positive", "negative")
    return polar and review.kind == "reviews" and len(review.text.split(maxsplit=6)) >= 6


def stems_of(reviews: Sequence[Review]) -> Tokens:
    return split_all([review.text for review in reviews], stem=True)


def count_words(reviews: Sequence[Review], least: int, tokens: Tokens | None = None) -> WordCounts:
    """The words that `least` reviews hold. Their `tokens` save splitting them again."""
    tokens = tokens or split_all([review.text for review in reviews])
    return WordCounts.count(tokens, *_columns(reviews), least)


def count_stems(reviews: Sequence[Review], stems: Tokens | None = None) -> WordCounts:
    """Every stem of the reviews that the paper admits."""
    domains, columns = _columns(reviews)
    admitted = np.where([fits_paper(review) for review in reviews], columns, -1)
    return WordCounts.count(stems or stems_of(reviews), domains, admitted)


def _columns(reviews: Sequence[Review]) -> tuple[list[str], Array]:
    """The domains, and each review's column of WordCounts."""
    domains = sorted({review.domain for review in reviews})
    first_column = {domain: 2 * place for place, domain in enumerate(domains)}
    return domains, np.array(
        [first_column[review.domain] + (review.stars > 3) for review in reviews], np.int64
    )
