"""The fast profile, which rts extends: models judge, the user's cases correct, and precedents are cited."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from rts.arrays import Array, grouped, offsets_by, rounded, rows_of, sigmoid, strongest, total
from rts.batch import Batch
from rts.casebase.engine import IndexName
from rts.casebase.segment import JUDGES
from rts.casebase.version import Version
from rts.models import heads
from rts.models.terms.phrases import strongest_phrases
from rts.models.terms.sections import bounded
from rts.models.terms.sentences import sentences_of
from rts.profiles import foreign_cases, own_cases, precedents
from rts.profiles.base import OWN, PUBLIC, Contributions, Prediction, Search, Verdicts
from rts.profiles.labels import LABELS, label_numbers, scores_of
from rts.records import Evidence, Passage
from rts.tables import Hits, Queries, Tokens
from rts.text.languages import ENGLISH

SHOWN_PASSAGES = 3
_FAINTEST_PASSAGE = 0.1  # A sentence that adds less to the logit is not shown.


class LearnedProfile:
    index: IndexName = "rts"
    languages = ENGLISH
    hides_names = True

    def tokenize(self, texts: Sequence[str], version: Version) -> Tokens:
        return version.model.terms.tokenize(texts)

    def rank_domains(self, batch: Batch, tokens: Tokens, version: Version) -> Batch:
        subjects, model = version.model.vectors.read(tokens), version.word_domain_model
        domains = model.rank(tokens, subjects.vectors)
        return replace(batch, subjects=subjects, domains=domains, domain_names=model.words.names)

    def form_query(self, batch: Batch, tokens: Tokens, domains: Array, version: Version) -> Batch:
        assert batch.subjects is not None
        model = version.model.terms
        reading = model.read(bounded(model, tokens))
        queries = [precedents.queries(batch.subjects, reading.logits)]
        if version.taught:
            texts = batch.texts
            ngrams = foreign_cases.with_bags(
                own_cases.bags_of(reading), {row: texts[row] for row in batch.foreign}
            )
            batch, queries = replace(batch, ngrams=ngrams), [*queries, Queries(ngrams, own_cases.CASES)]
        terms, sentences = strongest_phrases(reading), sentences_of(reading)
        return replace(batch, terms=terms, logits=reading.logits, sentences=sentences, queries=queries)

    def retrieve(self, queries: list[Queries], search: Search) -> list[Hits]:
        return search(queries)

    def predict(self, batch: Batch, version: Version) -> Prediction:
        assert batch.logits is not None and batch.sentences is not None
        count = len(batch.documents)
        judges, vectors = np.zeros(count, np.int64), np.zeros((count, heads.WIDTH), np.int8)
        its = batch.sentences
        sentences = Contributions(rows_of(its.offsets), its.starts, its.ends, its.weights)
        return Prediction(batch.logits, sentences, judges, vectors)

    def judge(self, batch: Batch, version: Version) -> Verdicts:
        assert batch.terms and batch.logits and batch.subjects
        count, predicted = len(batch.documents), self.predict(batch, version)
        taught = own_cases.apply(batch, predicted, batch.hits[OWN], version) if version.taught else None
        logits = taught.logits if taught else predicted.logits

        labels, segments = label_numbers(logits), version.segments
        cited = [
            precedents.from_public(segments["public"], batch.hits[PUBLIC], batch.subjects.vectors, labels)
        ]
        if taught:
            cited.append(precedents.from_own(taught.found))

        has_terms = predicted.judges != JUDGES.index("multilingual")
        by_terms, by_models = np.where(has_terms, batch.logits.polarity, 0), predicted.logits.polarity
        bias = np.where(has_terms, version.model.terms.bias, 0)
        shown_terms = total(rows_of(batch.terms.offsets), rounded(batch.terms.weights), count)
        by_cases = logits.polarity - by_models
        parts = [shown_terms, by_terms - bias - shown_terms, by_cases, bias, by_models - by_terms]
        confidences, intensities = rounded(
            sigmoid(np.array([np.abs(logits.polarity), logits.opinion]))
        ).tolist()
        return Verdicts(
            [LABELS[number] for number in labels.tolist()],
            scores_of(logits.polarity),
            confidences,
            intensities,
            list(map(Evidence, *rounded(np.array(parts)).tolist())),
            weightiest_passages(predicted.sentences, batch.texts),
            precedents.to_show(cited),
            taught.labelled if taught else {},
        )


def weightiest_passages(sentences: Contributions, texts: list[str]) -> list[list[Passage]]:
    """Each text's sentences that add most to its logit, either way, weightiest first."""
    rows, sizes = sentences.rows, np.abs(sentences.weights)
    shown = strongest(rows, sizes, SHOWN_PASSAGES)
    shown = shown[sizes[shown] >= _FAINTEST_PASSAGE]
    ends = np.minimum(sentences.ends[shown], np.array([len(text) for text in texts])[rows[shown]])
    spans = zip(sentences.starts[shown].tolist(), ends.tolist(), strict=True)
    scores = rounded(np.tanh(sentences.weights[shown].astype(np.float64) / 2)).tolist()
    return grouped(list(map(Passage, spans, scores)), offsets_by(rows[shown], len(texts)))
