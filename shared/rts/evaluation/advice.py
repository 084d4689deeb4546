"""Domain selection (section 5): which domains could merge, and which should split."""

import itertools
from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import fmean

import msgspec

from rts.evaluation.bayes import Corpus
from rts.evaluation.experiments import Matrix, average, by_domain, paper_reviews, too_small, transfer
from rts.evaluation.folds import capped
from rts.evaluation.metrics import Estimate
from rts.evaluation.published import PUBLISHED
from rts.records import Review

CAP = 500  # Of each label in a domain
DRAWS = 5
MERGE_LOSS = 0.05  # The most that a domain may lose under the other's classifier
MERGE_FLOOR = 0.70
MERGE_REVIEWS = 100
SPLIT_CEILING = PUBLISHED.table2["human"]
SPLIT_REVIEWS = 400  # With fewer, poor accuracy may be want of data.


class Merge(msgspec.Struct, frozen=True):
    """For each of two domains, the accuracy on it of its own classifier and of the other's."""

    domains: list[str]
    own: list[Estimate]
    other: list[Estimate]

    @property
    def loss(self) -> float:
        return max(own.value - other.value for own, other in zip(self.own, self.other, strict=True))


class Split(msgspec.Struct, frozen=True):
    domain: str
    own: Estimate


class Advice(msgspec.Struct, frozen=True, kw_only=True):
    merge: list[Merge]
    split: list[Split]
    reviews: dict[str, int]
    matrix: Matrix
    notes: list[str]


def merges(matrix: Matrix, sizes: Mapping[str, int]) -> list[Merge]:
    """The pairs whose classifiers are accurate on each other, and nearly as good as their own. Best first."""
    pairs = (
        Merge(
            [a, b],
            [matrix[a][a].balanced, matrix[b][b].balanced],
            [matrix[b][a].balanced, matrix[a][b].balanced],
        )
        for a, b in itertools.combinations((name for name in matrix if sizes[name] >= MERGE_REVIEWS), 2)
    )
    close = [
        p for p in pairs if round(p.loss, 9) <= MERGE_LOSS and all(e.low >= MERGE_FLOOR for e in p.other)
    ]
    return sorted(close, key=lambda pair: pair.loss)


def splits(matrix: Matrix, sizes: Mapping[str, int]) -> list[Split]:
    """The domains that, with reviews enough, cannot classify themselves. Worst first."""
    judged = (Split(name, row[name].balanced) for name, row in matrix.items() if sizes[name] >= SPLIT_REVIEWS)
    return sorted((s for s in judged if s.own.high < SPLIT_CEILING), key=lambda split: split.own.value)


def _typical(draws: Sequence[Estimate]) -> Estimate:
    """Draws share reviews, so their mean is given the interval of one, and no narrower."""
    return Estimate(*map(fmean, zip(*map(msgspec.structs.astuple, draws), strict=True)))


def advise(reviews: Sequence[Review], seed: int = 0) -> Advice:
    """Table 1 on balanced samples, so that a domain's share of praise does not pass for its language."""
    domains = by_domain(paper_reviews(reviews))
    each = {name: min(CAP, *Counter(r.label for r in members).values()) for name, members in domains.items()}
    draws = []
    for draw in range(DRAWS * seed, DRAWS * (seed + 1)):
        sample = {
            name: capped(domains[name], each[name], draw, lambda review: review.label) for name in domains
        }
        draws.append(transfer(sample, Corpus(list(itertools.chain(*sample.values())))))
    matrix = {a: {b: average([drawn[a][b] for drawn in draws], _typical) for b in domains} for a in domains}
    sizes = {name: 2 * count for name, count in each.items()}
    notes = too_small(reviews, domains)
    for what, start, end in (("", 0, MERGE_REVIEWS), (" for a split", MERGE_REVIEWS, SPLIT_REVIEWS)):
        if few := ", ".join(name for name, size in sizes.items() if start <= size < end):
            notes.append(f"Not judged{what}, with under {end // 2} reviews of one label: {few}.")
    return Advice(
        merge=merges(matrix, sizes), split=splits(matrix, sizes), reviews=sizes, matrix=matrix, notes=notes
    )
