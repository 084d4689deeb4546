"""What training produces, besides the encoder. No review can be read back from it."""

import msgspec

from rts.models.calibration import Calibration
from rts.models.terms.model import TermModel
from rts.models.vectors import WordVectors
from rts.models.words import WordCounts


class Trained(msgspec.Struct, frozen=True):
    terms: TermModel
    words: WordCounts  # Of words as written, for the learned profiles' domain ranker
    stems: WordCounts  # For the paper's domain ranker and its sentiment magnitudes
    calibration: Calibration
    vectors: WordVectors
