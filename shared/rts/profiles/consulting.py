"""Asks a network about whole texts: it reads their passages, and its answers are averaged."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import astuple

from rts.arrays import Array, offsets_of, ranges, rows_of, sigmoid, sizes_of, total
from rts.models import heads
from rts.models.calibration import CombinerInput
from rts.models.encoder import Encoder
from rts.models.student import Student
from rts.profiles import passages
from rts.profiles.passages import Candidate
from rts.tables import Logits, Sentences

# How sharply a passage's weight rises with the network's opinion logit, and where it reaches half
_OPINION_SLOPE, _HALF_OPINION = 1.5, 5.0


class Answers(NamedTuple):
    """What a network says of the texts that it was asked about."""

    found: CombinerInput
    spread: Array  # (all the batch's sentences,): each one's share in the answer on its text


def consult(
    network: Encoder | Student, texts: Sequence[str], terms: Logits, sentences: Sentences, rows: Array
) -> Answers:
    """`rows` says which of the batch's `texts` to ask about. There must be at least one."""
    by_text = [passages.choose(len(texts[row]), sentences, row) for row in rows.tolist()]
    offsets, chosen = offsets_of([len(its) for its in by_text]), [one for its in by_text for one in its]
    owners, is_long = rows_of(offsets), sizes_of(offsets) > 1
    logits, vectors = network.describe(
        [passage.text_in(texts[row]) for passage, row in zip(chosen, rows[owners].tolist(), strict=True)]
    )

    weights = np.ones(len(chosen))
    if len(parts := is_long[owners].nonzero()[0]):
        promise = np.array([chosen[part].promise for part in parts.tolist()])
        weights[parts] = passage_weights(logits.opinion[parts], promise)
    totals = total(owners, weights, len(rows))
    shares = weights / totals[owners]
    means = np.add.reduceat(np.column_stack([*astuple(logits), vectors]) * shares[:, None], offsets[:-1])

    by_terms, said = Logits(*(its[rows] for its in astuple(terms))), Logits(*means[:, : heads.OF_TEXT].T)
    found = CombinerInput(
        by_terms, said, np.log(totals), sentences.text_lengths()[rows], means[:, heads.OF_TEXT :]
    )
    return Answers(found, _spread(chosen, rows[owners], shares, sentences))


def passage_weights(opinion: Array, promise: Array) -> Array:
    """A passage counts as far as both the network and the term model find opinion in it."""
    weights: Array = sigmoid(_OPINION_SLOPE * (opinion - _HALF_OPINION)) * promise + 1e-12
    return weights


def _spread(chosen: list[Candidate], rows: Array, shares: Array, sentences: Sentences) -> Array:
    """Each passage's share is divided among its text's sentences, by how many characters it has of each."""
    spans = np.array([(number, *span) for number, passage in enumerate(chosen) for span in passage.spans])
    its_rows = rows[spans[:, 0]]
    counts = sizes_of(sentences.offsets)[its_rows]
    # One entry for each pair of a span and a sentence of its text
    which, (numbers, starts, ends) = ranges(sentences.offsets[its_rows], counts), spans.repeat(counts, 0).T
    sizes = (np.minimum(sentences.ends[which], ends) - np.maximum(sentences.starts[which], starts)).clip(0)
    by_character = shares / np.maximum(total(numbers, sizes, len(chosen)), 1)
    return total(which, sizes * by_character[numbers], len(sentences.starts))
