"""Sentiment toward a name, judged from the words around its mentions.

Each token speaks of the mention before it or the one after it, whichever it is more closely tied to: in the
same phrase, then clause, then sentence, then nearby. Names in a list ("A and B are great") share it.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from rts.arrays import Array, distinct_pairs, firsts, offsets_by, ranges, shifted, sizes_of, total
from rts.batch import Batch
from rts.models.terms.clauses import TextSums, norms
from rts.models.terms.model import Reading, TermModel
from rts.models.terms.table import NgramWeights
from rts.names import name_of
from rts.profiles.labels import labels_of, scores_of
from rts.records import Label, Span, Target
from rts.tables import Tokens
from rts.text.mentions import mentions
from rts.text.ngrams import Ngrams
from rts.text.tokens import PAUSE, STOP, vocabulary

# By what a token and a mention share: nothing, a sentence, a clause, a phrase. What follows a name is more
# often about it ("It broke.") than what comes before.
_FOLLOWING = np.array([0.4, 0.25, 0.6, 1.0])
_PRECEDING = np.array([0.1, 0.25, 0.5, 1.0])
_FADE = 25  # Tokens over which a tie weakens by a factor of e
_TONE = 0.15  # The share of the whole text's logit that each name gets, which settles faint verdicts
_COMPARED = -0.7  # What "A is better than B" says of B


class _Said(NamedTuple):
    """For each group of mentions, weighted sums over each clause that speaks of it."""

    offsets: Array
    polarity: Array
    squared_scale: Array
    opinion: Array
    length: Array


@cache
def _words() -> tuple[Array, Array]:
    return vocabulary("and or while"), vocabulary("than")


def judge_targets(batch: Batch, model: TermModel, reading: Reading) -> dict[int, list[Target]]:
    """The verdicts for each document that has targets."""
    asked = [row for row, document in enumerate(batch.documents) if document.targets]
    if not asked:
        return {}
    tokens, ngrams, ngram_weights = reading.tokens, reading.features.ngrams, reading.features.weights
    found = [mentions(batch.documents[row].text or "", batch.documents[row].targets) for row in asked]
    places, owners, number = [], [], 0
    for row, targets in zip(asked, found, strict=True):
        first, last = tokens.offsets[row : row + 2].tolist()
        for spans in targets:
            if spans and last > first:
                starts, ends = np.array(spans).T
                begin = np.minimum(tokens.ends[first:last].searchsorted(starts, "right"), last - first - 1)
                places.append(
                    first + np.array([begin, np.maximum(tokens.starts[first:last].searchsorted(ends), begin)])
                )
                owners.append(np.full(len(spans), number))
            number += 1
    if places:
        groups, said = _evidence(np.hstack(places), tokens, ngrams, ngram_weights)
        tones = (reading.logits.polarity[asked] - model.bias).repeat([len(targets) for targets in found])
        labels, scores = _judge(model, np.concatenate(owners), groups, said, tones)
    else:
        labels, scores = ["neutral"] * number, [0.0] * number

    verdicts = iter(zip(labels, scores, strict=True))
    return {
        row: [
            _target(name, spans, batch.reasons[row], *next(verdicts))
            for name, spans in zip(batch.documents[row].targets, targets, strict=True)
        ]
        for row, targets in zip(asked, found, strict=True)
    }


def _judge(
    model: TermModel, names: Array, groups: Array, said: _Said, tones: Array
) -> tuple[list[Label], list[float]]:
    count = len(tones)
    names, groups = distinct_pairs(names, groups)
    sizes = sizes_of(said.offsets)[groups]
    rows, clauses = names.astype(np.int64).repeat(sizes), ranges(said.offsets[groups], sizes)
    sums = TextSums(
        *(total(rows, values[clauses], count) for values in (said.squared_scale, said.opinion, said.length))
    )
    logits = model.logits_of(rows, said.polarity[clauses] / norms(sums.squared_scale)[rows], sums)
    logits = replace(logits, polarity=logits.polarity + _TONE * tones)
    return labels_of(logits), scores_of(logits.polarity)


def _target(asked: str, spans: list[Span], refused: str | None, label: Label, score: float) -> Target:
    name = name_of(asked)
    if refused:
        return Target(name, "unsupported", None, spans)
    return Target(name, label, score, spans) if spans else Target(name, "neutral", None, [])


def _evidence(
    places: Array, tokens: Tokens, ngrams: Ngrams, ngram_weights: NgramWeights
) -> tuple[Array, _Said]:
    """From the mentions' token ranges: each one's group, and what is said of the groups."""
    joiners, comparers = _words()
    joins = np.isin(tokens.keys, joiners) | (tokens.kinds == PAUSE)
    order = places[0].argsort(kind="stable")
    starts, ends = places[0, order], np.maximum.accumulate(places[1, order])
    reached = shifted(ends, -9)
    listed = (starts == reached + 1) & joins[starts - 1] & (tokens.kinds[starts - 1] != PAUSE)
    new = ~((starts <= reached) | listed) | firsts(ngrams.rows[starts])
    groups = np.empty(len(order), np.int64)
    groups[order] = new.cumsum() - 1
    starts, ends = starts[new], ends[np.append(new[1:], True)]

    at = np.arange(len(tokens.keys))
    sentences = shifted(tokens.kinds == STOP, True).cumsum()
    clauses = np.arange(len(ngrams.clause_starts)).repeat(ngrams.clause_sizes())
    phrases = clauses + joins.cumsum()
    after = starts.searchsorted(at, "right")
    before, after = np.maximum(after - 1, 0), np.minimum(after, len(starts) - 1)

    def tie(anchors: Array, distances: Array, strengths: Array) -> Array:
        shared = sum((level == level[anchors]).astype(np.int64) for level in (sentences, clauses, phrases))
        near = (ngrams.rows == ngrams.rows[anchors]) & (distances > 0)
        ties: Array = strengths[shared] * np.exp(-np.abs(distances) / _FADE) * near
        return ties

    last = np.maximum(ends - 1, starts)
    # In "Acme, though, is fine" the name belongs to what follows the aside.
    beyond = np.minimum(ends + 3, len(at) - 1)
    aside = (tokens.kinds[beyond - 3] == PAUSE) & (tokens.kinds[beyond - 1] == PAUSE)
    last = np.where(aside & (beyond == ends + 3) & (sentences[beyond] == sentences[last]), beyond, last)
    back = tie(last[before], at - ends[before] + 1, _FOLLOWING)
    forth = tie(starts[after], starts[after] - at, _PRECEDING)
    back, forth = back * (back >= forth / 2), forth * (forth > back * 2 / 3)
    compares = np.isin(tokens.keys, comparers)
    second = compares[starts - 1] | (compares[starts - 2] & (tokens.kinds[starts - 1] != STOP))
    forth *= np.where(second[after] & (clauses == clauses[starts[after]]), _COMPARED, 1)
    # A name is not an opinion of itself or of its neighbours, even if it is "Best Buy".
    named = ranges(starts, ends - starts)
    back[named] = forth[named] = 0

    owners, weights = np.concatenate([before, after]), np.concatenate([back, forth])
    used = weights.nonzero()[0]
    owners, weights, at = owners[used], weights[used], used % len(at)
    polarity, squared_scale, opinion = (
        values.sum(0)[at]
        for values in (ngram_weights.polarity, ngram_weights.squared_scale, ngram_weights.opinion)
    )
    sizes = np.abs(weights)
    # Praise and complaint are told apart clause by clause, as for a whole text.
    pairs, inverse = np.unique(owners << 32 | clauses[at], return_inverse=True)
    columns = (weights * polarity, sizes**2 * squared_scale, sizes * opinion, sizes)
    return groups, _Said(
        offsets_by(pairs >> 32, len(starts)), *(total(inverse, c, len(pairs)) for c in columns)
    )
