"""Turns a user's cases into a segment, learning for each the weight that corrects the term model."""

from collections.abc import Sequence

import msgspec
import numpy as np
from scipy import sparse

from rts.arrays import Array, firsts, locate, rows_of, total
from rts.casebase.embedded import Postings
from rts.casebase.engine import UNIT
from rts.casebase.indexing import in_order, segment_parts, strongest_terms
from rts.casebase.segment import Lessons, Lexicon
from rts.casebase.version import Version
from rts.classifier import Classifier
from rts.model import logistic
from rts.model.counting import count_words
from rts.model.terms import ENERGY, PRECISION, GramTable
from rts.model.words import DomainModel
from rts.profiles import lessons
from rts.records import Review
from rts.text.grams import grams_of
from rts.text.tokens import split_all

# Where the model errs less often than _POOR, its few mistakes are mostly noise, so cases are held back more.
_PENALTY, _POOR = 0.02, 0.25
# A term in more cases than this is left out unless it parts the labels, so that searches stay quick.
_COMMON, _TELLING = 1_000, 1.0


def own_parts(base: Version, reviews: Sequence[Review]) -> dict[str, bytes]:
    """The parts that add these cases to a version that has none of the user's."""
    cases = in_order(reviews)
    targets = np.array([{"positive": 1.0, "negative": 0.0}.get(case.label, 0.5) for case in cases])
    tokens = split_all([case.text for case in cases], known=base.model.words["rts"].keys)
    grams = grams_of(tokens)
    lexicon = _lexicon(*lessons.presence(grams), targets, base.model.terms.table)
    queries = lessons.queries(grams, len(cases), lexicon)
    postings = Postings.invert(queries.bags)

    words = count_words(cases, least=1)
    merged = base.model.words["rts"].merged(words["rts"])
    domains = np.array([merged.domains.index(case.domain) for case in cases])
    hits = postings.search(queries)
    reach = lessons.reach(DomainModel(merged, "rts").rank(tokens))[rows_of(hits.offsets), domains[hits.cases]]
    kernel = sparse.csr_array(
        (reach * hits.scores / UNIT**2, hits.cases, hits.offsets), (len(cases), len(cases))
    )
    taught = Lessons(lexicon, _learn(kernel, targets, _logits(base, cases), domains), words)
    return segment_parts("own", cases, strongest_terms(base.model, cases), postings, taught)


def _lexicon(keys: Array, rows: Array, targets: Array, table: GramTable) -> Lexicon:
    """A term counts by how well it parts the user's labels, and by its strength in the model."""
    new = firsts(keys)
    terms, keys = new.cumsum() - 1, keys[new]
    pro, contra = (
        total(terms, side[rows] * len(side) / (2 * side.sum() + 1), len(keys))
        for side in (targets, 1 - targets)
    )
    strength = np.full(len(keys), 0.7)
    found, entries = locate(table.keys, keys)
    strength[found] = np.sqrt(table.values[entries, ENERGY] / PRECISION)
    parting = np.abs(np.log((pro + 1) / (contra + 1)))
    weights = np.sqrt((parting + 0.3) * (strength + 0.2)).astype(np.float32)
    kept = (np.bincount(terms, minlength=len(keys)) <= _COMMON) | (parting > _TELLING)
    return Lexicon(keys[kept], weights[kept])


def _logits(base: Version, cases: Sequence[Review]) -> Array:
    """What the system makes of each case untaught; NaN where it would not score the text."""
    results = Classifier(version=base).score_many(case.text for case in cases)
    return np.array([sum(msgspec.structs.astuple(r.evidence)) if r.evidence else np.nan for r in results])


def _learn(kernel: sparse.csr_array, targets: Array, logits: Array, domains: Array) -> Array:
    """Logistic regression on the similarities, for what the term model gets wrong."""
    usable, logits = ~np.isnan(logits), np.nan_to_num(logits)
    wrong = usable & ((logits > 0) != targets)
    error = (np.bincount(domains, wrong) + 1) / (np.bincount(domains, usable) + 5)
    penalties = _PENALTY * np.maximum(_POOR / error, 1)[domains] ** 2
    return logistic.fit(kernel @ sparse.diags_array(usable * 1.0), targets, usable * 1.0, penalties, logits)
