"""The paper profile: sections 3.3 and 3.4. docs/paper.md lists the choices that the paper leaves open."""

from collections.abc import Sequence

import msgspec
import numpy as np
from msgspec.structs import replace

from rts.arrays import (
    Array,
    firsts,
    leading,
    locate,
    offsets_by,
    offsets_of,
    rows_of,
    sizes_of,
    sort_pairs,
    strongest,
    total,
)
from rts.batch import Batch
from rts.casebase.engine import UNIT, IndexName, quantise
from rts.casebase.version import Version
from rts.models.words import Magnitudes
from rts.profiles.base import SHOWN_CASES, Precedents, Search, Verdicts
from rts.records import Evidence, Label
from rts.tables import Bags, Hits, Queries, Terms, Tokens
from rts.text.languages import ENGLISH
from rts.text.modifiers import phrases, stems
from rts.text.ngrams import NEGATORS
from rts.text.tokens import WORD, split

QUERY_TERMS, CASES = 4, 25
_K1, _B = 1.2, 0.75  # BM25's usual parameters, and Lucene's defaults
_TOP_BM25 = 25.5  # BM25 weights are stored in steps of a tenth.
_LEAST_LOG = -600  # The exponential of much less than this would underflow a float64.


class Neighbours(msgspec.Struct, frozen=True):
    """The retrieved cases of all segments, by document and then best first. Each array is (neighbours,)."""

    rows: Array  # The document that the case was found for
    scores: Array
    segments: Array
    cases: Array
    stars: Array
    domains: Array


class PaperProfile:
    index: IndexName = "paper"
    languages = ENGLISH
    hides_names = False

    def tokenize(self, texts: Sequence[str], version: Version) -> Tokens:
        return split(texts, stem=True)

    def rank_domains(self, batch: Batch, tokens: Tokens, version: Version) -> Batch:
        model = version.stem_domain_model
        return replace(batch, domains=model.rank(tokens), domain_names=model.names)

    def form_query(self, batch: Batch, tokens: Tokens, domains: Array, version: Version) -> Batch:
        terms = query_terms(tokens, version.magnitudes)
        return replace(batch, terms=terms, queries=[queries(terms)] * len(version.segments))

    def retrieve(self, queries: list[Queries], search: Search) -> list[Hits]:
        """A query that finds nothing in any segment loses its last term, and is sent again."""
        hits = search(queries)
        while True:
            unanswered = np.all([sizes_of(found.offsets) == 0 for found in hits], axis=0)
            queries = [_relax(query, unanswered) for query in queries]
            if not len(queries[0].bags.keys):
                return hits
            hits = [_join(old, new) for old, new in zip(hits, search(queries), strict=True)]

    def judge(self, batch: Batch, version: Version) -> Verdicts:
        assert batch.terms is not None and batch.domains is not None
        return judge(neighbours(batch.hits, batch.domain_names, version), batch.terms, batch.domains)


def neighbours(hits: list[Hits], names: list[str], version: Version) -> Neighbours:
    """The hits of all segments together, and at most CASES for each document."""
    parts = [
        (
            rows_of(found.offsets),
            found.scores,
            np.full(len(found.cases), place),
            found.cases,
            segment.stars[found.cases].astype(np.float64),
            segment.columns_in(names)[segment.domains[found.cases]],
        )
        for place, (segment, found) in enumerate(zip(version.segments.values(), hits, strict=True))
    ]
    if len(parts) == 1:
        return Neighbours(*parts[0])
    joined = Neighbours(*(np.concatenate(column) for column in zip(*parts, strict=True)))
    order = np.lexsort((-joined.scores, joined.rows))
    order = order[leading(joined.rows[order], CASES)]
    return Neighbours(*(column[order] for column in msgspec.structs.astuple(joined)))


def _relax(queries: Queries, unanswered: Array) -> Queries:
    rows = rows_of(queries.bags.offsets)
    last = np.arange(1, len(rows) + 1) == queries.bags.offsets[rows + 1]
    return replace(queries, bags=queries.bags.where(unanswered[rows] & ~last))


def _join(old: Hits, new: Hits) -> Hits:
    rows = np.concatenate([rows_of(old.offsets), rows_of(new.offsets)])
    order = rows.argsort(kind="stable")
    cases, scores = np.concatenate([old.cases, new.cases]), np.concatenate([old.scores, new.scores])
    return Hits(offsets_by(rows, len(old.offsets) - 1), cases[order], scores[order])


