"""Turns a user's cases into a segment, learning for each the weight that corrects the models."""

import hashlib
from collections.abc import Sequence

import numpy as np
from msgspec.structs import astuple
from scipy import sparse

from rts.arrays import Array, firsts, locate, rows_of, total
from rts.batch import Batch
from rts.casebase.embedded import Postings
from rts.casebase.engine import UNIT
from rts.casebase.segment import Lexicon, Taught
from rts.casebase.version import Version
from rts.indexing.counting import count_stems, count_words
from rts.indexing.segments import in_order, segment_parts, strongest_terms
from rts.models import domains, logistic
from rts.models.terms.table import PRECISION, SQUARED_SCALE, NgramTable
from rts.profiles import LEARNED, own_cases
from rts.records import Document, ProfileName, Review
from rts.stages import form_query, rank_domains, tokenize
from rts.text.ngrams import ngrams_of
from rts.text.tokens import split_all

# The constants were chosen by teaching left-out public domains.
_PENALTY = 0.02
_HIGH_ERROR_RATE = 0.25  # Below this, mistakes are mostly noise, so the penalty rises.
# To keep searches quick, a term in this many cases is left out unless its log ratio is this telling.
_COMMON_CASES, _TELLING_RATIO = 1_000, 1.0
_UNKNOWN_SCALE = 0.7  # For a term that the model does not know
_LEAST_RATIO, _LEAST_SCALE = 0.3, 0.2  # Added, so that neither factor alone makes a term count for nothing
_CASES_AT_ONCE = 500
# For each label, the probability of positive, of an opinion, and of a mixed one
_TARGETS = {"positive": (1, 1, 0), "negative": (0, 1, 0), "mixed": (0.5, 1, 1), "neutral": (0.5, 0, 0)}


def own_parts(base: Version, reviews: Sequence[Review], earlier: Taught | None = None) -> dict[str, bytes]:
    """The parts that add these cases to a version that has none of the user's.

    What was taught `earlier` on the same base saves reading those cases again.
    """
    cases = in_order(reviews)
    targets = np.transpose([_TARGETS[case.label] for case in cases])
    tokens = split_all([case.text for case in cases], known=base.model.terms.known_words)
    ngrams = ngrams_of(tokens)
    lexicon = _lexicon(*own_cases.presence(ngrams), targets[0], base.model.terms.table)
    queries = own_cases.queries(ngrams, len(cases), lexicon)
    postings = Postings.invert(queries.bags)

    # The similarity of each case to those that it would retrieve, exactly as scoring will find it
    words = count_words(cases, least=1)
    merged = base.model.words.merged(words)
    case_domains = np.array([merged.domains.index(case.domain) for case in cases])
    hits = postings.search(queries)
    by_domain = own_cases.domain_weights(domains.smoothed(merged).rank(tokens))
    similarities = by_domain[rows_of(hits.offsets), case_domains[hits.cases]] * hits.scores / UNIT**2
    kernel = sparse.csr_array((similarities, hits.cases, hits.offsets), (len(cases), len(cases)))

    fingerprints = np.array([_fingerprint(case.text) for case in cases], np.uint64)
    untaught = {name: _untaught_logits(name, base, cases, fingerprints, earlier) for name in LEARNED}
    weights = {
        name: np.array(
            [_fit_weights(kernel, *pair, case_domains) for pair in zip(targets, logits, strict=True)]
        )
        for name, logits in untaught.items()
    }
    taught = Taught(lexicon, weights, untaught, fingerprints, words, count_stems(cases))
    return segment_parts("own", cases, strongest_terms(base.model, cases), postings, taught)


def _lexicon(keys: Array, rows: Array, targets: Array, table: NgramTable) -> Lexicon:
    """A term counts by how well it parts the user's labels, and by its scale in the model."""
    new = firsts(keys)
    terms, keys = new.cumsum() - 1, keys[new]
    # Counted as if both labels were equally common
    positive, negative = (
        total(terms, side[rows] * len(side) / (2 * side.sum() + 1), len(keys))
        for side in (targets, 1 - targets)
    )
    log_ratio = np.abs(np.log((positive + 1) / (negative + 1)))
    scale = np.full(len(keys), _UNKNOWN_SCALE)
    found, entries = locate(table.keys, keys)
    scale[found] = np.sqrt(table.values[entries, SQUARED_SCALE] / PRECISION)
    weights = np.sqrt((log_ratio + _LEAST_RATIO) * (scale + _LEAST_SCALE)).astype(np.float32)
    kept = (np.bincount(terms, minlength=len(keys)) <= _COMMON_CASES) | (log_ratio > _TELLING_RATIO)
    return Lexicon(keys[kept], weights[kept])


def _fingerprint(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8])


def _untaught_logits(
    profile: ProfileName, base: Version, cases: Sequence[Review], fingerprints: Array, earlier: Taught | None
) -> Array:
    """float64 (3, cases): what a profile's models make of each case; NaN where they would not score it."""
    logits, is_new = np.empty((3, len(cases))), np.ones(len(cases), bool)
    if earlier:
        order = earlier.fingerprints.argsort()
        known, places = locate(earlier.fingerprints[order], fingerprints)
        logits[:, known], is_new[known] = earlier.untaught[profile][:, order[places]], False
    new = is_new.nonzero()[0]
    for start in range(0, len(new), _CASES_AT_ONCE):
        rows = new[start : start + _CASES_AT_ONCE]
        batch = Batch(
            version=base.id, profile=profile, documents=[Document(text=cases[row].text) for row in rows]
        )
        for stage in (tokenize, rank_domains, form_query):
            batch = stage(batch, base)
        predicted = astuple(LEARNED[profile].predict(batch, base).logits)
        logits[:, rows] = np.where([reason is None for reason in batch.reasons], predicted, np.nan)
    return logits


def _fit_weights(kernel: sparse.csr_array, targets: Array, logits: Array, case_domains: Array) -> Array:
    """Logistic regression on the similarities, with the untaught logit as its offset."""
    usable, logits = ~np.isnan(logits), np.nan_to_num(logits)
    sided = usable & (targets != 0.5)  # A neutral case has no polarity to get wrong.
    wrong = sided & ((logits > 0) != targets)
    # Smoothed as if five more cases had one error
    error_rates = (np.bincount(case_domains, wrong) + 1) / (np.bincount(case_domains, sided) + 5)
    penalties = _PENALTY * np.maximum(_HIGH_ERROR_RATE / error_rates, 1)[case_domains] ** 2
    return logistic.fit(kernel @ sparse.diags_array(usable * 1.0), targets, usable * 1.0, penalties, logits)
