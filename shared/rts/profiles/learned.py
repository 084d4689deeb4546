"""The rts profile: queries of the phrases that weigh most, and a verdict from terms and cases together."""

import numpy as np

from rts.arrays import Array, firsts, leading, offsets_by, rows_of, sigmoid, sort_pairs, strongest, total
from rts.batch import Leaning, Terms
from rts.casebase.engine import UNIT, Bags, Queries, quantise
from rts.model.terms import Charges, TermModel
from rts.profiles import lessons
from rts.profiles.verdicts import Neighbours, Verdicts
from rts.records import Label
from rts.text.grams import Grams
from rts.text.tokens import FACE, WORD, Tokens, combine

QUERY_TERMS, CASES = 8, 10
KEPT_CASES = 64  # For each term in the public index
_IN_DOMAIN_TERMS = 4
_IN_DOMAIN_WEIGHT = 0.6
_BINDING = 0.25  # A pair or triple at least this strong is shown whole.
_NEGATOR_REACH = 4
_MIXED_LEAST, _MIXED_RATIO = 0.3, 0.5
_LABELS: list[Label] = ["negative", "positive", "mixed", "neutral"]


def query_terms(tokens: Tokens, grams: Grams, charges: Charges, parts: Array) -> Terms:
    """Join tokens into phrases where a strong n-gram or a negation binds them, and keep the weightiest.

    A phrase weighs what all the n-grams that end in it add to the logit, here and wherever it is repeated.
    """
    word = tokens.kinds == WORD
    sizes = np.abs(charges.polarity)
    binds = (sizes[1:] >= _BINDING) & (sizes[1:] >= sizes[0] / 2)
    joined = binds[0] | binds[1]
    joined[:-1] |= binds[1, 1:]
    negated = ((grams.negation > 0) & (grams.negation <= _NEGATOR_REACH) & (sizes[0] >= _BINDING)).nonzero()[
        0
    ]
    for back in range(_NEGATOR_REACH):
        joined[negated[grams.negation[negated] > back] - back] = True
    joined &= word
    joined[1:] &= word[:-1]
    joined[:1] = False
    starts = (~joined).nonzero()[0]
    ends = np.append(starts, len(word))[1:]
    weights = np.add.reduceat(parts, starts)
    # A phrase is searched for by its strongest word.
    ranked = sizes[0].view(np.int32).astype(np.int64) << 32 | grams.keys[0]
    keys = np.maximum.reduceat(ranked, starts).astype(np.uint32)

    kinds = tokens.kinds[starts]
    candidates = (((kinds == WORD) | (kinds == FACE)) & (np.abs(weights) >= 0.005)).nonzero()[0]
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
    scores = np.copysign(np.maximum(np.abs(np.tanh(logits / 2)).round(6), 1e-6), logits)
    return [_LABELS[label] for label in labels.tolist()], scores.tolist()


def judge(near: Neighbours, leaning: Leaning, domains: Array, model: TermModel) -> Verdicts:
    """logit = terms + bias + the sum of similarity times weight over the cases."""
    count, public = len(leaning.terms), np.isnan(near.learned)
    similarities = np.minimum(near.scores / UNIT**2, 1)
    learned = near.learned * lessons.reach(domains)[near.rows, near.domains]
    weights = similarities * np.where(public, (near.stars - 3) / 2 * model.vote / CASES, learned)
    cases = total(near.rows, weights, count)
    taught = total(near.rows, weights * ~public, count)
    logits = leaning.terms + leaning.bias + cases
    # The user's cases add opinion as far as they strengthen the verdict, and remove it as they weaken it.
    opinion = leaning.opinion + np.abs(logits) - np.abs(logits - taught)
    labels, scores = decide(Leaning(leaning.terms + cases, leaning.bias, opinion, leaning.conflict))
    confidences, intensities = sigmoid(np.array([np.abs(logits), opinion])).round(4).tolist()
    return Verdicts(
        labels, scores, confidences, intensities, cases, similarities, weights, np.arange(len(weights))
    )