def query_terms(tokens: Tokens, magnitudes: Magnitudes) -> Terms:
    """The four words of greatest magnitude, each where it first occurs and with any modifier there."""
    words = (tokens.kinds == WORD).nonzero()[0]
    keys, places = sort_pairs(tokens.keys[words], words)
    rows = rows_of(tokens.offsets)
    first = firsts(keys) | firsts(rows[places])
    found, entries = locate(magnitudes.keys, keys[first])
    places, entries = sort_pairs(places[first][found], entries)
    chosen = strongest(rows[places], magnitudes.values[entries], QUERY_TERMS)
    places, entries = places[chosen].astype(np.int64), entries[chosen]

    keys, left, right = _expand(tokens, places)
    # A modifier and its word can both be chosen, and grow into the same phrase.
    kept = np.sort(np.unique(rows[places] << 32 | keys, return_index=True)[1])
    negators = offsets_of(np.isin(tokens.keys, stems(NEGATORS)))
    negated = negators[places] > negators[left]
    weights = magnitudes.values[entries] * magnitudes.signs[entries] * np.where(negated, -1, 1)
    offsets = offsets_by(rows[places[kept]], len(tokens.offsets) - 1)
    return Terms(offsets, keys[kept], tokens.starts[left[kept]], tokens.ends[right[kept]], weights[kept])


def _expand(tokens: Tokens, places: Array) -> tuple[Array, Array, Array]:
    """Each word's term, and its first and last token. A modifier before wins, and then the longer phrase."""
    keys, left, right = tokens.keys[places], places, places
    runs = phrases(tokens)
    for run in runs:
        ends = np.minimum(places + run.size - 1, len(tokens.keys) - 1)
        here = run.closed[ends]
        keys, right = np.where(here, run.keys[ends], keys), np.where(here, ends, right)
    for run in runs:
        here = run.opened[places]
        keys = np.where(here, run.keys[places], keys)
        left, right = np.where(here, places - run.size + 1, left), np.where(here, places, right)
    return keys, left, right


def queries(terms: Terms) -> Queries:
    return Queries(Bags(terms.offsets, terms.keys, np.ones(len(terms.keys), np.uint8)), CASES, match_all=True)


def case_bags(tokens: Tokens, eligible: Array) -> Bags:
    """Every stem, stopwords included, and every modifier phrase, weighted by BM25."""
    rows = rows_of(tokens.offsets)
    used, word = eligible[rows], tokens.kinds == WORD
    terms = [(tokens.keys, word), *((run.keys, run.opened | run.closed) for run in phrases(tokens))]
    keys = [keys[here & used] for keys, here in terms]
    owners = [rows[here & used].astype(np.int32) for _, here in terms]
    all_keys, cases = sort_pairs(np.concatenate(keys), np.concatenate(owners))
    starts = (firsts(all_keys) | firsts(cases)).nonzero()[0]
    counts = np.diff(starts, append=len(cases)).astype(np.float32)
    all_keys, cases = all_keys[starts], cases[starts]

    holders = np.diff(firsts(all_keys).nonzero()[0], append=len(cases))
    rarity = np.log(1 + (eligible.sum() - holders + 0.5) / (holders + 0.5)).astype(np.float32).repeat(holders)
    lengths = np.bincount(rows[word & used], minlength=len(eligible))
    damping = _K1 * (1 - _B + _B * lengths * eligible.sum() / max(lengths.sum(), 1))
    weights = quantise(rarity * counts * (_K1 + 1) / (counts + damping.astype(np.float32)[cases]) / _TOP_BM25)
    cases, order = sort_pairs(cases, np.arange(len(cases)))
    return Bags(offsets_by(cases, len(eligible)), all_keys[order], weights[order])


def judge(near: Neighbours, terms: Terms, log_weights: Array) -> Verdicts:
    """Half of sc(d) = sum((stars - 3) * domain weight) / cases, so that it runs from -1 to 1."""
    count, domains = log_weights.shape
    retrieved = np.maximum(np.bincount(near.rows, minlength=count), 1)
    polarities = (near.stars - 3) / 2
    # Summed within each domain first: where the nearest one's cases cancel, the next must still decide.
    sums = (
        total(near.rows * domains + near.domains, polarities, count * domains)
        .round(5)
        .reshape(count, domains)
    )
    logs = np.where(sums != 0, log_weights, -np.inf)
    # Domain weights can be too small for a float. Scaled by the largest, they still give the sum its sign.
    largest = np.nan_to_num(logs.max(1), neginf=0)
    relative = (sums * np.exp(logs - largest[:, None])).sum(1)
    scores = relative * np.exp(np.maximum(largest, _LEAST_LOG)) / retrieved
    labels: list[Label] = [
        "positive" if s > 0 else "negative" if s < 0 else "neutral" for s in scores.tolist()
    ]
    similarities = near.scores / (UNIT * np.diff(terms.offsets)[near.rows])
    absent = [None] * count
    weights = polarities * np.exp(log_weights[near.rows, near.domains]) / retrieved[near.rows]
    evidence = [Evidence(terms=0.0, other_terms=0.0, cases=score, bias=0.0) for score in scores.tolist()]
    cited = Precedents(near.rows, near.segments, near.cases, np.zeros_like(near.cases), similarities, weights)
    shown = cited.where(leading(near.rows, SHOWN_CASES))
    return Verdicts(labels, scores.tolist(), absent, absent, evidence, [[] for _ in labels], shown)
