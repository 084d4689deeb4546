"""What the user's own cases do to a verdict.

The cases of each domain make a kernel logistic regression, with the untaught logits as its offset. Its kernel
adds up how alike two texts are in their n-grams, their subject and the encoder's reading. The kernel is
linear, so the sum over all the cases is stored as one weight for each feature.
"""

from typing import NamedTuple

import numpy as np
from msgspec.structs import astuple

from rts.arrays import Array, firsts, locate, offsets_by, rows_of, sort_pairs, strongest, total
from rts.batch import Batch
from rts.casebase.engine import UNIT, quantise
from rts.casebase.segment import JUDGES, Regression, Taught
from rts.casebase.version import Version
from rts.models.terms.model import Reading
from rts.models.vectors import DIMENSIONS, LENGTH, cosines
from rts.profiles import corrections, foreign_cases
from rts.profiles.base import OWN, Labelled, Precedents, Prediction
from rts.profiles.precedents import best_excerpts
from rts.tables import Bags, Hits, Logits

CASES = 20  # Retrieved for each document
_NGRAMS = 96  # Of each text
# These were chosen by teaching left-out public domains.
_UNKNOWN_SCALE, _LEAST_SCALE = 0.7, 0.2  # Of an n-gram that the model does not know; and added to every scale
_PAIR_SHARE = 0.6  # What a pair of words weighs beside a word
SUBJECT_SHARE, ENCODER_SHARE, CONSTANT = 0.2, 0.5, 0.05  # In the kernel, where the n-grams' cosine counts 1
_DOMAIN_EXPONENT, _FAINTEST_DOMAIN = 0.5, 0.02


class Outcome(NamedTuple):
    logits: Logits
    found: Precedents
    labelled: dict[tuple[int, str], Labelled]


