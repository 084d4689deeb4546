"""The rts profile: queries of the phrases that weigh most, and a verdict from terms and cases together."""

from functools import cache

import numpy as np

from rts.arrays import (
    Array,
    ends_of,
    firsts,
    leading,
    offsets_by,
    rounded,
    rows_of,
    sigmoid,
    sort_pairs,
    strongest,
    total,
)
from rts.batch import Leaning, Terms
from rts.casebase.engine import UNIT, Bags, Queries, quantise
from rts.model.terms import Charges, TermModel
from rts.profiles import lessons
from rts.profiles.verdicts import SHOWN_CASES, Neighbours, Verdicts
from rts.records import Label
from rts.text.grams import Grams
from rts.text.tokens import FACE, WORD, Tokens, combine, vocabulary
from rts.text.wordlist import WordList

QUERY_TERMS, CASES = 8, 10
KEPT_CASES = 32  # For each term in the public index
_IN_DOMAIN_TERMS = 4
_IN_DOMAIN_WEIGHT = 0.6
_BINDING = 0.3  # A pair or triple at least this strong is shown whole.
_NEGATOR_REACH = 4
_FAINTEST = 0.01
_JOINS = 2
_MIXED_LEAST, _MIXED_RATIO = 0.3, 0.5
_LABELS: list[Label] = ["negative", "positive", "mixed", "neutral"]


@cache
def _glue() -> WordList:
    joiners = vocabulary("and or")
    others = vocabulary(
        "the a an i it this that is was are were be to of in on for with my we they you at as has have"
    )
    return WordList(np.concatenate([joiners, others]), np.repeat([_JOINS, 1], [len(joiners), len(others)]))


def query_terms(tokens: Tokens, grams: Grams, charges: Charges, parts: Array) -> Terms:
    """Join tokens into phrases where a strong n-gram or a negation binds them, and keep the weightiest.

    A phrase weighs what all the n-grams that end in it add to the logit, here and wherever it is repeated.
    """
    word = tokens.kinds == WORD
    sizes = np.abs(charges.polarity)
    binds = (sizes[1:] >= _BINDING) & (sizes[1:] >= sizes[0] / 2)
    joined = binds[0] | binds[1]
    joined[:-1] |= binds[1, 1:]
    for token in ((grams.negation > 0) & (sizes[0] >= _BINDING)).nonzero()[0].tolist():
        if (back := grams.negation.item(token)) <= _NEGATOR_REACH:
            joined[token - back + 1 : token + 1] = True
    joined &= word
    glue = _glue()(tokens.keys)
    joined[1:] &= word[:-1] & (glue[:-1] != _JOINS)
    joined[:1] = False
    starts = (~joined).nonzero()[0]
    ends = ends_of(starts, len(word))
    weights = np.add.reduceat(parts, starts)
    # A phrase is searched for by its strongest word.
    ranked = sizes[0].view(np.int32).astype(np.int64) << 32 | grams.keys[0]
    keys = np.maximum.reduceat(ranked, starts).astype(np.uint32)

    # "flimsy and" is shown as "flimsy", and "the" alone not at all.
    ends -= glue[ends - 1] == _JOINS
    telling = np.logical_or.reduceat((word > (glue > 0)) | (tokens.kinds == FACE), starts)
    candidates = (telling & (np.abs(weights) >= _FAINTEST)).nonzero()[0]
    rows = grams.rows[starts[candidates]]
    best = strongest(rows, np.abs(weights[candidates]), 2 * QUERY_TERMS)
    rows, candidates = rows[best], candidates[best]
    sorted_keys, order = sort_pairs(keys[candidates], np.arange(len(rows)))
    heads = (firsts(sorted_keys) | firsts(rows[order])).nonzero()[0]
    sums = np.add.reduceat(weights[candidates[order]], heads)
    best = strongest(rows[order[heads]], np.abs(sums), QUERY_TERMS)
    rows, chosen = rows[order[heads[best]]], candidates[order[heads[best]]]
    offsets = offsets_by(rows, len(tokens.offsets) - 1)
    return Terms(
        offsets, keys[chosen], tokens.starts[starts[chosen]], tokens.ends[ends[chosen] - 1], sums[best]
    )


def bags(terms: Terms, domains: Array) -> Bags:
    """Unit vectors of the terms. The strongest recur as terms of one domain, to draw its cases closer."""
    count, rows = len(domains), rows_of(terms.offsets)
    again = leading(rows, _IN_DOMAIN_TERMS)
    sizes = np.sqrt(np.abs(terms.weights))
    keys = np.concatenate([terms.keys, combine(terms.keys[again], domains[rows[again]].astype(np.uint32))])
    sizes = np.concatenate([sizes, _IN_DOMAIN_WEIGHT * sizes[again]])
    rows = np.concatenate([rows, rows[again]])
    weights = quantise(sizes / np.sqrt(total(rows, sizes**2, count) + 1e-9)[rows])
    order = rows.argsort(kind="stable")
    return Bags(offsets_by(rows, count), keys[order], weights[order])


def queries(terms: Terms, nearest_domains: Array) -> Queries:
    return Queries(bags(terms, nearest_domains), CASES)


def decide(leaning: Leaning) -> tuple[list[Label], list[float]]:
    """Labels and scores."""
    logits = leaning.terms + leaning.bias
    mixed = leaning.conflict > np.maximum(_MIXED_LEAST, _MIXED_RATIO * np.abs(logits))
    labels = np.where(leaning.opinion < 0, 3, np.where(mixed, 2, logits >= 0))
    scores = np.copysign(np.maximum(rounded(np.tanh(np.abs(logits) / 2), 6), 1e-6), logits)
    return [_LABELS[label] for label in labels.tolist()], scores.tolist()


def judge(near: Neighbours, leaning: Leaning, domains: Array, model: TermModel) -> Verdicts:
    """logit = terms + bias + the sum of similarity times weight over the cases."""
    count, similarities = len(leaning.terms), np.minimum(near.scores / UNIT**2, 1)
    weights = similarities * (near.stars - 3) * (model.vote / 2 / CASES)
    cases, opinion = total(near.rows, weights, count), leaning.opinion
    shown = leading(near.rows, SHOWN_CASES)
    if len(own := (near.segments > 0).nonzero()[0]):
        similarities[own] *= lessons.reach(domains)[near.rows[own], near.domains[own]]
        weights[own] = similarities[own] * near.learned[own]
        cases = total(near.rows, weights, count)
        # The user's cases add opinion as far as they strengthen the verdict, and remove it as they weaken it.
        logits = leaning.terms + leaning.bias + cases
        opinion = opinion + np.abs(logits) - np.abs(logits - total(near.rows[own], weights[own], count))
        # One that moved the verdict is shown before a public case that is only closer.
        shown = strongest(near.rows, similarities + np.abs(weights) * (near.segments > 0), SHOWN_CASES)
        shown = shown[strongest(near.rows[shown], similarities[shown], SHOWN_CASES)]
    heard = Leaning(leaning.terms + cases, leaning.bias, opinion, leaning.conflict)
    confidences, intensities = rounded(
        sigmoid(np.array([np.abs(heard.terms + heard.bias), opinion]))
    ).tolist()
    return Verdicts(*decide(heard), confidences, intensities, cases, similarities, weights, shown)
