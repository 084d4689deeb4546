"""Which part of the archive a question is about."""

import time
from collections.abc import Sequence
from typing import Any

import msgspec

from rts.archive import entries
from rts.errors import InputError


class Scope(msgspec.Struct, frozen=True, kw_only=True):
    """Scored documents that match every field given, and any of several targets.

    `days` counts back from now, by date of publication.
    """

    channel: str | None = None
    target: str | Sequence[str] | None = None
    site: str | None = None
    domain: str | None = None
    days: float | None = None

    def __post_init__(self) -> None:
        if self.days is not None and not self.days > 0:
            raise InputError(f"days must be above 0, not {self.days}")

    @property
    def since(self) -> int:
        """In milliseconds of Unix time."""
        return round(max(time.time() - self.days * 86_400, 0) * 1000) if self.days else 0

    def filters(self) -> list[dict[str, Any]]:
        site = self.site and (entries.site_of(self.site) or entries.site_of(f"//{self.site}") or self.site)
        terms = {"channel": self.channel, "site": site, "domain": self.domain}
        filters: list[dict[str, Any]] = [{"term": {field: value}} for field, value in terms.items() if value]
        if targets := list(
            filter(None, [self.target] if isinstance(self.target, str) else self.target or ())
        ):
            named = {"terms": {"targets.key": list(map(entries.target_key, targets))}}
            filters.append({"nested": {"path": "targets", "query": named}})
        return [*filters, {"exists": {"field": "score"}}, {"range": {"published": {"gte": self.since}}}]
