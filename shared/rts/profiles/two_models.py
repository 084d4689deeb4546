"""The rts profile: the term model, and the encoder wherever terms cannot settle a document."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
from msgspec.structs import astuple

from rts.arrays import Array, sigmoid
from rts.batch import Batch
from rts.casebase.version import Version
from rts.models.base import Model
from rts.models.calibration import CombinerInput
from rts.profiles import passages
from rts.profiles.learned import LearnedProfile, Prediction
from rts.profiles.passages import Candidate
from rts.tables import Logits, Sentences

# These were chosen on held-out texts. Terms settle a text that is neither a few words, where one turn of
# phrase decides, nor so long that they may have been drawn to the wrong part of it.
_SETTLED_TOKENS = (45, 450)
_SETTLED_POLARITY, _SETTLED_OPINION, _SETTLED_MIXED = 3.0, 1.0, -1.0
# How sharply a passage's weight rises with the encoder's opinion logit, and where it reaches half
_OPINION_SLOPE, _HALF_OPINION = 1.5, 5.0


class TwoModelProfile(LearnedProfile):
    def predict(self, batch: Batch, version: Version) -> Prediction:
        terms, sentence_weights = super().predict(batch, version)
        assert batch.sentences is not None
        texts, calibration = batch.judged_texts, version.model.calibration
        lengths = batch.sentences.text_lengths()
        supported = np.array([reason is None for reason in batch.reasons])
        rows = (supported & ~settled(terms, lengths)).nonzero()[0]
        if not len(rows):
            return Prediction(terms, sentence_weights)

        found, spreads = consult(version.encoder, texts, terms, batch.sentences, rows)
        logits = np.array(astuple(terms))
        logits[:, rows] = astuple(calibration.combine(found))

        weights, offsets = sentence_weights.copy(), batch.sentences.offsets
        shares = calibration.term_shares(lengths[rows])
        for row, share, spread in zip(rows, shares, spreads, strict=True):
            its = slice(offsets[row], offsets[row + 1])
            # A sentence keeps its part of the term model's share, and gets its part of all the rest.
            weights[its] *= share
            weights[its] += spread * (logits[0, row] - weights[its].sum())
        return Prediction(Logits(*logits), weights)


def settled(terms: Logits, lengths: Array) -> Array:
    """bool (texts,): where the encoder would all but never change the term model's sign."""
    fewest, most = _SETTLED_TOKENS
    sure = (np.abs(terms.polarity) >= _SETTLED_POLARITY) & (terms.opinion >= _SETTLED_OPINION)
    found: Array = sure & (terms.mixed <= _SETTLED_MIXED) & (lengths >= fewest) & (lengths <= most)
    return found


def consult(
    model: Model, texts: Sequence[str], terms: Logits, sentences: Sentences, rows: Array
) -> tuple[CombinerInput, list[Array]]:
    """Ask a second model about some of the texts. Also gives each sentence's share in each of its answers."""
    chosen = {row: passages.choose(len(texts[row]), sentences, row) for row in rows.tolist()}
    answers = model.predict([passage.text_in(texts[row]) for row, its in chosen.items() for passage in its])
    by_passage = iter(np.transpose(astuple(answers)))
    means, support, spreads = [], [], []
    for row, its in chosen.items():
        logits = np.array(list(islice(by_passage, len(its))))  # (passages, 3)
        promise = [passage.promise for passage in its] if len(its) > 1 else [1.0]
        weights = passage_weights(logits[:, 1], np.array(promise))
        means.append(np.average(logits, axis=0, weights=weights))
        spreads.append(np.average([_coverage(p, sentences, row) for p in its], axis=0, weights=weights))
        support.append(np.log(weights.sum()) if len(its) > 1 else 0.0)
    asked = Logits(*(values[rows] for values in astuple(terms)))
    lengths = sentences.text_lengths()[rows]
    return CombinerInput(asked, Logits(*np.transpose(means)), np.array(support), lengths), spreads


def passage_weights(opinion: Array, promise: Array) -> Array:
    """A passage counts as far as both models find opinion in it."""
    weights: Array = sigmoid(_OPINION_SLOPE * (opinion - _HALF_OPINION)) * promise + 1e-12
    return weights


def _coverage(passage: Candidate, sentences: Sentences, row: int) -> Array:
    """The share of a passage's characters that lie in each sentence of its text."""
    its = slice(*sentences.offsets[row : row + 2])
    starts, ends = sentences.starts[its], sentences.ends[its]
    spans = np.array(passage.spans)
    sizes = (np.minimum(ends, spans[:, 1:]) - np.maximum(starts, spans[:, :1])).clip(0).sum(0)
    shares: Array = sizes / max(sizes.sum(), 1)
    return shares
