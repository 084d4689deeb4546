"""The training examples: a balanced sample of the corpora, and the project's own model-written lines."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np

from rts.arrays import Array
from rts.records import Review

FOLDS = 3
_MOST = 6_000  # Of one label in one domain
_TERSE_CHARACTERS = 250
_SIGNS = {"positive": 1, "negative": -1}
_WRITTEN = Path(__file__).with_name("written")


class Examples(msgspec.Struct, frozen=True):
    texts: list[str]
    signs: Array  # 1, -1, or 0 for neither
    groups: Array  # Kind and domain, as in "reviews/books"
    folds: Array  # A domain lies wholly in one fold
    polarity_weights: Array
    terse_weights: Array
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
    sizes = Counter((group, sign) for _, sign, group, _ in rows)
    shares = {group: (sizes[group, 1] + sizes[group, -1]) ** 0.5 for group, _ in sizes}
    # Both labels weigh the same in each domain, and a large domain only a little more than a small one.
    balanced = np.array([32 * shares[group] / sizes[group, sign] for _, sign, group, _ in rows])
    reviewed, ours = np.strings.startswith(groups, "reviews/"), groups == "written/"
    polarity = np.where(reviewed | ours, balanced, balanced / 2) * (signs != 0)
    brief = np.array([len(row[0]) < _TERSE_CHARACTERS for row in rows])
    terse = polarity * np.where(reviewed, 0.7 * brief, 2) + 0.3 * (signs == 0) * ~ours
    opinion = np.where(reviewed, balanced / 8, np.where(signs == 0, np.where(ours, 6.0, 1.0), 0.5))
    return Examples([row[0] for row in rows], signs, groups, folds, polarity, terse, opinion)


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
