"""The records that users see: documents and labelled reviews in, results out."""

import hashlib
import re
from collections.abc import Mapping
from typing import Any, Literal, Self

import msgspec

from rts.errors import InputError
from rts.names import SEPARATOR, name_of, spellings_of

ProfileName = Literal["rts", "fast", "paper"]
Label = Literal["positive", "negative", "neutral", "mixed", "unsupported"]
Span = tuple[int, int]

MAX_DOCUMENT_BYTES = 20_000_000
MAX_TARGETS = MAX_TARGET_CHARACTERS = 1_000


class Document(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """A post or review to score: `text`, or `html` to be reduced to its main text.

    `about` holds names that its verdict counts for, even if it never mentions them. `aspects` asks for the
    things that it praises or faults. `archive_key` is set by `rts archive export`, so that the document
    replaces itself when it is published again.
    """

    text: str | None = None
    html: str | None = None
    id: str | int | None = None
    title: str | None = None
    url: str | None = None
    published: str | None = None
    channel: str = "default"
    profile: ProfileName | None = None
    targets: tuple[str, ...] = ()
    about: tuple[str, ...] = ()
    aspects: bool = False
    meta: dict[str, Any] = {}
    archive_key: str | None = None


class Watched(msgspec.Struct, frozen=True, cache_hash=True, forbid_unknown_fields=True):
    """A name on the watch list. It does not count inside one of the phrases in `exclusions`.

    With `case_sensitive` unset, only a spelling that is an ordinary word, such as Spot, needs its capitals.
    Every document from one of `sites`, which are hosts or the starts of URLs, is about the name.
    """

    name: str
    aliases: tuple[str, ...] = ()
    case_sensitive: bool | None = None
    exclusions: tuple[str, ...] = ()
    sites: tuple[str, ...] = ()

    @classmethod
    def of(cls, target: str, **rules: Any) -> Self:
        """From `Name|alias|alias`."""
        name, *aliases = spellings_of(target) or [""]
        return cls(name, tuple(aliases), **rules)

    @property
    def target(self) -> str:
        return SEPARATOR.join((self.name, *self.aliases))


class Review(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """A labelled text. `rating` runs from 1 to 5 and is absent where the source gave only a label."""

    id: str
    text: str
    label: Literal["positive", "negative", "neutral", "mixed"]
    rating: float | None = None
    domain: str = ""
    kind: Literal["reviews", "sentences"] = "reviews"
    target: str | None = None

    @property
    def stars(self) -> float:
        """The rating, or what a bare label counts as."""
        return self.rating or {"positive": 4.5, "negative": 1.5}.get(self.label, 3.0)


class Domain(msgspec.Struct, frozen=True, gc=False):
    name: str
    weight: float


class Term(msgspec.Struct, frozen=True, gc=False):
    term: str
    span: Span
    weight: float


class Passage(msgspec.Struct, frozen=True, gc=False):
    """A sentence that weighed much. `score` runs from -1 to 1."""

    span: Span
    score: float


class Case(msgspec.Struct, frozen=True, gc=False):
    """A retrieved review. `weight` is what it added to the evidence."""

    id: str
    domain: str
    rating: float
    similarity: float
    weight: float
    excerpt: str


class Evidence(msgspec.Struct, frozen=True, gc=False):
    """The parts of the logit, where score = tanh(logit / 2). In the paper profile they sum to the score."""

    terms: float
    other_terms: float
    cases: float
    bias: float
    encoder: float = 0.0


class Target(msgspec.Struct, frozen=True):
    """Sentiment toward one name. A name that is never mentioned is absent, with no score and no spans.

    If the document is declared to be `about` the name, it is never absent: with no spans, it has the
    document's verdict. A `watched` target was not asked for, and is there because of the watch list.
    """

    name: str
    label: Label | Literal["absent"]
    score: float | None
    spans: list[Span]
    about: bool = False
    watched: bool = False
    corrected: bool = False  # The label is one that the user gave

    @property
    def counts(self) -> bool:
        """Whether the document mentions the name, or is declared to be about it."""
        return bool(self.spans) or self.about


class Aspect(msgspec.Struct, frozen=True, gc=False):
    """A thing that is praised or faulted. `target` names the result's target that it is said of, if any."""

    term: str
    span: Span
    label: Label
    score: float
    target: str | None = None


class Result(msgspec.Struct, frozen=True, kw_only=True):
    """The verdict on one document. Spans are code-point offsets into `text`."""

    id: str | int
    label: Label
    score: float | None = None
    confidence: float | None = None
    intensity: float | None = None
    corrected: bool = False  # The label is one that the user gave
    reason: str | None = None
    language: str | None = None
    topic: str
    domains: list[Domain] = []
    terms: list[Term] = []
    passages: list[Passage] = []
    cases: list[Case] = []
    evidence: Evidence | None = None
    targets: list[Target] = []
    aspects: list[Aspect] | None = None  # None if they were not sought
    title: str | None = None
    url: str | None = None
    published: str | None = None
    meta: dict[str, Any] = {}
    profile: ProfileName
    model: str
    text: str = ""


def with_title(title: str | None, text: str) -> str:
    """The title is scored too, as a first paragraph, unless the text opens with it."""
    if not title or text.lstrip().startswith(title.strip()):
        return text
    return f"{title}\n\n{text}" if text else title


def label_of(rating: float) -> Literal["positive", "negative", "neutral"]:
    """Up to 2.5 stars is negative, and from 3.5 positive."""
    return "negative" if rating <= 2.5 else "positive" if rating >= 3.5 else "neutral"


def check_topic_part(what: str, value: str) -> None:
    """Channels and domains become parts of a topic, so they cannot hold its separator or wildcards."""
    if not 0 < len(value) <= 100 or not value.isprintable() or "." in value or "*" in value or "#" in value:
        raise InputError(f"the {what} {value[:100]!r} must be 1 to 100 characters with no '.', '*' or '#'")


def _builtin(value: Any) -> Any:
    """NumPy's numbers, strings and arrays, such as an id that was taken from a data frame."""
    if not hasattr(value, "tolist"):
        raise TypeError(f"a value of the type {type(value).__name__} cannot be stored")
    return value.tolist()


pack_document = msgspec.msgpack.Encoder(order="deterministic", enc_hook=_builtin).encode
unpack_document = msgspec.msgpack.Decoder(Document).decode


def completed(document: Document, given: Document) -> Document:
    """An accepted document, with what is `given` for every document added to its own fields."""
    changes = {
        "channel": given.channel if document.channel == "default" else document.channel,
        "profile": document.profile or given.profile,
        "targets": tuple(dict.fromkeys(document.targets + given.targets)),
        "about": tuple(dict.fromkeys(document.about + given.about)),
        "aspects": document.aspects or given.aspects,
    }
    return accept(msgspec.structs.replace(document, **changes))


def _digest(packed: bytes) -> str:
    return hashlib.sha256(packed).hexdigest()[:24]


def accept(given: str | Document | Mapping[str, Any]) -> Document:
    """Check a document and give it an id. Every way into RTS passes through here."""
    if not isinstance(given, (str, Document, Mapping)):
        raise InputError(f"not a valid document: expected a text or a dict, not {type(given).__name__}")
    try:
        fields = Document(text=given) if isinstance(given, str) else given
        packed = pack_document(fields if isinstance(fields, (Document, dict)) else dict(fields))
        if len(packed) > MAX_DOCUMENT_BYTES:
            raise InputError(f"the document is {len(packed):,} bytes; the limit is {MAX_DOCUMENT_BYTES:,}")
        if isinstance(given, str):
            return Document(text=given, id=_digest(packed))
        document = unpack_document(packed)
        if document.meta:
            msgspec.json.encode(document.meta)  # It comes back in the result, which must print as JSON.
    except InputError:
        raise
    except UnicodeEncodeError:
        raise InputError("the document holds half of a surrogate pair; decode it as valid Unicode") from None
    except (TypeError, ValueError, OverflowError, RecursionError) as error:
        raise InputError(f"not a valid document: {error}") from None
    if document.text is None and document.html is None:
        raise InputError("the document has neither `text` nor `html`")
    check_topic_part("channel", document.channel)
    if document.archive_key is not None and not re.fullmatch("[0-9a-f]{32}", document.archive_key):
        raise InputError("`archive_key` is not as `rts archive export` wrote it; restore or remove it")
    targets = document.targets + document.about
    if len(targets) > MAX_TARGETS:
        raise InputError(f"the document has {len(targets):,} targets; the limit is {MAX_TARGETS:,}")
    for target in targets:
        if len(target) > MAX_TARGET_CHARACTERS:
            raise InputError(f"a target with its aliases is over {MAX_TARGET_CHARACTERS:,} characters long")
        if not name_of(target):
            raise InputError("a target has no name; write `Name` or `Name|alias|alias`")
    if document.id is None:
        return msgspec.structs.replace(document, id=_digest(pack_document(document)))
    return document
