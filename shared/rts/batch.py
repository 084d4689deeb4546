"""What travels from stage to stage."""

import msgspec

from rts.arrays import Array
from rts.records import Document, ProfileName, Target
from rts.tables import Hits, Logits, Queries, Terms, Tokens


class Batch(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Documents of one profile under one version. Each stage fills in its fields and drops spent ones."""

    version: str
    profile: ProfileName
    documents: list[Document]
    # From tokenize, which also sets each document's `text` to what is scored
    reasons: list[str | None] = []
    tokens: Tokens | None = None
    # From rank_domains: log probabilities, float64 (documents, the version's domains)
    domains: Array | None = None
    # From form_query, with one Queries for each of the version's segments
    terms: Terms | None = None
    logits: Logits | None = None
    targets: dict[int, list[Target]] = {}
    queries: list[Queries] = []
    # From retrieve: one Hits for each segment
    hits: list[Hits] = []

    @property
    def texts(self) -> list[str]:
        return [document.text or "" for document in self.documents]
