"""Stage 4: search the case base (section 3.3.2)."""

from msgspec.structs import replace

from rts.batch import Batch
from rts.casebase.version import Version
from rts.profiles import PROFILES
from rts.tables import Hits, Queries


def retrieve(batch: Batch, version: Version) -> Batch:
    profile = PROFILES[batch.profile]

    def search(queries: list[Queries]) -> list[Hits]:
        pairs = zip(version.segments, queries, strict=True)
        return [version.engine.search(segment, profile.index, query) for segment, query in pairs]

    return replace(batch, queries=[], hits=profile.retrieve(batch.queries, search))
