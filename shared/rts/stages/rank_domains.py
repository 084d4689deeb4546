"""Stage 2: how close each document is to each known domain (section 3.2 of the paper)."""

from rts.batch import Batch
from rts.casebase.version import Version
from rts.profiles import PROFILES


def rank_domains(batch: Batch, version: Version) -> Batch:
    assert batch.tokens is not None
    return PROFILES[batch.profile].rank_domains(batch, batch.tokens, version)
