"""Counts labelled reviews' words for each profile's naive Bayes models."""

from collections.abc import Sequence

import numpy as np

from rts.model.words import WordCounts
from rts.records import Profile, Review
from rts.text.tokens import split_all


def fits_paper(review: Review) -> bool:
    """Section 3.1: a positive or negative review of six words or more."""
    polar = review.label in ("positive", "negative")
    return polar and review.kind == "reviews" and len(review.text.split(maxsplit=6)) >= 6


def count_words(reviews: Sequence[Review], least: int) -> dict[Profile, WordCounts]:
    """The paper profile keeps every stem; the rts profile, the words that `least` reviews hold."""
    reviews = [review for review in reviews if review.kind == "reviews"]
    domains = sorted({review.domain for review in reviews})
    first_column = {domain: 2 * place for place, domain in enumerate(domains)}
    columns = np.array([first_column[review.domain] + (review.stars > 3) for review in reviews], np.int64)
    paper_columns = np.where([fits_paper(review) for review in reviews], columns, -1)
    texts = [review.text for review in reviews]
    return {
        "rts": WordCounts.count(split_all(texts), domains, columns, least),
        "paper": WordCounts.count(split_all(texts, stem=True), domains, paper_columns),
    }
