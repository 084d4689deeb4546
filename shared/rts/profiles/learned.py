"""The fast profile, which rts extends: the weightiest phrases are the query, and models and cases judge."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import astuple, replace

from rts.arrays import Array, grouped, leading, offsets_by, rounded, rows_of, sigmoid, strongest, total
from rts.batch import Batch
from rts.casebase.engine import UNIT, IndexName
from rts.casebase.version import Version
from rts.models.domains import DomainModel
from rts.models.terms.phrases import strongest_phrases
from rts.models.terms.sections import bounded
from rts.models.terms.sentences import sentences_of
from rts.profiles import own_cases, public_cases
from rts.profiles.base import SHOWN_CASES, Neighbours, Search, Verdicts, neighbours
from rts.profiles.labels import labels_of, scores_of
from rts.records import Evidence, Passage
from rts.tables import Hits, Logits, Queries, Sentences, Tokens

SHOWN_PASSAGES = 3
_FAINTEST_PASSAGE = 0.1  # A sentence that adds less to the logit is not shown.


class Prediction(NamedTuple):
    """What the models make of a batch, before any case is heard."""

    logits: Logits
    sentence_weights: Array  # What each of the batch's sentences adds to its document's polarity


class LearnedProfile:
    index: IndexName = "rts"
    hides_names = True

    def tokenize(self, texts: Sequence[str], version: Version) -> Tokens:
        return version.model.terms.tokenize(texts)

    def domain_model(self, version: Version) -> DomainModel:
        return version.word_domain_model

    def form_query(self, batch: Batch, tokens: Tokens, domains: Array, version: Version) -> Batch:
        model = version.model.terms
        reading = model.read(bounded(model, tokens))
        terms = strongest_phrases(reading)
        queries = [public_cases.queries(terms, domains.argmax(1))]
        if version.taught:
            queries.append(own_cases.queries(reading.features.ngrams, len(domains), version.taught.lexicon))
        return replace(
            batch, terms=terms, logits=reading.logits, sentences=sentences_of(reading), queries=queries
        )

    def retrieve(self, queries: list[Queries], search: Search) -> list[Hits]:
        return search(queries)

    def predict(self, batch: Batch, version: Version) -> Prediction:
        assert batch.logits is not None and batch.sentences is not None
        return Prediction(batch.logits, batch.sentences.weights)

    def judge(self, batch: Batch, version: Version) -> Verdicts:
        assert batch.terms and batch.logits and batch.sentences and batch.domains is not None
        count, near = len(batch.documents), neighbours(batch.hits, version)
        predicted, sentence_weights = self.predict(batch, version)
        learned = version.taught.weights[batch.profile] if version.taught else np.zeros((3, 0))
        similarities, weights = weigh_cases(near, batch.domains, learned)
        cases = np.array([total(near.rows, its, count) for its in weights])
        logits = Logits(*(cases + astuple(predicted)))

        by_terms, bias = batch.logits.polarity, np.full(count, version.model.terms.bias)
        shown_terms = total(rows_of(batch.terms.offsets), rounded(batch.terms.weights), count)
        parts = [shown_terms, by_terms - bias - shown_terms, cases[0], bias, predicted.polarity - by_terms]
        confidences, intensities = rounded(
            sigmoid(np.array([np.abs(logits.polarity), logits.opinion]))
        ).tolist()
        return Verdicts(
            labels_of(logits),
            scores_of(logits.polarity),
            confidences,
            intensities,
            list(map(Evidence, *rounded(np.array(parts)).tolist())),
            weightiest_passages(batch.sentences, sentence_weights, batch.texts),
            near,
            similarities,
            weights[0],
            cases_to_show(near, similarities, weights[0]),
        )


def weigh_cases(near: Neighbours, domains: Array, learned: Array) -> tuple[Array, Array]:
    """Each neighbour's similarity, from 0 to 1, and what it adds to each of its document's three logits.

    `learned` is (3, the user's cases), and the second result (3, neighbours).
    """
    similarities = np.minimum(near.scores / UNIT**2, 1)
    weights = np.zeros((3, len(similarities)))
    weights[0] = public_cases.votes(similarities, near.stars)
    if len(own := near.segments.nonzero()[0]):
        similarities[own] *= own_cases.domain_weights(domains)[near.rows[own], near.domains[own]]
        weights[:, own] = similarities[own] * learned[:, near.cases[own]]
    return similarities, weights


def cases_to_show(near: Neighbours, similarities: Array, weights: Array) -> Array:
    """The closest, except that a user's case that moved the verdict displaces a public one."""
    if not near.segments.any():
        return leading(near.rows, SHOWN_CASES)
    shown = strongest(near.rows, similarities + np.abs(weights) * (near.segments > 0), SHOWN_CASES)
    in_order: Array = shown[strongest(near.rows[shown], similarities[shown], SHOWN_CASES)]
    return in_order


def weightiest_passages(sentences: Sentences, weights: Array, texts: list[str]) -> list[list[Passage]]:
    """Each text's sentences that add most to its logit, either way, weightiest first."""
    rows, sizes = rows_of(sentences.offsets), np.abs(weights)
    shown = strongest(rows, sizes, SHOWN_PASSAGES)
    shown = shown[sizes[shown] >= _FAINTEST_PASSAGE]
    ends = np.minimum(sentences.ends[shown], np.array([len(text) for text in texts])[rows[shown]])
    spans = zip(sentences.starts[shown].tolist(), ends.tolist(), strict=True)
    scores = rounded(np.tanh(weights[shown].astype(np.float64) / 2)).tolist()
    return grouped(list(map(Passage, spans, scores)), offsets_by(rows[shown], len(texts)))
