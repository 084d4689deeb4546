"""An alert as its receiver gets it."""

import datetime
from typing import Literal

import msgspec

FORMAT = 1


class Verdict(msgspec.Struct, frozen=True):
    name: str
    label: str
    score: float | None


class Post(msgspec.Struct, frozen=True, kw_only=True):
    """`quote` is the passage that mattered. These values are the document's own, with nothing escaped."""

    id: str | int
    label: str
    score: float | None
    topic: str
    language: str | None
    title: str | None
    url: str | None
    published: str | None
    quote: str
    targets: list[Verdict]


class Complaint(msgspec.Struct, frozen=True):
    theme: str
    documents: int


class Change(msgspec.Struct, frozen=True, kw_only=True):
    """`negative` of the brand's last `mentions` were negative. `themes` are what those complain of."""

    brand: str
    mentions: int
    negative: int
    share: float
    usual_share: float
    themes: list[Complaint]


class Alert(msgspec.Struct, frozen=True, kw_only=True):
    """A webhook's body. `title` and `text` say it in words, and are safe to show in a chat."""

    format: int = FORMAT
    id: str
    rule: str
    kind: Literal["match", "digest", "rise", "test"]
    time: datetime.datetime
    title: str
    text: str
    count: int
    posts: list[Post] = []
    rise: Change | None = None
