"""Stage 3: find the terms that carry each document's sentiment, and make them a query (section 3.3.1)."""

from msgspec.structs import replace

from rts.batch import Batch
from rts.casebase.version import Version
from rts.profiles import PROFILES


def form_query(batch: Batch, version: Version) -> Batch:
    assert batch.tokens is not None and batch.domains is not None
    formed = PROFILES[batch.profile].form_query(batch, batch.tokens, batch.domains, version)
    return replace(formed, tokens=None)
