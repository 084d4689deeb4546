"""Which of a record's fields holds what: the names that crawlers and exports use."""

import functools
import re
from collections.abc import Mapping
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
    "reviewdate createdat createdutc createdtime created timestamp timestampms updated",
    "targets": "targets target",
    "about": "about",
    "aspects": "aspects",
    "archive_key": "archivekey",
    "channel": "channel",
    "profile": "profile",
    "meta": "meta",
    "rating": "rating stars starrating reviewrating overallrating overall ratingvalue userrating star "
    "imrating score",
    "label": "label sentiment polarity sentimentlabel goldlabel class recommended votedup liked",
    "domain": "domain",
}
# These hold the text only where nothing above does: beside a body, they are a teaser or a status.
TEASERS = ["response", "description", "summary"]
WEAK_TEXT = ["message", "post", "article", "comments", *TEASERS]
# What holds other records: a post's replies, and the contents of an envelope.
REPLIES = {"replies", "comments", "children", "responses", "answers", "thread", "subcomments"}
CONTENTS = {
    "data",
    "items",
    "result",
    "results",
    "records",
    "rows",
    "entries",
    "hits",
    "payload",
    "documents",
}
CONTENTS |= {"reviews", "posts", "messages", "tweets"}
# Under these, each string of a list is a text. Under other names, the strings are the parts of one.
_LISTS = {"reviews", "posts", "messages", "tweets", "texts", "sentences", "documents", "feedback"}
_LISTS |= {"comments", "replies", "responses"}
WRAPPERS = ("rendered", "text", "value", "label")
NAMES = {role: names.split() for role, names in _NAMES.items()}
KNOWN = {name for names in NAMES.values() for name in names}.union(WEAK_TEXT)

# A record's key, then the keys inside its value.
Key = tuple[str, ...]


class Layout(msgspec.Struct, frozen=True):
    """For each role, the keys that may fill it, best first."""

    roles: dict[str, list[Key]]
    weak: bool  # the text was found only under a name in WEAK_TEXT
    lists: list[str]  # keys that may hold a list of texts
    nested: list[str]  # keys that may hold other records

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
    if not body_named:
        # A Mastodon boost has an empty `content`, and the boosted post's in `reblog`.
        boosted = [(by_name["reblog"], "content")] if "reblog" in by_name else []
        roles["text"] += usual(WEAK_TEXT) if weak else boosted + usual(["message"])
    if body_named:
        listed = (name for name in fields.names("text") if name.endswith("[]") or plain(name) in _LISTS)
        lists = [found[0] for name in listed if (found := find(name))]
    else:
        lists = [key for name, key in by_name.items() if name in _LISTS and name not in taken]
    holders = REPLIES | CONTENTS
    nested = [key for name, key in by_name.items() if key in lists or (name in holders and name not in taken)]
    return Layout({role: found for role, found in roles.items() if found}, weak, lists, nested)


def is_exported(record: Mapping[str, Any], fields: Fields) -> bool:
    """Whether `rts archive export` wrote it, in which case it is read exactly as it stands."""
    return "archive_key" in record and not (fields.named or fields.keep)


def value_at(record: Any, key: Key) -> Any:
    for part in key:
        record = record.get(part) if isinstance(record, dict) else None
    return record


def first(value: Any) -> Any:
    """A single value out of its wrapping: Scrapy's list, WordPress's `rendered`, the App Store's `label`."""
    value = value[0] if isinstance(value, list | tuple) and value else value
    if isinstance(value, dict):
        return next((value[name] for name in WRAPPERS if isinstance(value.get(name), str)), value)
    return value


def prose_in(record: Any) -> str | None:
    """What --text-field would have to be for the string with the most words, if any has several."""
    most, found = 1, None
    waiting: list[tuple[str, Any]] = [("", record)]
    while waiting:
        path, value = waiting.pop()
        if isinstance(value, Mapping):
            # The readers find a name at any depth. Its path is needed only to keep the id that is above it.
            above = (
                f"{path}." if "." in path or (path and isinstance(record, Mapping) and "id" in record) else ""
            )
            waiting += [(f"{above}{key}", inner) for key, inner in value.items()]
        elif isinstance(value, list):
            name = path.rpartition(".")[2]
            waiting += [(f"{name}[]" if isinstance(inner, str) else "", inner) for inner in value]
        elif isinstance(value, str) and (words := len(value[:1000].split())) > most:
            most, found = words, path or "text"
    return found


def no_text(record: Mapping[str, Any], fields: Fields) -> str:
    """The complaint about a record or a header with no text in it."""
    among = ", ".join(repr(str(key)[:30]) for key in list(record)[:12]) + (
        ", ..." if len(record) > 12 else ""
    )
    named = fields.names("text") + fields.names("html")
    wanted = f"field {named[0]!r}" if named else "`text` or `html` field"
    return f"no {wanted} among [{among}]; {name_the_text(record)}"


def name_the_text(record: Mapping[str, Any]) -> str:
    path = prose_in(record)
    return "name the text's field with --text-field" + (
        f", as in --text-field {path[:100]!r}" if path else ""
    )
