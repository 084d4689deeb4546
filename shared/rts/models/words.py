"""How many reviews of each domain and polarity hold each word."""

from collections.abc import Sequence

import msgspec
import numpy as np

from rts.arrays import Array, distinct_pairs, rows_of, total
from rts.tables import Tokens
from rts.text.tokens import WORD


def presence(tokens: Tokens) -> tuple[Array, Array]:
    """The distinct (word, text) pairs, sorted by word."""
    words = (tokens.kinds == WORD).nonzero()[0]
    return distinct_pairs(tokens.keys[words], rows_of(tokens.offsets)[words])


class WordCounts(msgspec.Struct, frozen=True):
    """A sparse table: a row for each of the sorted `keys`; two columns a domain, negative and positive."""

    domains: list[str]
    reviews: Array  # In each column
    keys: Array
    sizes: Array  # Filled cells in each row
    columns: Array
    counts: Array

    @classmethod
    def count(cls, tokens: Tokens, domains: Sequence[str], columns: Array, least: int = 1) -> "WordCounts":
        """Count words that `least` texts hold. A text whose column is negative is left out."""
        keys, rows = presence(tokens)
        used = columns[rows] >= 0
        reviews = np.bincount(columns[columns >= 0], minlength=2 * len(domains))
        return cls._sum(list(domains), reviews, keys[used], columns[rows[used]], np.ones(used.sum()), least)

    @classmethod
    def _sum(
        cls, domains: list[str], reviews: Array, keys: Array, columns: Array, counts: Array, least: int
    ) -> "WordCounts":
        cells, inverse = np.unique(
            keys.astype(np.uint64) << 16 | columns.astype(np.uint64), return_inverse=True
        )
        counts = total(inverse, counts, len(cells))
        keys, rows, sizes = np.unique(cells >> 16, return_inverse=True, return_counts=True)
        common = total(rows, counts, len(keys)) >= least
        kept = common[rows]
        small = [_narrow(values) for values in (sizes[common], cells[kept] & 0xFFFF, counts[kept])]
        return cls(domains, reviews, keys[common].astype(np.uint32), *small)

    def merged(self, other: "WordCounts") -> "WordCounts":
        domains = list(dict.fromkeys(self.domains + other.domains))
        moved = np.array(
            [2 * domains.index(name) + side for name in other.domains for side in (0, 1)], np.int64
        )
        reviews = np.pad(self.reviews, (0, 2 * len(domains) - len(self.reviews)))
        reviews[moved] += other.reviews
        keys = np.concatenate([self.keys.repeat(self.sizes), other.keys.repeat(other.sizes)])
        columns = np.concatenate([self.columns, moved[other.columns]])
        return self._sum(domains, reviews, keys, columns, np.concatenate([self.counts, other.counts]), 1)

    def dense(self) -> Array:
        """Counts by word, domain and polarity."""
        table = np.zeros((len(self.keys), 2 * len(self.domains)), np.float32)
        table[np.arange(len(self.keys)).repeat(self.sizes), self.columns] = self.counts
        return table.reshape(len(self.keys), len(self.domains), 2)

    def by_domain(self) -> tuple[Array, Array]:
        """Counts by word and domain, and each domain's number of reviews."""
        table = np.zeros((len(self.keys), len(self.domains)), np.float32)
        cells = (np.arange(len(self.keys)) * len(self.domains)).repeat(self.sizes)
        cells += self.columns // 2
        np.add.at(table.ravel(), cells, self.counts.astype(np.float32))
        return table, self.reviews.reshape(-1, 2).sum(1)


def _narrow(values: Array) -> Array:
    return values.astype(np.min_scalar_type(int(values.max(initial=0))))


def add_one(counts: Array) -> Array:
    """log P(word | class) with add-one smoothing. Words run along the first axis."""
    counts = counts.astype(np.float64)
    logs: Array = np.log(counts + 1) - np.log(counts.sum(0) + len(counts))
    return logs


class Magnitudes:
    """Sentiment magnitude (section 3.3.1): the sum over domains of |log P(w|pos) - log P(w|neg)|."""

    def __init__(self, words: WordCounts) -> None:
        logs = add_one(words.dense())
        ratios = logs[..., 1] - logs[..., 0]
        self.keys = words.keys
        self.values = np.abs(ratios).sum(1)
        self.signs = np.where(ratios.sum(1) < 0, -1.0, 1.0)  # For display; the paper's query has no sign.
