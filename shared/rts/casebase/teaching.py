"""Turns a user's cases into a segment, learning for each the weight that corrects the term model."""

from collections.abc import Sequence

import msgspec
import numpy as np
from scipy import sparse

from rts.arrays import Array, firsts
from rts.casebase.embedded import Postings
from rts.casebase.engine import UNIT, Queries
from rts.casebase.indexing import in_order, segment_parts, strongest_terms
from rts.casebase.segment import Lessons, Lexicon
from rts.casebase.version import Version
from rts.model import logistic
from rts.model.counting import count_words
from rts.profiles import lessons
from rts.records import Review
from rts.text.grams import grams_of
from rts.text.tokens import split_all

_PENALTY = 0.1


def own_parts(base: Version, reviews: Sequence[Review]) -> dict[str, bytes]:
    """The parts that add these cases to a version that has none of the user's."""
    cases = in_order(reviews)
    targets = np.array([{"positive": 1.0, "negative": 0.0}.get(case.label, 0.5) for case in cases])
    grams = grams_of(split_all([case.text for case in cases], known=base.model.words["rts"].keys))
    lexicon = _lexicon(*lessons.presence(grams), targets)
    queries = lessons.queries(grams, len(cases), lexicon)
    postings = Postings.invert(queries.bags)
    weights = _learn(postings, queries, targets, _logits(base, cases))
    taught = Lessons(lexicon, weights, count_words(cases, least=1))
    return segment_parts("own", cases, strongest_terms(base.model, cases), postings, taught)


def _lexicon(keys: Array, rows: Array, targets: Array) -> Lexicon:
    new = firsts(keys)
    terms, count = new.cumsum() - 1, int(new.sum())
    holders = np.bincount(terms, minlength=count)
    rarity = np.log((len(targets) + 2) / (holders + 1))
    return Lexicon(keys[new], (rarity / rarity.max(initial=1e-9)).astype(np.float32))


def _logits(base: Version, cases: Sequence[Review]) -> Array:
    """What the system makes of each case untaught."""
    from rts.classifier import Classifier

    results = Classifier(version=base).score_many(case.text for case in cases)
    return np.array([sum(msgspec.structs.astuple(r.evidence)) if r.evidence else 0.0 for r in results])


def _learn(postings: Postings, queries: Queries, targets: Array, logits: Array) -> Array:
    hits = postings.search(queries)
    kernel = sparse.csr_array((hits.scores / UNIT**2, hits.cases, hits.offsets), (len(targets), len(targets)))
    return logistic.fit(kernel, targets, np.ones(len(targets)), _PENALTY, logits)
