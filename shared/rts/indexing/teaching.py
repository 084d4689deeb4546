"""Turns a user's cases into a segment, with what is learned from them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, get_args

import numpy as np
from msgspec.structs import astuple

from rts.arrays import Array, concatenate, locate, select
from rts.batch import Batch
from rts.casebase import own
from rts.casebase.embedded import Postings
from rts.casebase.files import digest_of
from rts.casebase.segment import JUDGES, Judge, Judged, Regression, Taught
from rts.casebase.version import Version
from rts.indexing import regressions
from rts.indexing.counting import count_stems, count_words, stems_of
from rts.indexing.excerpts import excerpts_of
from rts.indexing.segments import batches, in_order, label_numbers_of, segment_parts
from rts.models import heads
from rts.names import folded_name
from rts.profiles import foreign_cases, own_cases
from rts.profiles.base import Prediction
from rts.profiles.cascade import Network, is_english, with_network
from rts.profiles.foreign import with_verdicts
from rts.profiles.learned import LearnedProfile
from rts.records import Document, Review
from rts.stages import form_query, rank_domains, tokenize
from rts.tables import Bags

Progress = Callable[[int, int], None]  # How many new cases have been encoded, of how many

_CASES_A_TERM = 200  # To keep searches quick, the index holds only the strongest cases of each n-gram.
_ENCODED_AT_ONCE = 200


class _Features(NamedTuple):
    """What one judge's regressions are fitted to. Each field runs over all the cases."""

    digests: Array
    logits: Array  # (3, cases)
    bags: Bags
    vectors: Array


def own_parts(
    base: Version, reviews: Sequence[Review], earlier: Taught | None = None, progress: Progress | None = None
) -> dict[str, bytes]:
    """The parts that add these cases, oldest first, to a version that has none of the user's.

    What was taught `earlier` with the same models is not encoded or fitted again.
    """
    cases, model = in_order(reviews), base.model
    excerpts, some_tokens, some_bags, some_vectors = [], [], [], []
    for some in batches(cases):
        reading = model.terms.read(model.terms.tokenize([case.text for case in some]))
        excerpts.append(excerpts_of(some, reading, model.vectors))
        some_tokens.append(reading.tokens)
        some_bags.append(own_cases.bags_of(reading))
        some_vectors.append(model.vectors.read(reading.tokens).vectors)
    bags, subject_vectors = concatenate(some_bags), np.concatenate(some_vectors)

    targets = [folded_name(case.target or "") for case in cases]
    digests = np.array([own.digest(f"{case.text}\0{case.target or ''}") for case in cases], np.uint64)
    logits, encoder_vectors = _encoded(base, cases, digests, earlier, progress)
    foreign = (~np.isnan(logits["multilingual"][0])).nonzero()[0].tolist()
    bags = foreign_cases.with_bags(bags, {row: cases[row].text for row in foreign})
    subject_vectors[foreign] = 0  # As a foreign document has
    # A case with a target labels that target, and says nothing of its text as a whole.
    teaches = np.array([case.domain != own.CORRECTIONS and not case.target for case in cases], bool)
    with_encoder, judged = np.hstack([subject_vectors, encoder_vectors]), {}
    for judge in JUDGES:
        features = _Features(
            digests, logits[judge], bags, subject_vectors if judge in ("terms", "student") else with_encoder
        )
        judged[judge] = _fitted(
            cases, teaches, features, earlier.judged[judge].regressions if earlier else []
        )

    age = {case: place for place, case in enumerate(reviews)}
    fingerprints = np.array([own.fingerprint(case.text) for case in cases], np.uint64)
    is_correction = np.array([case.domain == own.CORRECTIONS for case in cases])
    order = np.lexsort((np.array([age[case] for case in cases]), is_correction, fingerprints))
    rows, stems = teaches.nonzero()[0], stems_of(cases)
    counted = [cases[row] for row in rows]
    taught = Taught(
        fingerprints=fingerprints[order],
        by_fingerprint=order,
        digests=digests,
        targets=targets,
        subject_vectors=subject_vectors,
        encoder_vectors=encoder_vectors,
        judged=judged,
        words=count_words(counted, 1, select(concatenate(some_tokens), rows)),
        stems=count_stems(counted, select(stems, rows)),
    )
    return segment_parts("own", cases, excerpts, Postings.invert(bags, _CASES_A_TERM), stems, teaches, taught)


def _encoded(
    base: Version, cases: Sequence[Review], digests: Array, earlier: Taught | None, progress: Progress | None
) -> tuple[dict[Judge, Array], Array]:
    """Each judge's untaught logits for each case, and the encoder's vectors."""
    logits = {judge: np.full((3, len(cases)), np.nan) for judge in JUDGES}
    vectors, is_new = np.zeros((len(cases), heads.WIDTH), np.int8), np.ones(len(cases), bool)
    if earlier:
        order = earlier.digests.argsort()
        known, places = locate(earlier.digests[order], digests)
        vectors[known], is_new[known] = earlier.encoder_vectors[order[places]], False
        for judge, judged in earlier.judged.items():
            logits[judge][:, known] = judged.logits[:, order[places]]
    new = is_new.nonzero()[0]
    for start in range(0, len(new), _ENCODED_AT_ONCE):
        rows = new[start : start + _ENCODED_AT_ONCE]
        documents = [
            Document(text=cases[row].text, targets=tuple(filter(None, [cases[row].target]))) for row in rows
        ]
        batch = Batch(version=base.id, profile="rts", documents=documents)
        for stage in (tokenize, rank_domains, form_query):
            batch = stage(batch, base)
        for judge, predicted in _predictions(batch, base).items():
            is_judged = predicted.judges == JUDGES.index(judge)
            is_judged &= is_english(batch) | (judge == "multilingual")
            logits[judge][:, rows] = np.where(is_judged, astuple(predicted.logits), np.nan)
            vectors[rows] += predicted.vectors  # Only one judge of a case has a vector for it.
        if progress:
            progress(start + len(rows), len(new))
    return logits, vectors


def _predictions(batch: Batch, base: Version) -> dict[Judge, Prediction]:
    """What each judge makes of those cases that it can read."""
    by_terms, rows = LearnedProfile().predict(batch, base), is_english(batch).nonzero()[0]
    found: dict[Judge, Prediction] = {"terms": by_terms, "multilingual": with_verdicts(by_terms, batch, base)}
    if len(rows):
        for name in get_args(Network):
            found[name], _ = with_network(name, by_terms, batch, base, rows)
    return found


def _fitted(
    cases: Sequence[Review], teaches: Array, features: _Features, earlier: list[Regression]
) -> Judged:
    """A regression for each domain, on those of its cases that this judge can read."""
    digests, logits, bags, vectors = features
    usable, labels = teaches & ~np.isnan(logits[0]), label_numbers_of(cases)
    domains = np.array([case.domain for case in cases], object)
    unchanged = {(regression.domain, regression.digest): regression for regression in earlier}
    fitted, case_weights = [], np.zeros(len(cases))
    for domain in sorted(set(domains[usable])):
        rows = (usable & (domains == domain)).nonzero()[0]
        digest = digest_of(digests[rows].tobytes() + labels[rows].tobytes())
        regression = unchanged.get((domain, digest)) or regressions.fit(
            domain, digest, labels[rows], logits[:, rows], select(bags, rows), vectors[rows]
        )
        fitted.append(regression)
        case_weights[rows] = regression.case_weights
    return Judged(logits, fitted, case_weights)
