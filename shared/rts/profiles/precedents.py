"""Chooses the cases that a verdict cites: on the same subject, and with the same label.

The engine finds candidates by the subject's words. Their excerpts are then ranked by meaning.
"""

import numpy as np

from rts.arrays import Array, leading, offsets_by, ranges, rows_of, strongest
from rts.casebase.segment import Segment
from rts.models.vectors import cosines
from rts.profiles.base import OWN, PUBLIC, SHOWN_CASES, Precedents
from rts.profiles.labels import MIXED, NEGATIVE, NEUTRAL, POSITIVE
from rts.tables import Bags, Hits, Logits, Queries, Subjects
from rts.text.tokens import combine

# These were chosen on reviews whose domains were left out of the index.
_QUERY_WORDS, _CANDIDATES = 5, 20
LEAST_SIMILARITY = 0.45  # As high as lets four in five reviews of unseen domains have a case
# Cases of a label are sought unless the term model all but rules that label out.
_SURE_POLARITY, _SURE_OPINION = 2.5, 1.0
_TELLING_WEIGHT = 0.1  # A user's case that adds this much to the logit is cited, whatever its subject.


def labelled_keys(keys: Array, labels: Array) -> Array:
    """A word is indexed apart for each label, so that a query asks for a subject and a sentiment at once."""
    return combine(keys, labels.astype(np.uint32))


def queries(subjects: Subjects, logits: Logits) -> Queries:
    words = subjects.words
    rows = rows_of(words.offsets)
    first = leading(rows, _QUERY_WORDS)
    is_possible = [
        logits.polarity < _SURE_POLARITY,
        logits.polarity > -_SURE_POLARITY,
        logits.opinion < _SURE_OPINION,
    ]
    places, columns = np.transpose(is_possible)[rows[first]].nonzero()
    asked = first[places]
    keys = labelled_keys(words.keys[asked], np.array([NEGATIVE, POSITIVE, NEUTRAL])[columns])
    offsets = offsets_by(rows[asked], len(logits.polarity))
    return Queries(Bags(offsets, keys, words.weights[asked]), _CANDIDATES)


def best_excerpts(segment: Segment, rows: Array, cases: Array, vectors: Array) -> tuple[Array, Array]:
    """Which excerpt of each case is nearest to the vector of its row, and how near."""
    starts = segment.excerpt_offsets[cases]
    sizes = segment.excerpt_offsets[cases + 1] - starts
    excerpts, owners = ranges(starts, sizes), np.arange(len(cases)).repeat(sizes)
    similarities = cosines(vectors.take(rows[owners], 0), segment.vectors.take(excerpts, 0)).clip(0, 1)
    best = strongest(owners, similarities, 1)
    return excerpts[best] - starts, similarities[best]


def from_public(segment: Segment, hits: Hits, vectors: Array, verdicts: Array) -> Precedents:
    """They add nothing to the evidence: their vote made verdicts no better (docs/accuracy.md)."""
    rows = rows_of(hits.offsets)
    kept = _agrees(segment.labels[hits.cases], verdicts[rows])
    rows, cases = rows[kept], hits.cases[kept]
    excerpts, similarities = best_excerpts(segment, rows, cases, vectors)
    found = Precedents(rows, np.full(len(rows), PUBLIC), cases, excerpts, similarities, np.zeros(len(rows)))
    return found.where(similarities >= LEAST_SIMILARITY)


def from_own(found: Precedents) -> Precedents:
    """Those of the user's cases that are on the subject, whatever their label, or that moved the verdict."""
    return found.where((found.similarities >= LEAST_SIMILARITY) | (np.abs(found.weights) >= _TELLING_WEIGHT))


def to_show(parts: list[Precedents]) -> Precedents:
    """The closest, except that a user's case comes first as far as it moved the verdict."""
    found = Precedents(*map(np.concatenate, zip(*parts, strict=True)))
    is_same_text = (found.segments == OWN) & (found.similarities == 1)
    claims = found.similarities + np.tanh(np.abs(found.weights)) + is_same_text
    return found.where(strongest(found.rows, claims, SHOWN_CASES))


def _agrees(case_labels: Array, verdicts: Array) -> Array:
    """Both praise and complaint are precedents for a mixed verdict."""
    found: Array = (case_labels == verdicts) | ((verdicts == MIXED) & (case_labels != NEUTRAL))
    return found
