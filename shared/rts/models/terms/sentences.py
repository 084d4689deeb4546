"""What the term model makes of each sentence. Results show the weightiest, and the encoder reads by them."""

import numpy as np

from rts.arrays import offsets_by, shifted
from rts.models.terms.model import Reading
from rts.tables import Sentences
from rts.text.tokens import STOP


def sentences_of(reading: Reading) -> Sentences:
    tokens, clauses = reading.tokens, reading.features.clauses
    is_stop = tokens.kinds == STOP
    opens = shifted(is_stop, True)
    firsts, lasts = opens.nonzero()[0], is_stop.nonzero()[0]
    first_clauses = opens[reading.features.ngrams.clause_starts].nonzero()[0]
    return Sentences(
        offsets=offsets_by(clauses.rows[first_clauses], len(tokens.offsets) - 1),
        starts=tokens.starts[firsts],
        ends=tokens.ends[lasts],
        sizes=(lasts - firsts + 1).astype(np.int32),
        breaks=tokens.breaks[lasts],
        weights=np.add.reduceat(reading.contributions, firsts).astype(np.float32),
        evidence=np.add.reduceat(clauses.evidence, first_clauses).astype(np.float32),
    )
