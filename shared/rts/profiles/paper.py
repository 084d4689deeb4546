"""The paper profile: sections 3.3 and 3.4. docs/paper.md lists the choices that the paper leaves open."""

import numpy as np

from rts.arrays import Array, firsts, locate, offsets_by, rows_of, sort_pairs, strongest, total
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

    keys, left, right = tokens.keys[places], places, places
    for applies, phrase_keys, before, after in phrases(tokens):
        here = applies[places]
        keys = np.where(here, phrase_keys[places], keys)
        left, right = np.where(here, places - before, left), np.where(here, places + after, right)
    # A modifier and its word can both be chosen, and grow into the same phrase.
    kept = np.sort(np.unique(rows[places] << 32 | keys, return_index=True)[1])
    negated = (left < places) & np.isin(tokens.keys[left], stems(NEGATORS))
    weights = magnitudes.values[entries] * magnitudes.signs[entries] * np.where(negated, -1, 1)
    offsets = offsets_by(rows[places[kept]], len(tokens.offsets) - 1)
    return Terms(offsets, keys[kept], tokens.starts[left[kept]], tokens.ends[right[kept]], weights[kept])


def queries(terms: Terms) -> Queries:
    return Queries(Bags(terms.offsets, terms.keys, np.ones(len(terms.keys), np.uint8)), CASES, match_all=True)


def case_bags(tokens: Tokens, eligible: Array) -> Bags:
    """Every stem, stopwords included, and every modifier phrase, weighted by BM25."""
    rows = rows_of(tokens.offsets)
    used, word = eligible[rows], tokens.kinds == WORD
    ways = phrases(tokens)
    # A pair of modifiers is a phrase of both its words, and must count once.
    kept = [way.applies & used for way in ways]
    kept[1] &= ~np.roll(kept[2], -1)
    keys = [way.keys[here] for way, here in zip(ways, kept, strict=True)]
    owners = [rows[here].astype(np.int32) for here in kept]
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
    count = len(log_weights)
    logs = log_weights[near.rows, near.domains]
    largest = np.full(count, -np.inf)
    np.maximum.at(largest, near.rows, logs)
    # Domain weights can be too small for a float. Scaled by the largest, they still give the sum its sign.
    relative = (near.stars - 3) / 2 * np.exp(logs - largest[near.rows])
    scale = np.exp(np.maximum(largest, -600)) / np.maximum(np.bincount(near.rows, minlength=count), 1)
    scores = total(near.rows, relative, count) * scale
    labels: list[Label] = [
        "positive" if s > 0 else "negative" if s < 0 else "neutral" for s in scores.tolist()
    ]
    similarities = near.scores / (UNIT * np.diff(terms.offsets)[near.rows])
    absent = [None] * count
    weights = relative * scale[near.rows]
    return Verdicts(
        labels, scores.tolist(), absent, absent, scores, similarities, weights, np.arange(len(logs))
    )
