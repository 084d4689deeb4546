"""From the gated polarity of clauses to the three logits of each text.

Throughout, `polarity` is float64 (clauses,), `rows` gives each clause's text, and results are (texts,).
The constants were chosen on left-out domains, and on their reviews buried in technical prose.
"""

import numpy as np

from rts.arrays import Array, total
from rts.models.terms.clauses import TextSums

_OUTSPOKEN = 0.4  # Only what a clause says beyond this counts as conflict.
_BRIEF_TOKENS = 25  # In a shorter text, conflict counts up to threefold: it is all the text, not an aside.
_MIXED_LEAST, _MIXED_RATIO = (
    0.3,
    0.5,
)  # `mixed` needs this much conflict, and this share of the logit.
_PADDING_PENALTY = 0.45  # For each doubling of a text by plain fact or repetition
_SURE_LOGIT = 8.0  # A text this polar is an opinion however much it is padded.


def sides(rows: Array, polarity: Array, count: int, beyond: float = 0) -> tuple[Array, Array]:
    """Each text's praise, and its complaint, counting only what each clause says `beyond` a threshold."""
    praise, complaint = np.maximum(polarity - beyond, 0), np.maximum(-polarity - beyond, 0)
    return total(rows, praise, count), total(rows, complaint, count)


def opinion_features(rows: Array, polarity: Array, sums: TextSums) -> Array:
    """float64 (6, texts): the inputs of the logistic regression that tells opinion from plain fact."""
    praise, complaint = sides(rows, polarity, len(sums.length))
    length = sums.length + 1
    return np.array(
        [
            np.ones(len(length)),
            np.maximum(praise, complaint),
            praise + complaint,
            sums.opinion / np.sqrt(length),
            np.sqrt(sums.squared_scale / length),
            np.log2(length),
        ]
    )


def conflict(rows: Array, polarity: Array, lengths: Array) -> Array:
    """The weaker of a text's two sides."""
    weaker: Array = np.minimum(*sides(rows, polarity, len(lengths), _OUTSPOKEN))
    weaker *= 1 + 2 / (1 + (lengths / _BRIEF_TOKENS) ** 4)
    return weaker


def mixed_margin(conflicts: Array, logits: Array) -> Array:
    """Above zero where the weaker side is strong, in itself and beside the verdict."""
    margins: Array = conflicts - np.maximum(_MIXED_LEAST, _MIXED_RATIO * np.abs(logits))
    return margins


def padding_penalty(lengths: Array, counted_lengths: Array) -> Array:
    """In pages of plain fact some passage stands out by chance, so more is asked of it."""
    penalties: Array = _PADDING_PENALTY * np.log2((lengths + 1) / (counted_lengths + 1))
    return penalties


def doubt(logits: Array) -> Array:
    """From 1 for a text with no polarity down to 0 for a sure one."""
    doubts: Array = np.maximum(1 - np.abs(logits) / _SURE_LOGIT, 0)
    return doubts
