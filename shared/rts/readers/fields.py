"""Which of a record's fields holds what: the names that crawlers and exports use."""

import functools
import re
from typing import Any

import msgspec

from rts.readers.options import Fields

# Best first, compared without case, spaces or punctuation.
_NAMES = {
    "text": "text maintext reviewtext fulltext articlebody reviewbody reviewcontent review bodytext "
    "body contenttext content commenttext commentbody comment tweettext tweet selftext posttext textoriginal "
    "sentence feedback rawtext plaintext reviews",
    "html": "html rawhtml bodyhtml contenthtml articlehtml pagehtml htmlcontent",
    "id": "id reviewid commentid tweetid postid docid documentid guid uuid",
    "title": "title reviewtitle headline reviewheadline",
    "url": "url link permalink canonicalurl sourceurl pageurl source",
    "published": "published datepublish datepublished publishedat publishdate publisheddate pubdate date "
    "reviewdate createdat createdutc created timestamp",
    "targets": "targets target",
    "channel": "channel",
    "profile": "profile",
    "meta": "meta",
    "rating": "rating stars starrating reviewrating overallrating overall ratingvalue userrating star score",
    "label": "label sentiment polarity sentimentlabel goldlabel class recommended votedup liked",
    "domain": "domain",
}
# These hold the text only where nothing above does: beside a body, they are a teaser or a status.
WEAK_TEXT = ["message", "post", "article", "comments", "response", "description", "summary"]
NAMES = {role: names.split() for role, names in _NAMES.items()}
KNOWN = {name for names in NAMES.values() for name in names}.union(WEAK_TEXT)

# A record's key, then the keys inside its value.
Key = tuple[str, ...]


class Layout(msgspec.Struct, frozen=True):
    """For each role, the keys that may fill it, best first."""

    roles: dict[str, list[Key]]
    weak: bool  # the text was found only under a name in WEAK_TEXT

    @property
    def has_text(self) -> bool:
        return "text" in self.roles or "html" in self.roles


@functools.lru_cache(maxsize=4096, typed=True)
def plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", str(name)).casefold()


@functools.lru_cache(maxsize=512)
def layout_of(keys: tuple[str, ...], fields: Fields) -> Layout:
    """Rows of a file mostly share their keys, so names are matched once."""
    by_name: dict[str, str] = {}
    for key in keys:
        if key == plain(key) or plain(key) not in by_name:
            by_name[plain(key)] = key

    def find(name: str) -> Key | None:
        if name in keys or plain(name) in by_name:
            return (name if name in keys else by_name[plain(name)],)
        first, *inner = name.split(".")
        return (by_name[plain(first)], *inner) if inner and plain(first) in by_name else None

    taken = {plain(name) for name in fields.keep} | {plain(name) for _, name in fields.named}

    def usual(names: list[str]) -> list[Key]:
        return [(by_name[name],) for name in names if name in by_name and name not in taken]

    body_named = bool(fields.names("text") or fields.names("html"))
    roles = {}
    for role, names in NAMES.items():
        if fields.names(role) or (body_named and role in ("text", "html")):
            roles[role] = [found for name in fields.names(role) if (found := find(name))]
        else:
            roles[role] = usual(names)
    weak = not (body_named or roles["text"] or roles["html"])
    if weak:
        roles["text"] = usual(WEAK_TEXT)
    return Layout({role: found for role, found in roles.items() if found}, weak)


def value_at(record: Any, key: Key) -> Any:
    for part in key:
        record = record.get(part) if isinstance(record, dict) else None
    return record


def no_text(keys: tuple[str, ...], fields: Fields) -> str:
    """The complaint about a record or a header with no text in it."""
    among = ", ".join(repr(str(key)[:30]) for key in keys[:12]) + (", ..." if len(keys) > 12 else "")
    named = fields.names("text") + fields.names("html")
    wanted = f"field {named[0]!r}" if named else "`text` or `html` field"
    return f"no {wanted} among [{among}]; name the text's field with --text-field"
