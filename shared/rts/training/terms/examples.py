"""The training examples: a balanced sample of the corpora, and the project's own model-written lines."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from rts.arrays import Array
from rts.records import Review

FOLDS = 3
_MOST = 6_000  # Of one label in one domain
# The weights of examples were chosen on left-out domains.
_SCALE = 32  # Makes a typical example weigh about 1, which the penalties in weights.py assume
_SHORT_CHARACTERS = 250
_SHORT_REVIEW, _SENTENCE, _NEUTRAL_SENTENCE = 0.7, 2, 0.3
_WRITTEN_FACT, _PUBLIC_FACT, _SENTENCE_OPINION, _REVIEW_OPINION = 6.0, 1.0, 0.5, 1 / 8
_SIGNS = {"positive": 1, "negative": -1}
_WRITTEN = Path(__file__).parents[1] / "written"


class Examples(msgspec.Struct, frozen=True):
    """Each array is (texts,). The weights are those of the texts in each of the three regressions."""

    texts: list[str]
    signs: Array  # 1, -1, or 0 for neither
    folds: Array  # A domain lies wholly in one fold
    polarity_weights: Array
    short_weights: Array
    opinion_weights: Array


def written(name: str) -> list[str]:
    return (_WRITTEN / f"{name}.txt").read_text(encoding="utf-8").splitlines()


def graded() -> list[tuple[str, int]]:
    """The lexicon's words and phrases, each with its grade from -3 to 3."""
    lines = [line.split("\t") for line in written("lexicon")]
    return [(entry.strip(), int(grade)) for grade, listed in lines for entry in listed.split(",")]


def gather(reviews: Sequence[Review], rng: np.random.Generator) -> Examples:
    strata: defaultdict[tuple[str, str, int], list[str]] = defaultdict(list)
    for review in reviews:
        # A middle rating is a mixed opinion, which teaches neither polarity nor the lack of opinion.
        if review.label in _SIGNS or review.kind == "sentences":
            strata[review.kind, review.domain, _SIGNS.get(review.label, 0)].append(review.text)
    domains = sorted({domain for _, domain, _ in strata})
    fold_of = {domains[index]: place % FOLDS for place, index in enumerate(rng.permutation(len(domains)))}
    rows = [
        (texts[index], sign, f"{kind}/{domain}", fold_of[domain])
        for (kind, domain, sign), texts in sorted(strata.items())
        for index in rng.permutation(len(texts))[:_MOST]
    ]
    # Many positive and negative lines were written as pairs, line for line, which this keeps in one fold.
    for name, sign in (("positive", 1), ("negative", -1), ("factual", 0)):
        rows += [(text, sign, "written/", line % FOLDS) for line, text in enumerate(written(name))]
    rows += _faces(rows, rng)

    signs, groups, folds = (np.array([row[column] for row in rows]) for column in (1, 2, 3))
    texts = [row[0] for row in rows]
    balanced, kinds = balanced_weights(groups, signs), Kinds.of(groups)
    polarity = polarity_weights(balanced, signs, kinds)
    short = short_text_weights(polarity, signs, kinds, np.array([len(text) for text in texts]))
    return Examples(texts, signs, folds, polarity, short, opinion_weights(balanced, signs, kinds))


class Kinds(NamedTuple):
    """Each is bool (texts,). The rest are public sentences."""

    review: Array
    written: Array

    @classmethod
    def of(cls, groups: Array) -> "Kinds":
        return cls(np.strings.startswith(groups, "reviews/"), np.strings.startswith(groups, "written/"))


def balanced_weights(groups: Array, signs: Array) -> Array:
    """Both labels weigh the same in each group, and a group weighs as the square root of its size."""
    labelled = list(zip(groups.tolist(), signs.tolist(), strict=True))
    sizes = Counter(labelled)
    totals = {group: _SCALE * (sizes[group, 1] + sizes[group, -1]) ** 0.5 for group, _ in sizes}
    return np.array([totals[group] / sizes[group, sign] for group, sign in labelled])


def polarity_weights(balanced: Array, signs: Array, kinds: Kinds) -> Array:
    """Public sentences count half, as their labels are noisier. Neutral texts have no polarity to teach."""
    weights: Array = np.where(kinds.review | kinds.written, balanced, balanced / 2) * (signs != 0)
    return weights


def short_text_weights(polarity: Array, signs: Array, kinds: Kinds, characters: Array) -> Array:
    """Sentences count most, and long reviews not at all. Neutral sentences pull plain words toward zero."""
    polar = polarity * np.where(kinds.review, _SHORT_REVIEW * (characters < _SHORT_CHARACTERS), _SENTENCE)
    weights: Array = polar + _NEUTRAL_SENTENCE * ((signs == 0) & ~kinds.written)
    return weights


def opinion_weights(balanced: Array, signs: Array, kinds: Kinds) -> Array:
    """There are far more opinions than plain facts, so facts are weighed up and reviews down."""
    neutral = np.where(kinds.written, _WRITTEN_FACT, _PUBLIC_FACT)
    return np.where(
        kinds.review, _REVIEW_OPINION * balanced, np.where(signs == 0, neutral, _SENTENCE_OPINION)
    )


def _faces(
    rows: list[tuple[str, int, str, int]], rng: np.random.Generator
) -> list[tuple[str, int, str, int]]:
    """Plain statements that an emoji makes glad or upset. Reviews hold too few to learn from."""
    plain = [row for row in rows if row[1] == 0 and len(row[0]) < 100]
    return [
        (f"{plain[index][0].rstrip('.')} {face}", sign, "written/", plain[index][3])
        for index in rng.permutation(len(plain))[:200]
        for face, sign in (("😍", 1), ("😡", -1))
    ]
