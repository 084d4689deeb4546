"""The paper profile: sections 3.3 and 3.4. docs/paper.md lists the choices that the paper leaves open."""

import numpy as np

from rts.arrays import Array, firsts, locate, offsets_by, offsets_of, rows_of, sort_pairs, strongest, total
from rts.batch import Terms
from rts.casebase.engine import UNIT, Bags, Queries, quantise
from rts.model.words import Magnitudes
from rts.profiles.verdicts import Neighbours, Verdicts
from rts.records import Label
from rts.text.grams import NEGATORS
from rts.text.modifiers import phrases, stems
from rts.text.tokens import WORD, Tokens

QUERY_TERMS, CASES = 4, 25
_K1, _B = 1.2, 0.75
_TOP_BM25 = 25.5  # BM25 weights are stored in steps of a tenth.
_LEAST_LOG = -600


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
    leanings = (near.stars - 3) / 2
    # Summed within each domain first: where the nearest one's cases cancel, the next must still decide.
    sums = (
        total(near.rows * domains + near.domains, leanings, count * domains).round(5).reshape(count, domains)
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
    weights = leanings * np.exp(log_weights[near.rows, near.domains]) / retrieved[near.rows]
    order = np.arange(len(weights))
    return Verdicts(labels, scores.tolist(), absent, absent, scores, similarities, weights, order)
