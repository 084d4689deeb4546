"""Stage 3: find the terms that carry each document's sentiment, and make them a query (section 3.3.1)."""

from msgspec.structs import replace

from rts.arrays import Array
from rts.batch import Batch
from rts.casebase.version import Version
from rts.model import reading
from rts.profiles import learned, lessons, paper
from rts.profiles.targets import judge_targets
from rts.text.grams import grams_of
from rts.text.tokens import Tokens, split


def form_query(batch: Batch, version: Version) -> Batch:
    assert batch.tokens is not None and batch.domains is not None
    if batch.profile == "paper":
        return _paper(batch, batch.tokens, version)
    return _learned(batch, batch.tokens, batch.domains, version)


def _paper(batch: Batch, tokens: Tokens, version: Version) -> Batch:
    terms = paper.query_terms(tokens, version.magnitudes)
    targets = {}
    if any(document.targets for document in batch.documents):
        # The paper has no targets, so the term model judges them, on words that are not stemmed.
        texts = [(document.text or "") if document.targets else "" for document in batch.documents]
        words, model = split(texts, known=version.model.words["rts"].keys), version.model.terms
        grams = grams_of(words)
        charges = model.table.charges(grams)
        targets = judge_targets(
            batch, model, words, grams, charges, reading.read(model, words, grams, charges)[0]
        )
    return replace(
        batch,
        tokens=None,
        terms=terms,
        targets=targets,
        queries=[paper.queries(terms)] * len(version.segments),
    )


def _learned(batch: Batch, tokens: Tokens, domains: Array, version: Version) -> Batch:
    model = version.model.terms
    grams = grams_of(tokens)
    charges = model.table.charges(grams)
    leaning, parts = reading.read(model, tokens, grams, charges)
    terms = learned.query_terms(tokens, grams, charges, parts)
    queries = [
        lessons.queries(grams, len(batch.documents), segment.lessons.lexicon)
        if segment.lessons
        else learned.queries(terms, domains.argmax(1))
        for segment in version.segments.values()
    ]
    targets = judge_targets(batch, model, tokens, grams, charges, leaning)
    return replace(batch, tokens=None, terms=terms, leaning=leaning, targets=targets, queries=queries)
