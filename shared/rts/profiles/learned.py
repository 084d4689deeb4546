"""The learned profiles: the weightiest phrases are the query, and models and cases give the verdict."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from rts.arrays import Array, leading, rounded, rows_of, sigmoid, strongest, total
from rts.batch import Batch
from rts.casebase.engine import UNIT, IndexName
from rts.casebase.version import Version
from rts.models.domains import DomainModel
from rts.models.terms.phrases import strongest_phrases
from rts.profiles import own_cases, public_cases
from rts.profiles.base import SHOWN_CASES, Neighbours, Search, Verdicts, neighbours
from rts.profiles.labels import labels_of, scores_of
from rts.profiles.targets import judge_targets
from rts.records import Evidence
from rts.tables import Hits, Logits, Queries, Tokens


class Weighed(NamedTuple):
    """A batch's final logits, and what the cases added: to each document, and then one by one."""

    logits: Logits
    cases: Array
    neighbours: Neighbours
    similarities: Array
    weights: Array


class LearnedProfile:
    index: IndexName = "rts"

    def tokenize(self, texts: Sequence[str], version: Version) -> Tokens:
        return version.model.terms.tokenize(texts)

    def domain_model(self, version: Version) -> DomainModel:
        return version.word_domain_model

    def form_query(self, batch: Batch, tokens: Tokens, domains: Array, version: Version) -> Batch:
        reading = version.model.terms.read(tokens)
        terms = strongest_phrases(reading)
        queries = [public_cases.queries(terms, domains.argmax(1))]
        if version.taught:
            queries.append(own_cases.queries(reading.features.ngrams, len(domains), version.taught.lexicon))
        targets = judge_targets(batch, version.model.terms, reading)
        return replace(batch, terms=terms, logits=reading.logits, targets=targets, queries=queries)

    def retrieve(self, queries: list[Queries], search: Search) -> list[Hits]:
        return search(queries)

    def weigh(self, batch: Batch, version: Version) -> Weighed:
        assert batch.logits is not None and batch.domains is not None
        count, near = len(batch.documents), neighbours(batch.hits, version)
        similarities, weights = weigh_cases(near, batch.domains)
        cases, own = total(near.rows, weights, count), total(near.rows, weights * (near.segments > 0), count)
        return Weighed(with_cases(batch.logits, cases, own), cases, near, similarities, weights)

    def judge(self, batch: Batch, version: Version) -> Verdicts:
        assert batch.terms is not None and batch.logits is not None
        logits, cases, near, similarities, weights = self.weigh(batch, version)
        count = len(cases)
        bias = np.full(count, version.model.terms.bias)
        shown_terms = total(rows_of(batch.terms.offsets), rounded(batch.terms.weights), count)
        parts = np.array([shown_terms, batch.logits.polarity - bias - shown_terms, cases, bias])
        confidences, intensities = rounded(
            sigmoid(np.array([np.abs(logits.polarity), logits.opinion]))
        ).tolist()
        return Verdicts(
            labels_of(logits),
            scores_of(logits.polarity),
            confidences,
            intensities,
            list(map(Evidence, *rounded(parts).tolist())),
            near,
            similarities,
            weights,
            cases_to_show(near, similarities, weights),
        )


def weigh_cases(near: Neighbours, domains: Array) -> tuple[Array, Array]:
    """Each neighbour's similarity, from 0 to 1, and what it adds to its document's logit."""
    similarities = np.minimum(near.scores / UNIT**2, 1)
    weights = public_cases.votes(similarities, near.stars)
    if len(own := near.segments.nonzero()[0]):
        similarities[own] *= own_cases.domain_weights(domains)[near.rows[own], near.domains[own]]
        weights[own] = similarities[own] * near.learned_weights[own]
    return similarities, weights


def with_cases(logits: Logits, cases: Array, own: Array) -> Logits:
    """Add what all `cases` say. The user's `own` add opinion as far as they strengthen the verdict."""
    polarity = logits.polarity + cases
    return Logits(polarity, logits.opinion + np.abs(polarity) - np.abs(polarity - own), logits.mixed)


def cases_to_show(near: Neighbours, similarities: Array, weights: Array) -> Array:
    """The closest, except that a user's case that moved the verdict displaces a public one."""
    if not near.segments.any():
        return leading(near.rows, SHOWN_CASES)
    shown = strongest(near.rows, similarities + np.abs(weights) * (near.segments > 0), SHOWN_CASES)
    in_order: Array = shown[strongest(near.rows[shown], similarities[shown], SHOWN_CASES)]
    return in_order
