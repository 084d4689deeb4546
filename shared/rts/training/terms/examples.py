"""The training examples: a balanced sample of the corpora, and the project's own model-written lines."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from rts.arrays import Array
from rts.training.examples import Example

FOLDS = 3
_MOST = 6_000  # Of one label from one source
# The weights of examples were chosen on left-out domains.
_SCALE = 32  # Makes a typical example weigh about 1, which the penalties in weights.py assume
_SHORT_CHARACTERS = 250
_SHORT_REVIEW, _SENTENCE, _NEUTRAL_SENTENCE = 0.7, 2, 0.3
_WRITTEN_FACT, _PUBLIC_FACT, _SENTENCE_OPINION, _REVIEW_OPINION = 6.0, 1.0, 0.5, 1 / 8
_SIGNS: dict[str | None, int] = {"positive": 1, "negative": -1, "neutral": 0}
# In these the meaning is not in single words, or goes against them, which would spoil the words' weights.
_BEYOND_TERMS = {
    "isarcasm",
    *(f"written/{name}" for name in ("sarcasm", "quotation", "relief", "change", "wishes")),
    *(f"written/{name}" for name in ("events", "headings", "incidents", "scales")),
}
_Row = tuple[str, int, str, int]  # A text, its sign, its group and its fold


class Examples(msgspec.Struct, frozen=True):
    """Each array is (texts,). The weights are those of the texts in each of the three regressions."""

    texts: list[str]
    signs: Array  # 1, -1, or 0 for neither
    folds: Array  # A public source lies wholly in one fold
    polarity_weights: Array
    short_weights: Array
    opinion_weights: Array


def gather(examples: Sequence[Example], rng: np.random.Generator) -> Examples:
    strata: defaultdict[tuple[str, int], list[str]] = defaultdict(list)
    for example in examples:
        # A mixed opinion teaches neither polarity nor the lack of opinion.
        if example.label in _SIGNS and example.source not in _BEYOND_TERMS:
            strata[example.source, _SIGNS[example.label]].append(example.text)
    sources = sorted({source for source, _ in strata})
    fold_of = {sources[index]: place % FOLDS for place, index in enumerate(rng.permutation(len(sources)))}
    rows: list[_Row] = []
    for (source, sign), members in sorted(strata.items()):
        if source.startswith("written/"):
            # Many lines were written as pairs, one positive and one negative, which this keeps in one fold.
            rows += [(text, sign, "written/", line % FOLDS) for line, text in enumerate(members)]
        else:
            sample = rng.permutation(len(members))[:_MOST]
            rows += [(members[index], sign, source, fold_of[source]) for index in sample]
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


def _faces(rows: list[_Row], rng: np.random.Generator) -> list[_Row]:
    """Plain statements that an emoji makes glad or upset. Reviews hold too few to learn from."""
    plain = [row for row in rows if row[1] == 0 and len(row[0]) < 100]
    return [
        (f"{plain[index][0].rstrip('.')} {face}", sign, "written/", plain[index][3])
        for index in rng.permutation(len(plain))[:200]
        for face, sign in (("😍", 1), ("😡", -1))
    ]
