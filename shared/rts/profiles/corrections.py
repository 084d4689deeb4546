"""A text that the user has labelled gets that label, and so do its close paraphrases."""

from typing import NamedTuple

import numpy as np

from rts.arrays import Array, ranges, total
from rts.batch import Batch
from rts.casebase.own import CORRECTIONS, fingerprint
from rts.casebase.segment import Segment
from rts.profiles.base import Labelled
from rts.profiles.labels import LABELS, label_numbers, scores_of
from rts.tables import Logits

_SURE = 3.0  # A logit of 95 %
# For each label, the bounds that it holds the three logits within: (labels, lower and upper, logits)
_BOUNDS = np.array(
    [
        [[-np.inf, _SURE, -np.inf], [-_SURE, np.inf, -_SURE]],
        [[_SURE, _SURE, -np.inf], [np.inf, np.inf, -_SURE]],
        [[-0.5, _SURE, _SURE], [0.5, np.inf, np.inf]],
        [[-0.5, -np.inf, -np.inf], [0.5, -_SURE, np.inf]],
    ]
)
# A paraphrase shares some wording with its case, and nearly all its meaning. It starts to follow the case at
# the first cosine of their subjects, and follows it wholly at the second. Chosen on model-written pairs.
_SHARED_WORDING, _LOOSE, _CLOSE = 0.4, 0.87, 0.92


class Neighbours(NamedTuple):
    """The user's cases that were retrieved for a batch. Each array is (neighbours,)."""

    rows: Array
    cases: Array
    by_ngrams: Array  # Cosines
    by_subject: Array
    untaught: Logits  # What the document's judge makes of the case


class Corrected(NamedTuple):
    logits: Logits
    labelled: dict[tuple[int, str], Labelled]
    # The cases that decided
    rows: Array
    cases: Array
    similarities: Array
    weights: Array  # What each added to its document's polarity


def apply(batch: Batch, untaught: Logits, logits: Array, near: Neighbours, segment: Segment) -> Corrected:
    """`logits` is (3, documents): the `untaught` ones, with what the regressions add."""
    taught = segment.taught
    assert taught
    same = _same_texts(batch.texts, segment)
    of_document = np.array([not taught.targets[case] for case in near.cases.tolist()], bool)
    pulls = _paraphrases(untaught, near, segment.labels[near.cases], of_document)
    pulls[of_document & np.isin(near.rows, [row for row, target in same if not target])] = 0
    following = (of_document & (pulls > 0)).nonzero()[0]

    exact = np.array([(row, case) for (row, _), case in same.items()], np.int64).reshape(-1, 2)
    rows, cases = np.append(exact[:, 0], near.rows[following]), np.append(exact[:, 1], near.cases[following])
    strengths = np.append([not target for _, target in same], pulls[following])
    # Where several cases are close, they share the say.
    strengths /= np.maximum(total(rows, strengths, logits.shape[1]), 1)[rows]
    lower, upper = _BOUNDS[segment.labels[cases]].transpose(1, 2, 0)
    shifts = strengths * (logits[:, rows].clip(lower, upper) - logits[:, rows])
    moved = Logits(*(logits + [total(rows, its, logits.shape[1]) for its in shifts]))

    # A target has one verdict, so its closest case decides alone.
    wholly = (~of_document & (pulls == 1)).nonzero()[0][::-1]
    pairs = zip(near.rows[wholly].tolist(), near.cases[wholly].tolist(), strict=True)
    labelled = {(row, taught.targets[case]): _verdict(segment, case, False) for row, case in pairs}
    labelled |= {key: _verdict(segment, case, True) for key, case in same.items()}
    similarities = np.append(np.ones(len(same)), near.by_ngrams[following] * 0.99)
    return Corrected(moved, labelled, rows, cases, similarities, shifts[0])


def _same_texts(texts: list[str], segment: Segment) -> dict[tuple[int, str], int]:
    """The case that prevails for each document, or target of a document, whose very text it holds."""
    taught = segment.taught
    assert taught
    asked = np.array([fingerprint(text) for text in texts], np.uint64)
    starts, ends = (taught.fingerprints.searchsorted(asked, side) for side in ("left", "right"))
    rows, cases = (
        np.arange(len(texts)).repeat(ends - starts),
        taught.by_fingerprint[ranges(starts, ends - starts)],
    )
    return {
        (row, taught.targets[case]): case for row, case in zip(rows.tolist(), cases.tolist(), strict=True)
    }


def _paraphrases(untaught: Logits, near: Neighbours, labels: Array, of_document: Array) -> Array:
    """How far each document follows each of its neighbours, from 0 to 1.

    A negation changes few words but turns a text round, so the models must also read the two alike.
    """
    document, case = label_numbers(untaught)[near.rows], label_numbers(near.untaught)
    same_sign = untaught.polarity[near.rows] * near.untaught.polarity > 0
    read_alike = same_sign & ((document == case) | (of_document & (case != labels)))
    closeness = ((near.by_subject - _LOOSE) / (_CLOSE - _LOOSE)).clip(0, 1)
    pulls: Array = closeness * (read_alike & (near.by_ngrams >= _SHARED_WORDING))
    return pulls


def _verdict(segment: Segment, case: int, is_same_text: bool) -> Labelled:
    number = segment.labels[case]
    (score,) = scores_of(np.clip([0.0], *_BOUNDS[number, :, 0]))
    is_correction = is_same_text and segment.domain_names[segment.domains[case]] == CORRECTIONS
    return Labelled(LABELS[number], score, is_correction)
