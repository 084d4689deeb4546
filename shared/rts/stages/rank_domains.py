"""Stage 2: how close each document is to each known domain (section 3.2 of the paper)."""

from msgspec.structs import replace

from rts.batch import Batch
from rts.casebase.version import Version
from rts.profiles import PROFILES


def rank_domains(batch: Batch, version: Version) -> Batch:
    assert batch.tokens is not None
    return replace(batch, domains=PROFILES[batch.profile].domain_model(version).rank(batch.tokens))
