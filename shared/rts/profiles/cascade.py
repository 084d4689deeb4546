"""The rts profile: the term model, then the student if terms cannot settle a document, then the encoder."""

from typing import Literal

import numpy as np
from msgspec.structs import astuple

from rts.arrays import Array, total
from rts.batch import Batch
from rts.casebase.segment import JUDGES
from rts.casebase.version import Version
from rts.models import gate
from rts.models.calibration import Combiner
from rts.models.vectors import quantised
from rts.profiles import foreign
from rts.profiles.base import Prediction
from rts.profiles.consulting import Answers, consult
from rts.profiles.learned import LearnedProfile
from rts.tables import Logits
from rts.text.languages import SUPPORTED

Network = Literal["student", "encoder"]


class CascadeProfile(LearnedProfile):
    languages = SUPPORTED

    def predict(self, batch: Batch, version: Version) -> Prediction:
        assert batch.logits is not None and batch.sentences is not None
        predicted, calibration = super().predict(batch, version), version.model.calibration
        unsettled = is_english(batch) & ~gate.settled(batch.logits, batch.sentences.text_lengths())
        if len(rows := unsettled.nonzero()[0]):
            predicted, answers = with_network("student", predicted, batch, version, rows)
            rows = rows[gate.is_unsure(answers.found, calibration)]
        if len(rows):
            predicted, _ = with_network("encoder", predicted, batch, version, rows)
        return foreign.with_verdicts(predicted, batch, version)


def is_english(batch: Batch) -> Array:
    """bool (documents,): those that the term model can judge."""
    found = np.array([reason is None for reason in batch.reasons])
    found[batch.foreign] = False
    return found


def with_network(
    name: Network, predicted: Prediction, batch: Batch, version: Version, rows: Array
) -> tuple[Prediction, Answers]:
    """The prediction with these documents judged anew, by the term model and one network together."""
    assert batch.logits is not None and batch.sentences is not None
    combiner: Combiner = getattr(version.model.calibration, name)
    answers = consult(getattr(version, name), batch.judged_texts, batch.logits, batch.sentences, rows)
    logits, judges, vectors = np.array(astuple(predicted.logits)), predicted.judges.copy(), predicted.vectors
    logits[:, rows], judges[rows] = astuple(combiner.combine(answers.found)), JUDGES.index(name)
    if name == "encoder":
        vectors = vectors.copy()
        vectors[rows] = quantised(answers.found.vectors)

    # A sentence keeps its part of the term model's share, and gets its part of all the rest.
    owners, shares = predicted.sentences.rows, np.zeros(len(judges))
    shares[rows] = combiner.term_shares(answers.found.lengths)
    weights = batch.sentences.weights * shares[owners]
    weights += answers.spread * (logits[0] - total(owners, weights, len(judges)))[owners]
    weights = np.where(np.isin(owners, rows), weights.astype(np.float32), predicted.sentences.weights)
    return Prediction(
        Logits(*logits), predicted.sentences._replace(weights=weights), judges, vectors
    ), answers
