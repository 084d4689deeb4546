"""The rts profile: the term model, and the encoder wherever terms cannot settle a document."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
from msgspec.structs import astuple

from rts.arrays import Array, sigmoid
from rts.batch import Batch
from rts.casebase.version import Version
from rts.models.base import Model
from rts.profiles import passages
from rts.profiles.learned import LearnedProfile, Prediction
from rts.profiles.passages import Passage
from rts.tables import Logits, Sentences

# These were chosen on held-out texts. Terms settle a text that is neither a few words, where one turn of
# phrase decides, nor so long that they may have been drawn to the wrong part of it.
_SETTLED_TOKENS = (45, 450)
_SETTLED_POLARITY, _SETTLED_OPINION, _SETTLED_MIXED = 3.0, 1.0, -1.0
# A passage's weight: how sharply it rises with the encoder's opinion logit, where it reaches half, and the
# power of the term model's evidence.
_OPINION_SLOPE, _HALF_OPINION, _EVIDENCE_POWER = 2.0, 3.0, 1.0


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

        encoded, spreads = read(version.encoder, texts, batch.sentences, rows.tolist())
        logits = np.array(astuple(terms))
        combined = calibration.combine(Logits(*logits[:, rows]), encoded, lengths[rows])
        logits[:, rows] = astuple(combined)

        weights, offsets = sentence_weights.copy(), batch.sentences.offsets
        shares = calibration.term_shares(lengths[rows])
        for row, share, spread in zip(rows, shares, spreads, strict=True):
            its = slice(offsets[row], offsets[row + 1])
            weights[its] *= share
            weights[its] += spread * (logits[0, row] - weights[its].sum())
        return Prediction(Logits(*logits), weights)


def settled(terms: Logits, lengths: Array) -> Array:
    """bool (texts,): where the encoder would all but never change the term model's label."""
    fewest, most = _SETTLED_TOKENS
    sure = (np.abs(terms.polarity) >= _SETTLED_POLARITY) & (terms.opinion >= _SETTLED_OPINION)
    found: Array = sure & (terms.mixed <= _SETTLED_MIXED) & (lengths >= fewest) & (lengths <= most)
    return found


def read(
    model: Model, texts: Sequence[str], sentences: Sentences, rows: Sequence[int]
) -> tuple[Logits, list[Array]]:
    """The logits of some texts, from their passages, and for each the share that comes from each sentence."""
    chosen = [passages.choose(len(texts[row]), sentences, row) for row in rows]
    found = model.predict([p.text_in(texts[row]) for row, its in zip(rows, chosen, strict=True) for p in its])
    by_passage = iter(np.transpose(astuple(found)))
    means, spreads = [], []
    for row, its in zip(rows, chosen, strict=True):
        logits = np.array(list(islice(by_passage, len(its))))
        weights = passage_weights(logits[:, 1], np.array([passage.evidence for passage in its]))
        means.append(weights @ logits)
        spreads.append(weights @ [_coverage(passage, sentences, row) for passage in its])
    return Logits(*np.transpose(means)), spreads


def passage_weights(opinion: Array, evidence: Array) -> Array:
    """A passage counts as far as both models find opinion in it. The weights sum to 1."""
    weights = sigmoid(_OPINION_SLOPE * (opinion - _HALF_OPINION)) + 1e-9
    weights *= np.logaddexp(0, evidence).clip(0.1) ** _EVIDENCE_POWER
    shares: Array = weights / weights.sum()
    return shares


def _coverage(passage: Passage, sentences: Sentences, row: int) -> Array:
    """The share of a passage's characters that lie in each sentence of its text."""
    its = slice(*sentences.offsets[row : row + 2])
    starts, ends = sentences.starts[its], sentences.ends[its]
    spans = np.array(passage.spans)
    sizes = (np.minimum(ends, spans[:, 1:]) - np.maximum(starts, spans[:, :1])).clip(0).sum(0)
    shares: Array = sizes / max(sizes.sum(), 1)
    return shares
