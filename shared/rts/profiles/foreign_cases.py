"""How a user's cases are matched in the other languages, which the term model and the domains do not know."""

import re
import zlib
from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from rts.arrays import Array, offsets_by, rows_of, total
from rts.casebase.engine import quantise
from rts.tables import Bags

# Chinese and Japanese have no spaces, so each of their characters stands for a word.
_WORD = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]|[^\W\u3040-\u30ff\u4e00-\u9fff]+")
_WORDS = 100  # Read of each text
_FULL_WORD = 6  # Bytes. A shorter word or pair is likely to be common, and weighs less.
_PAIR_SHARE = 0.6
_FULL_SAY = 0.5  # The sum of their similarities at which the cases found for a text have their full effect


def with_bags(bags: Bags, texts: Mapping[int, str]) -> Bags:
    """The bags, with those of these rows made from their texts."""
    if not texts:
        return bags
    english = bags.where(~np.isin(rows_of(bags.offsets), list(texts)))
    parts = [(rows_of(english.offsets), english.keys, english.weights)]
    for row, text in texts.items():
        keys, weights = _bag(text)
        parts.append((np.full(len(keys), row), keys, weights))
    rows, keys, weights = map(np.concatenate, zip(*parts, strict=True))
    order = rows.argsort(kind="stable")
    return Bags(offsets_by(rows[order], len(bags.offsets) - 1), keys[order], weights[order])


def _bag(text: str) -> tuple[Array, Array]:
    """The keys of a text's words and pairs, and their weights as a unit vector."""
    words = [word.encode() for word in _WORD.findall(text.casefold())[:_WORDS]]
    terms = [(word, 1.0) for word in words] + [(b" ".join(pair), _PAIR_SHARE) for pair in pairwise(words)]
    sizes = {zlib.crc32(term): share * min(len(term) / _FULL_WORD, 1) for term, share in terms}
    weights = np.array(list(sizes.values()))
    return np.array(list(sizes), np.uint32), quantise(weights / np.linalg.norm(weights))


def domain_weights(rows: Array, domains: Array, similarities: Array, shape: tuple[int, ...]) -> Array:
    """(texts, domains): each domain's share of the cases that were found for a text, up to 1 in all."""
    sums = total(rows * shape[1] + domains, similarities, shape[0] * shape[1]).reshape(shape)
    shares: Array = sums / np.maximum(sums.cumsum(1)[:, -1:], _FULL_SAY)
    return shares


def meaning_of(by_ngrams: Array) -> Array:
    """A stand-in for the cosine of two subjects. Texts that share 70 % of their terms are paraphrases."""
    cosines: Array = by_ngrams**0.25
    return cosines
