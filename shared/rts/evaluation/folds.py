"""Seeded samples, and systems that have never seen a domain."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence

import msgspec

from rts.casebase.version import Version
from rts.indexing.segments import build_version
from rts.records import Review
from rts.training import pipeline


class Fold(msgspec.Struct, frozen=True):
    """A domain's reviews, and a term model and case base made without it. The encoder may have seen it."""

    domain: str
    held_out: list[Review]
    version: Version


def capped(
    reviews: Iterable[Review],
    cap: int | None,
    seed: int = 0,
    group: Callable[[Review], Hashable] = lambda review: (review.kind, review.domain),
) -> list[Review]:
    """At most `cap` reviews of each group, shuffled. A group's sample does not depend on the others."""
    groups: defaultdict[Hashable, list[Review]] = defaultdict(list)
    for review in reviews:
        groups[group(review)].append(review)

    def lot(review: Review) -> bytes:
        return hashlib.sha256(f"{seed} {review.text}".encode()).digest()

    return [review for members in groups.values() for review in sorted(members, key=lot)[:cap]]


def leave_one_domain_out(
    reviews: Sequence[Review], seed: int = 0, domains: Collection[str] | None = None
) -> Iterator[Fold]:
    """For each domain that has reviews, or each of `domains`, train and index afresh on all the others.

    The domain's sentences leave with it, and so does any copy of its texts that is filed elsewhere.
    """
    for domain in sorted({r.domain for r in reviews if r.kind == "reviews"} if domains is None else domains):
        left_out = [review for review in reviews if review.domain == domain]
        texts = {review.text for review in left_out}
        rest = [review for review in reviews if review.text not in texts]
        held_out = [review for review in left_out if review.kind == "reviews"]
        yield Fold(domain, held_out, build_version(pipeline.train_fast(rest, seed), rest))
