"""What travels from stage to stage. Arrays have one row a document."""

import msgspec

from rts.arrays import Array
from rts.casebase.engine import Hits, Queries
from rts.records import Document, Profile, Target
from rts.text.tokens import Tokens


class Terms(msgspec.Struct, frozen=True):
    """Each document's strongest terms, strongest first. Weights are signed."""

    offsets: Array
    keys: Array
    starts: Array
    ends: Array
    weights: Array


class Leaning(msgspec.Struct, frozen=True):
    """What the term model makes of each document before any case is heard. All are logits."""

    terms: Array
    bias: Array
    opinion: Array
    conflict: Array


class Batch(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Documents of one profile under one version. Each stage fills in its fields and drops spent ones."""

    version: str
    profile: Profile
    documents: list[Document]
    # tokenize; it also sets each document's `text` to what is scored
    reasons: list[str | None] = []
    tokens: Tokens | None = None
    # rank_domains: log probabilities, a column for each of the version's domains
    domains: Array | None = None
    # form_query: one Queries for each of the version's segments
    terms: Terms | None = None
    leaning: Leaning | None = None
    targets: dict[int, list[Target]] = {}
    queries: list[Queries] = []
    # retrieve: one Hits for each segment
    hits: list[Hits] = []
