"""Which part of the archive a question is about: one set of filters for every search, list and report."""

import datetime
import time
import zoneinfo
from collections.abc import Sequence
from typing import get_args

import msgspec

from rts.archive import entries, matching
from rts.archive.matching import Query
from rts.errors import InputError
from rts.records import Label

_DAY = 86_400


class Scope(msgspec.Struct, frozen=True, kw_only=True):
    """Documents that match every field given, and any of several targets or aspects.

    With a `target`, `label` is the verdict toward it, and an `aspect` must be said of it. `since` and `until`
    are days of publication in `timezone`, both included. `days` counts back from now.
    """

    channel: str | None = None
    target: str | Sequence[str] | None = None
    site: str | None = None
    domain: str | None = None
    language: str | None = None
    label: Label | None = None
    since: datetime.date | None = None
    until: datetime.date | None = None
    timezone: str = "UTC"
    days: float | None = None
    aspect: str | Sequence[str] | None = None
    aspect_label: Label | None = None
    words: str | None = None

    def __post_init__(self) -> None:
        if self.days is not None and not self.days > 0:
            raise InputError(f"days must be above 0, not {self.days}")
        for day in (self.since, self.until):
            if day is not None and type(day) is not datetime.date:
                raise InputError(f"since and until take a datetime.date, not {day!r}")
        if self.since and self.until and self.since > self.until:
            raise InputError(f"since ({self.since}) is after until ({self.until})")
        for label in (self.label, self.aspect_label):
            if label and label not in get_args(Label):
                raise InputError(f"there is no label {label!r}; choose from {', '.join(get_args(Label))}")
        if self.aspect_label and not self.aspect:
            raise InputError("an aspect's label needs an aspect")
        if self.words:
            matching.checked(self.words)
        self.zone  # noqa: B018

    @property
    def zone(self) -> zoneinfo.ZoneInfo:
        try:
            return zoneinfo.ZoneInfo(self.timezone)
        except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
            raise InputError(
                f"there is no time zone {self.timezone[:100]!r}; name one such as Europe/Paris or UTC"
            ) from None

    @property
    def target_keys(self) -> list[str]:
        return list(map(entries.target_key, _listed(self.target)))

    @property
    def site_key(self) -> str | None:
        """The site as entries have it, whether it was given as a host name or as a URL."""
        return self.site and (entries.site_of(self.site) or entries.site_of(f"//{self.site}") or self.site)

    @property
    def aspect_terms(self) -> list[str]:
        return [
            entries.aspect_term(label, entries.aspect_key(key), target)
            for label in ([self.aspect_label] if self.aspect_label else get_args(Label))
            for key in _listed(self.aspect)
            for target in self.target_keys or [""]
        ]

    @property
    def recent(self) -> float:
        """Where `days` starts, in Unix time."""
        return max(time.time() - self.days * _DAY, 0) if self.days else 0

    def filters(self, *, unscored: bool = False) -> list[Query]:
        """Documents with no verdict are left out, unless `unscored` or the label asks for them."""
        language = self.language and self.language.lower()
        terms = {"channel": self.channel, "site": self.site_key, "domain": self.domain, "language": language}
        filters: list[Query] = [{"term": {field: value}} for field, value in terms.items() if value]
        if self.label or self.target_keys:
            filters.append(self.verdict(self.label))
        if self.aspect_terms:
            filters.append({"terms": {"aspects": self.aspect_terms}})
        if self.words:
            filters.append(matching.anywhere(matching.checked(self.words)))
        if self.since or self.until or self.days:
            filters.append(self._period())
        if not unscored and self.label != "unsupported":
            filters.append({"exists": {"field": "score"}})
        return filters

    def verdict(self, label: str | None) -> Query:
        """Documents with this label toward one of the targets, or with no target, as a whole."""
        if not self.target_keys:
            return {"term": {"label": label}}
        return {"nested": {"path": "targets", "query": self.targets_with(label)}}

    def targets_with(self, label: str | None) -> Query:
        """A query on an entry's nested targets."""
        labelled = [{"term": {"targets.label": label}}] if label else []
        return {"bool": {"filter": [{"terms": {"targets.key": self.target_keys}}, *labelled]}}

    def _period(self) -> Query:
        """Moments are bounded by the zone's midnights. Days are stored as UTC's, and bounded by those."""
        is_day = {"term": {"dated": "day"}}
        moments = {"bool": {"filter": self._published(self.zone), "must_not": is_day}}
        days = {"bool": {"filter": [self._published(datetime.UTC), is_day]}}
        return {"bool": {"should": [moments, days], "minimum_should_match": 1}}

    def _published(self, zone: datetime.tzinfo) -> Query:
        def milliseconds(day: datetime.date, at: datetime.time) -> int:
            return int(datetime.datetime.combine(day, at, zone).timestamp()) * 1000

        first = milliseconds(self.since, datetime.time()) if self.since else 0
        bounds = {"gte": max(first, round(self.recent * 1000))}
        if self.until:
            # `fold` picks the later one, where the clocks go back at midnight.
            bounds["lte"] = max(milliseconds(self.until, datetime.time(23, 59, 59, fold=1)) + 999, 0)
        return {"range": {"published": bounds}}


def _listed(given: str | Sequence[str] | None) -> list[str]:
    return list(filter(None, [given] if isinstance(given, str) else given or ()))
