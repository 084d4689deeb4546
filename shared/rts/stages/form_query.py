"""Stage 3: find the terms that carry each document's sentiment, and make them a query (section 3.3.1)."""

from msgspec.structs import replace

from rts.batch import Batch
from rts.casebase.version import Version
from rts.model import reading
from rts.profiles import learned, lessons, paper
from rts.profiles.targets import judge_targets
from rts.text.grams import grams_of


def form_query(batch: Batch, version: Version) -> Batch:
    tokens = batch.tokens
    assert tokens is not None and batch.domains is not None
    if batch.profile == "paper":
        terms = paper.query_terms(tokens, version.magnitudes)
        return replace(
            batch, tokens=None, terms=terms, queries=[paper.queries(terms)] * len(version.segments)
        )

    model = version.model.terms
    grams = grams_of(tokens)
    charges = model.table.charges(grams)
    leaning, factors = reading.read(model, tokens, grams, charges)
    terms = learned.query_terms(tokens, grams, charges, factors)
    queries = [
        lessons.queries(grams, len(batch.documents), segment.lessons.lexicon)
        if segment.lessons
        else learned.queries(terms, batch.domains.argmax(1))
        for segment in version.segments.values()
    ]
    targets = judge_targets(batch.documents, tokens, grams, charges)
    return replace(batch, tokens=None, terms=terms, leaning=leaning, targets=targets, queries=queries)