def bags_of(reading: Reading) -> Bags:
    """Unit vectors of each text's weightiest words and pairs, also of those that the model never saw."""
    ngrams, count = reading.features.ngrams, len(reading.tokens.offsets) - 1
    # Words and pairs alternate, so that the places of one key are in order of text.
    keys, places = sort_pairs(ngrams.keys[:2].T.ravel(), np.arange(2 * len(ngrams.rows)))
    distinct = firsts(keys) | firsts(ngrams.rows[places // 2])
    keys, tokens, orders = keys[distinct], *np.divmod(places[distinct], 2)
    scales = np.sqrt(reading.features.weights.squared_scale[orders, tokens])
    sizes = np.sqrt(np.where(scales > 0, scales, _UNKNOWN_SCALE) + _LEAST_SCALE) * _PAIR_SHARE**orders
    best = strongest(ngrams.rows[tokens], sizes, _NGRAMS)
    rows, sizes = ngrams.rows[tokens[best]], sizes[best]
    return Bags(
        offsets_by(rows, count), keys[best], quantise(sizes / np.sqrt(total(rows, sizes**2, count))[rows])
    )


def feature_scales(width: int) -> Array:
    """What each element of a subject's vector and an encoder's, side by side, is multiplied by."""
    shares = np.where(np.arange(width) < DIMENSIONS, SUBJECT_SHARE, ENCODER_SHARE)
    scales: Array = np.sqrt(shares) / LENGTH
    return scales


def added_by(regression: Regression, bags: Bags, vectors: Array) -> Array:
    """float64 (3, texts). `vectors` holds each text's subject vector and then its encoder's."""
    found, entries = locate(regression.keys, bags.keys)
    rows, products = rows_of(bags.offsets)[found], regression.term_weights[entries].T * bags.weights[found]
    by_terms = np.array([total(rows, its, len(vectors)) for its in products])
    weights = regression.vector_weights
    added: Array = by_terms + (vectors[:, : len(weights)] @ weights + regression.bias).T
    return added


def domain_weights(log_probabilities: Array, taught: Array) -> Array:
    """(texts, domains): how far the cases of each of the `taught` columns bear on each text, up to 1 in all.

    Teaching one domain would otherwise shift the verdicts in all the others.
    """
    nearness = np.exp(_DOMAIN_EXPONENT * (log_probabilities - log_probabilities.max(1, keepdims=True)))
    weights = np.zeros_like(nearness)
    weights[:, taught] = nearness[:, taught] * (nearness[:, taught] >= _FAINTEST_DOMAIN)
    shares: Array = weights / np.maximum(weights.cumsum(1)[:, -1:], 1)
    return shares


def apply(batch: Batch, predicted: Prediction, hits: Hits, version: Version) -> Outcome:
    segment, taught = version.segments["own"], version.taught
    assert taught and batch.subjects and batch.ngrams and batch.domains is not None
    columns = segment.columns_in(batch.domain_names)
    rows, cases, by_ngrams = rows_of(hits.offsets), hits.cases, np.minimum(hits.scores / UNIT**2, 1)
    untaught, case_weights = _as_judged(taught, predicted.judges[rows], cases)
    by_domain = domain_weights(batch.domains, columns[columns >= 0])
    is_foreign, teaches = predicted.judges == JUDGES.index("multilingual"), case_weights != 0
    if is_foreign.any():
        near_cases = rows[teaches], columns[segment.domains[cases[teaches]]], by_ngrams[teaches]
        by_domain[is_foreign] = foreign_cases.domain_weights(*near_cases, by_domain.shape)[is_foreign]
    logits = np.array(astuple(predicted.logits))
    vectors = np.hstack([batch.subjects.vectors, predicted.vectors])
    for judge, judged in taught.judged.items():
        for regression in judged.regressions:
            weights = by_domain[:, batch.domain_names.index(regression.domain)]
            if (asked := (weights > 0) & (predicted.judges == JUDGES.index(judge))).any():
                bags = batch.ngrams.where(asked[rows_of(batch.ngrams.offsets)])
                logits += weights * asked * added_by(regression, bags, vectors)

    by_subject = cosines(batch.subjects.vectors[rows], taught.subject_vectors[cases])
    by_encoder = cosines(predicted.vectors[rows], taught.encoder_vectors[cases])
    kernel = by_ngrams + SUBJECT_SHARE * by_subject + ENCODER_SHARE * by_encoder + CONSTANT
    weights = kernel * case_weights * by_domain[rows, columns[segment.domains[cases]]]

    by_meaning = np.where(is_foreign[rows], foreign_cases.meaning_of(by_ngrams), by_subject)
    near = corrections.Neighbours(rows, cases, by_ngrams, by_meaning, untaught)
    corrected = corrections.apply(batch, predicted.logits, logits, near, segment)
    # A case that corrects a text need not have been retrieved for it.
    rows, cases = np.append(corrected.rows, rows), np.append(corrected.cases, cases)
    pairs, first, inverse = np.unique(rows << 32 | cases, return_index=True, return_inverse=True)
    weights = total(inverse, np.append(corrected.weights, weights), len(pairs))
    rows, cases = rows[first], cases[first]
    excerpts, by_excerpt = best_excerpts(segment, rows, cases, batch.subjects.vectors)
    # Only the very text that a case holds has a similarity of 1.
    similarities = np.maximum(
        np.minimum(by_excerpt, 0.99), np.append(corrected.similarities, by_ngrams * 0.99)[first]
    )
    found = Precedents(rows, np.full(len(rows), OWN), cases, excerpts, similarities, weights)
    is_of_document = np.array([not taught.targets[case] for case in cases.tolist()], bool)
    return Outcome(corrected.logits, found.where(is_of_document | (similarities == 1)), corrected.labelled)


def _as_judged(taught: Taught, judges: Array, cases: Array) -> tuple[Logits, Array]:
    """Each case's untaught logits and its weight, under the judge of the document that it was found for."""
    logits, weights = np.full((3, len(cases)), np.nan), np.zeros(len(cases))
    for judge, judged in taught.judged.items():
        its = judges == JUDGES.index(judge)
        logits[:, its], weights[its] = judged.logits[:, cases[its]], judged.case_weights[cases[its]]
    return Logits(*logits), weights
