"""What travels from stage to stage."""

import msgspec

from rts.arrays import Array
from rts.records import Document, ProfileName, Span
from rts.tables import Bags, Hits, Logits, Queries, Sentences, Subjects, Terms, Tokens


class Batch(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Documents of one profile under one version. Each stage fills in its fields and drops spent ones."""

    version: str
    profile: ProfileName
    documents: list[Document]
    # From tokenize, which also sets each document's `text` to what is scored
    reasons: list[str | None] = []
    languages: list[str | None] = []
    mentions: dict[int, list[list[Span]]] = {}  # For each document with targets, where each target stands
    watched: dict[int, int] = {}  # How many of a document's targets, the last ones, the watch list added
    altered: dict[int, str] = {}  # The texts in which names are hidden, or a foreign original is blanked
    tokens: Tokens | None = None
    # From rank_domains
    domains: Array | None = None  # Log probabilities, float64 (documents, domains)
    domain_names: list[str] = []
    subjects: Subjects | None = None
    # From form_query, with one Queries for each of the version's segments
    terms: Terms | None = None
    logits: Logits | None = None
    sentences: Sentences | None = None
    ngrams: Bags | None = None  # Only if the user has cases
    queries: list[Queries] = []
    # From retrieve: one Hits for each segment
    hits: list[Hits] = []

    @property
    def texts(self) -> list[str]:
        return [document.text or "" for document in self.documents]

    @property
    def foreign(self) -> list[int]:
        """The rows that are to be judged in another language than English. They have no tokens."""
        pairs = enumerate(zip(self.reasons, self.languages, strict=True))
        return [row for row, (reason, language) in pairs if not reason and language not in (None, "en")]

    @property
    def judged_texts(self) -> list[str]:
        """The texts as the models read them. Their offsets are those of the originals."""
        return [self.altered.get(row, text) for row, text in enumerate(self.texts)]
