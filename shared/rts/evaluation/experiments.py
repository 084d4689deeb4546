"""The experiments behind the paper's Tables 1 to 3."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean

import msgspec

from rts.classifier import Classifier
from rts.errors import InputError
from rts.evaluation import metrics
from rts.evaluation.bayes import FOLDS, Corpus
from rts.evaluation.folds import capped, leave_one_domain_out
from rts.evaluation.metrics import SIGNS, Estimate
from rts.evaluation.published import PUBLISHED, Published
from rts.evaluation.variants import paper_scores
from rts.indexing.counting import fits_paper
from rts.records import Document, Review

_LEAST_DOMAINS = 4  # Training needs three.
METHODS = {
    "always_positive": "always positive",
    "all_data": "all data",
    "ensemble": "ensemble",
    "similarity_queries": "RTS, similarity queries",
    "paper": "RTS",
    "paper_by_rank": "RTS, weights by rank",
    "rts": "the fast profile",
}


class Accuracy(msgspec.Struct, frozen=True):
    plain: Estimate
    balanced: Estimate
    undecided: float  # The share with no score or a score of zero, which counts as wrong


Matrix = dict[str, dict[str, Accuracy]]  # By the domain trained on, then the domain tested on


class Tables(msgspec.Struct, frozen=True, kw_only=True):
    seed: int
    cap: int | None
    reviews: dict[str, dict[str, int]]  # By domain, then label
    table1: Matrix
    table2: dict[str, Accuracy]  # By method
    table3: dict[str, dict[str, Accuracy]]  # By domain, then method
    published: Published
    notes: list[str]


def accuracy(reviews: Sequence[Review], scores: Sequence[float | None]) -> Accuracy:
    truths = [review.label for review in reviews]
    plain, balanced = metrics.sign_accuracy(truths, scores), metrics.balanced_accuracy(truths, scores)
    assert plain and balanced
    return Accuracy(plain, balanced, fmean(not score for score in scores))


def paper_reviews(reviews: Iterable[Review]) -> list[Review]:
    """The reviews that section 3.1 admits. A repeated text counts once, or it would be tested on itself."""
    return list({review.text: review for review in reviews if fits_paper(review)}.values())


def by_domain(reviews: Sequence[Review], least: int = FOLDS) -> dict[str, list[Review]]:
    """The reviews of each domain that has `least` of both labels."""
    sizes: Counter[tuple[str, str]] = Counter((review.domain, review.label) for review in reviews)
    names = sorted({name for name, _ in sizes if all(sizes[name, label] >= least for label in SIGNS)})
    return {name: [review for review in reviews if review.domain == name] for name in names}


def too_small(reviews: Iterable[Review], used: Iterable[str], least: int = FOLDS) -> list[str]:
    """A note that names the domains that were left out, if any were."""
    names = ", ".join(sorted({review.domain for review in reviews if review.kind == "reviews"} - set(used)))
    return [f"Left out, with under {least} positive or negative reviews to use: {names}."] if names else []


def transfer(domains: dict[str, list[Review]], corpus: Corpus) -> Matrix:
    """Table 1: every domain's classifier on every domain."""
    return {
        trained: {
            name: accuracy(tested, corpus.across(trained, name).tolist()) for name, tested in domains.items()
        }
        for trained in domains
    }


def run(
    reviews: Sequence[Review],
    cap: int | None,
    seed: int = 0,
    report: Callable[[str], None] = lambda step: None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Tables:
    """Every method learns from the same sample and is tested on it, a domain at a time."""
    domains = by_domain(capped(paper_reviews(reviews), cap, seed))
    if len(domains) < _LEAST_DOMAINS:
        raise InputError(
            f"the experiments need {_LEAST_DOMAINS} domains with {FOLDS} reviews of each label, "
            f"and {len(domains)} have them; raise --cap, or run `rts casebase fetch`"
        )
    sample = [review for members in domains.values() for review in members]
    report(f"Table 1: {len(sample):,} reviews in {len(domains)} domains")
    corpus = Corpus(sample)
    table1 = transfer(domains, corpus)

    table3: dict[str, dict[str, Accuracy]] = {}
    sentences = capped((review for review in reviews if review.kind == "sentences"), cap, seed)
    for fold in leave_one_domain_out(sample + sentences, seed, domains):
        documents = [Document(text=review.text, id=review.id) for review in fold.held_out]
        scores = paper_scores(documents, fold.version) | {
            "always_positive": [1.0] * len(documents),
            "all_data": corpus.all_data(fold.domain).tolist(),
            "ensemble": corpus.ensemble(fold.domain).tolist(),
            "rts": [
                result.score for result in Classifier("fast", version=fold.version).score_many(documents)
            ],
        }
        table3[fold.domain] = {method: accuracy(fold.held_out, scores[method]) for method in METHODS}
        report(f"[{len(table3)}/{len(domains)}] Trained without {fold.domain}, and tested on it")
        progress(len(table3), len(domains))
    return Tables(
        seed=seed,
        cap=cap,
        reviews={name: dict(Counter(r.label for r in members)) for name, members in domains.items()},
        table1=table1,
        table2={method: average([row[method] for row in table3.values()]) for method in METHODS},
        table3=table3,
        published=PUBLISHED,
        notes=too_small(reviews, domains),
    )


def average(
    cells: Sequence[Accuracy], mean: Callable[[Sequence[Estimate]], Estimate] = metrics.mean
) -> Accuracy:
    plain, balanced = mean([cell.plain for cell in cells]), mean([cell.balanced for cell in cells])
    return Accuracy(plain, balanced, fmean(cell.undecided for cell in cells))
