"""The paper profile's stages with one step changed, as in sections 3.4 and 4.4."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from rts.arrays import Array, firsts, locate, offsets_by, rows_of, sort_pairs, strongest
from rts.batch import Batch
from rts.casebase.version import Version
from rts.profiles import paper
from rts.records import Document
from rts.stages import form_query, rank_domains, retrieve, score, tokenize
from rts.tables import Terms, Tokens
from rts.text.modifiers import stems
from rts.text.tokens import WORD

STOPWORDS = (
    "a about after again all also am an and any are as at be because been before being both but by can could "
    "did didn't do does doesn't don't down during each few for from had has have he her here him his how i "
    "i'd i'll i'm i've if in into is isn't it it's just me more most my no nor not of off on once only or "
    "other our out over she should so some such than that the their them then there these they this those "
    "through to too under until up very was wasn't we were what when where which while who why will with "
    "would you your"
)
_BATCH = 500


def weights_by_rank(log_weights: Array) -> Array:
    """Log weights in proportion to 1 for the nearest domain, 1/2 for the next, and so on."""
    shares = 1 / (1 + (-log_weights).argsort(axis=1, kind="stable").argsort(axis=1))
    logs: Array = np.log(shares / shares.sum(1, keepdims=True))
    return logs


def frequent_terms(tokens: Tokens, known: Array) -> Terms:
    """A similarity query: each text's most frequent `known` stems, bar stopwords. The earlier wins a tie."""
    words = ((tokens.kinds == WORD) & ~np.isin(tokens.keys, stems(STOPWORDS))).nonzero()[0]
    keys, places = sort_pairs(tokens.keys[words], words)
    rows = rows_of(tokens.offsets)
    starts = (firsts(keys) | firsts(rows[places])).nonzero()[0]
    found, _ = locate(known, keys[starts])
    places, counts = sort_pairs(places[starts][found], np.diff(starts, append=len(keys))[found])
    chosen = strongest(rows[places], counts, paper.QUERY_TERMS)
    places = places[chosen]
    offsets = offsets_by(rows[places], len(tokens.offsets) - 1)
    return Terms(
        offsets, tokens.keys[places], tokens.starts[places], tokens.ends[places], 1.0 * counts[chosen]
    )


def paper_scores(documents: Sequence[Document], version: Version) -> dict[str, list[float | None]]:
    """Each document's score by the paper's RTS: as it is, with rank weights, and with similarity queries."""
    scores: defaultdict[str, list[float | None]] = defaultdict(list)
    for start in range(0, len(documents), _BATCH):
        batch = Batch(version=version.id, profile="paper", documents=list(documents[start : start + _BATCH]))
        batch = rank_domains(tokenize(batch, version), version)
        assert batch.tokens is not None and batch.domains is not None
        terms = frequent_terms(batch.tokens, version.magnitudes.keys)
        similar = replace(batch, terms=terms, queries=[paper.queries(terms)] * len(version.segments))
        found = retrieve(form_query(batch, version), version)
        for method, variant in (
            ("paper", found),
            ("paper_by_rank", replace(found, domains=weights_by_rank(batch.domains))),
            ("similarity_queries", retrieve(similar, version)),
        ):
            scores[method] += [result.score for result in score(variant, version)]
    return scores
