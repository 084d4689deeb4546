"""What a report holds. Its JSON is these records."""

import datetime
from typing import Literal

import msgspec

from rts.records import Span

FORMAT = 1

Interval = Literal["day", "week", "month"]
Side = Literal["negative", "positive"]
Direction = Literal["up", "down"]


class Days(msgspec.Struct, frozen=True):
    """Both ends are included."""

    since: datetime.date
    until: datetime.date

    def __contains__(self, day: datetime.date | None) -> bool:
        return day is not None and self.since <= day <= self.until


class Counts(msgspec.Struct, frozen=True, kw_only=True):
    """Documents by their verdict, which for a brand is the verdict toward it.

    `analysed` counts those in which aspects were sought, and `undated` those with no usable date.
    """

    documents: int = 0
    positive: int = 0
    negative: int = 0
    mixed: int = 0
    neutral: int = 0
    analysed: int = 0
    undated: int = 0


class Period(Counts, frozen=True, kw_only=True):
    since: datetime.date
    until: datetime.date


class Quoted(msgspec.Struct, frozen=True, kw_only=True):
    """A quotation's document. `key` is its key in the archive."""

    key: str | None
    id: str | int
    url: str | None
    date: datetime.date | None
    span: Span  # Of the quotation, in the document's text
    marks: tuple[Span, ...]  # Of the aspect, in the quotation


class Theme(msgspec.Struct, frozen=True, kw_only=True):
    """Aspects that mean the same. `keys` are their wordings, which a scope takes as its `aspect`."""

    theme: str
    documents: int
    quotes: list[str]
    sources: list[Quoted]  # One for each quotation
    keys: list[str]


class Change(msgspec.Struct, frozen=True, kw_only=True):
    """A theme whose share of the documents moved by more than chance explains."""

    theme: str
    label: Side
    direction: Direction
    documents: int
    previous: int
    keys: list[str]


class Comparison(msgspec.Struct, frozen=True, kw_only=True):
    """A period against the one before. `negative` is how that share moved, if beyond chance."""

    latest: Period
    previous: Period
    negative: Direction | None
    changes: list[Change]


class Section(msgspec.Struct, frozen=True, kw_only=True):
    """The figures for one brand, or with no `name` for all the documents.

    `general` names the words that stand for the subject as a whole, such as "hotel", and so are no theme.
    """

    name: str | None
    counts: Counts
    complaints: list[Theme]
    praise: list[Theme]
    general: list[str]
    comparison: Comparison | None
    series: list[Period]


class Report(Section, frozen=True, kw_only=True):
    """The figures for everything in scope, and a section for each brand."""

    brands: list[Section]
    since: datetime.date | None
    until: datetime.date | None
    interval: Interval
    timezone: str
    filters: dict[str, str]
    notes: list[str]  # What the figures leave out
    format: int = FORMAT

    @property
    def sections(self) -> list[Section]:
        """Each brand's, and then that of all the documents, unless those are just one brand's."""
        is_one_brand = [brand.counts for brand in self.brands] == [self.counts]
        return self.brands if is_one_brand else [*self.brands, self]
