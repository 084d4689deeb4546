"""The rts profile: the term model, and the encoder wherever terms cannot settle a document."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
from msgspec.structs import astuple

from rts.arrays import Array, sigmoid
from rts.batch import Batch
from rts.casebase.segment import JUDGES
from rts.casebase.version import Version
from rts.models.calibration import CombinerInput
from rts.models.encoder import Encoder
from rts.models.vectors import quantised
from rts.profiles import foreign, passages
from rts.profiles.base import Prediction
from rts.profiles.learned import LearnedProfile
from rts.profiles.passages import Candidate
from rts.tables import Logits, Sentences
from rts.text.languages import SUPPORTED

# These were chosen on held-out texts. Terms settle a text that is neither a few words, where one turn of
# phrase decides, nor so long that they may have been drawn to the wrong part of it.
_SETTLED_TOKENS = (45, 450)
_SETTLED_POLARITY, _SETTLED_OPINION, _SETTLED_MIXED = 3.0, 1.0, -1.0
# How sharply a passage's weight rises with the encoder's opinion logit, and where it reaches half
_OPINION_SLOPE, _HALF_OPINION = 1.5, 5.0


class TwoModelProfile(LearnedProfile):
    languages = SUPPORTED

    def predict(self, batch: Batch, version: Version) -> Prediction:
        assert batch.logits is not None and batch.sentences is not None
        return self.with_encoder(batch, version, ~settled(batch.logits, batch.sentences.text_lengths()))

    def with_encoder(self, batch: Batch, version: Version, asked: Array) -> Prediction:
        """`asked` is bool (documents,): the English ones that the encoder is to read. It reads all others."""
        is_english = np.array([reason is None for reason in batch.reasons])
        is_english[batch.foreign] = False
        english = self._with_english(batch, version, (asked & is_english).nonzero()[0])
        return foreign.with_verdicts(english, batch, version)

    def _with_english(self, batch: Batch, version: Version, rows: Array) -> Prediction:
        terms, sentences, judges, vectors = by_terms = super().predict(batch, version)
        if not len(rows):
            return by_terms
        assert batch.sentences is not None
        texts, calibration = batch.judged_texts, version.model.calibration
        lengths = batch.sentences.text_lengths()

        found, spreads, means = consult(version.encoder, texts, terms, batch.sentences, rows)
        judges[rows], vectors[rows] = JUDGES.index("encoder"), quantised(means)
        logits = np.array(astuple(terms))
        logits[:, rows] = astuple(calibration.combine(found))

        weights, offsets = sentences.weights.copy(), batch.sentences.offsets
        shares = calibration.term_shares(lengths[rows])
        for row, share, spread in zip(rows, shares, spreads, strict=True):
            its = slice(offsets[row], offsets[row + 1])
            # A sentence keeps its part of the term model's share, and gets its part of all the rest.
            weights[its] *= share
            weights[its] += spread * (logits[0, row] - weights[its].sum())
        return Prediction(Logits(*logits), sentences._replace(weights=weights), judges, vectors)


def settled(terms: Logits, lengths: Array) -> Array:
    """bool (texts,): where the encoder would all but never change the term model's sign."""
    fewest, most = _SETTLED_TOKENS
    sure = (np.abs(terms.polarity) >= _SETTLED_POLARITY) & (terms.opinion >= _SETTLED_OPINION)
    found: Array = sure & (terms.mixed <= _SETTLED_MIXED) & (lengths >= fewest) & (lengths <= most)
    return found


def consult(
    encoder: Encoder, texts: Sequence[str], terms: Logits, sentences: Sentences, rows: Array
) -> tuple[CombinerInput, list[Array], Array]:
    """Ask the encoder about some texts. Also gives each sentence's share in an answer, and its vector."""
    chosen = {row: passages.choose(len(texts[row]), sentences, row) for row in rows.tolist()}
    answers, pooled = encoder.describe([p.text_in(texts[row]) for row, its in chosen.items() for p in its])
    by_passage = iter(np.column_stack([*astuple(answers), pooled]))
    means, support, spreads = [], [], []
    for row, its in chosen.items():
        logits = np.array(list(islice(by_passage, len(its))))  # (passages, 3 + width): logits, then vector
        promise = [passage.promise for passage in its] if len(its) > 1 else [1.0]
        weights = passage_weights(logits[:, 1], np.array(promise))
        means.append(np.average(logits, axis=0, weights=weights))
        spreads.append(np.average([_coverage(p, sentences, row) for p in its], axis=0, weights=weights))
        support.append(np.log(weights.sum()) if len(its) > 1 else 0.0)
    asked = Logits(*(values[rows] for values in astuple(terms)))
    lengths = sentences.text_lengths()[rows]
    said, vectors = np.split(np.array(means), [3], axis=1)
    return CombinerInput(asked, Logits(*said.T), np.array(support), lengths), spreads, vectors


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
