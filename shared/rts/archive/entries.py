"""What is stored for a result. Users' values are only ever strings in fields that we name."""

import hashlib
import re
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import msgspec

from rts.archive.dates import dating
from rts.archive.languages import ANALYSIS, TEXT_FIELDS, text_field
from rts.names import folded_name
from rts.records import Aspect, Case, Result, Target

FORMAT = 2
# Finding a passage in a text of megabytes would time out every search that it matches.
SEARCHED_CHARACTERS = 100_000
# The highlighter's marks: Unicode noncharacters, which are taken out of the text that is searched.
MARK, UNMARK = "\ufdd0", "\ufdd1"
# This much of each case's excerpt is indexed, so that the results that quote a text can be found.
QUOTE_START = 20
# The fields that `result_of` needs.
RESULT_FIELDS = ["result", *TEXT_FIELDS]

_KEYWORD = {"type": "keyword"}
_FLOAT = {"type": "float"}
_TIME = {"type": "date", "format": "epoch_millis"}
_UNSEARCHED = {"type": "text", "index": False}
INDEX: dict[str, Any] = {
    "settings": {"refresh_interval": "1s", "analysis": ANALYSIS},
    "mappings": {
        "_meta": {"format": FORMAT},
        "dynamic": "strict",
        "properties": {
            **dict.fromkeys(("key", "id_key", "url_key", "digest", "refused"), _KEYWORD),
            **dict.fromkeys(("cases", "quotes"), _KEYWORD),
            **dict.fromkeys(("channel", "label", "domain", "site", "language", "dated", "aspects"), _KEYWORD),
            **dict.fromkeys(("scored", "published"), _TIME),
            **dict.fromkeys(("id", "title", "url", "result"), _UNSEARCHED),
            **TEXT_FIELDS,
            "score": _FLOAT,
            "analysed": {"type": "boolean"},
            "targets": {
                "type": "nested",
                "properties": {**dict.fromkeys(("key", "name", "label"), _KEYWORD), "score": _FLOAT},
            },
        },
    },
}

# The source of a document that was published with the `archive_key` that an export gave it.
_EXPORTED = re.compile("archive:([0-9a-f]{32})")


class Stored(NamedTuple):
    """A result in the archive. `scored` is when the queue gave it, in Unix time."""

    key: str
    scored: float
    result: Result


def keyword(value: str | int) -> str:
    """Short enough for a term. Values that differ only beyond the cut stay different."""
    text = str(value)
    return text if len(text) <= 300 else f"{text[:280]}…{digest(text)[:12]}"


def target_key(name: str) -> str:
    return keyword(folded_name(name))


def site_of(url: str | None) -> str | None:
    try:
        host = urlsplit(url or "").hostname
    except ValueError:
        return None
    return keyword(host.removeprefix("www.")) if host else None


def url_key(url: str) -> str:
    """The same with or without the scheme, `www.`, a final slash or a fragment."""
    return digest(re.sub(r"(?i)^(https?://)?(www\.)?|/?(#.*)?$", "", url.strip()))


def aspect_key(term: str) -> str:
    return " ".join(term.replace("|", " ").casefold().split())[:100].rstrip()


def aspect_term(label: str, key: str, target: str = "") -> str:
    """How an aspect is stored: as said of the target with this key, or else of anything."""
    return f"{label}|{key}|{target}"


def terms_of(aspect: Aspect) -> set[str]:
    key = aspect_key(aspect.term)
    return {aspect_term(aspect.label, key, target) for target in ("", target_key(aspect.target or ""))}


def aspect_terms(result: Result) -> set[str]:
    return {term for aspect in result.aspects or () for term in terms_of(aspect)}


def quotation(case: Case) -> str:
    """The part of its excerpt that is the case's own words."""
    return case.excerpt.strip("… ")


def counted_targets(result: Result) -> dict[str, Target]:
    """By key, the targets that a result counts for: those that it names, or is declared to be about."""
    return {target_key(target.name): target for target in result.targets if target.counts}


def key_of(result: Result, source: str | None) -> str:
    """The same for a result that is delivered again, and for a document that is crawled again unchanged.

    What the watch list added is left out, since that list may change between two crawls.
    A result of queue format 1 has no `source`, and keeps the key that it was first stored under.
    """
    if exported := _EXPORTED.fullmatch(source or ""):
        return exported[1]
    document = (result.topic.partition(".")[0], result.id, result.url, result.published, result.text)
    targets = sorted(folded_name(target.name) for target in result.targets if not target.watched)
    if source is None or not (source or targets or result.meta or result.profile != "rts"):
        return digest(*document)
    meta = msgspec.json.encode(result.meta, order="deterministic")
    return digest(*document, source, targets, meta, result.profile)


def searchable(stored: Stored) -> dict[str, Any]:
    result = stored.result
    channel, label, domain = result.topic.split(".")
    text = result.text[:SEARCHED_CHARACTERS].replace(MARK, " ").replace(UNMARK, " ")
    published, dated = dating(result.published, stored.scored)
    return _identity(stored) | {
        "id": result.id,
        "channel": channel,
        "label": label,
        "domain": domain,
        "site": site_of(result.url),
        "language": result.language,
        "published": round(published * 1000),
        "dated": dated,
        "title": result.title and result.title[:300],
        "url": result.url if len(result.url or "") <= 4_000 else None,
        "score": result.score,
        text_field(result.language): text,
        "targets": [
            {"key": key, "name": keyword(target.name), "label": target.label, "score": target.score}
            for key, target in counted_targets(result).items()
        ],
        "aspects": sorted(aspect_terms(result)),
        "analysed": result.aspects is not None,
        "result": msgspec.json.encode(
            msgspec.structs.replace(result, text="") if text == result.text else result
        ).decode(),
    }


def refused(stored: Stored, cause: str, *, whole: bool) -> dict[str, Any]:
    """What stands in for an entry that OpenSearch would not take: the cause, and if `whole` the result."""
    note = _identity(stored) | {"refused": cause}
    return note | {"result": msgspec.json.encode(stored.result).decode()} if whole else note


def _identity(stored: Stored) -> dict[str, Any]:
    """What every entry has, so that it can be found, expired and forgotten."""
    key, scored, result = stored
    return {
        "key": key,
        "id_key": keyword(result.id),
        "url_key": result.url and url_key(result.url),
        "digest": digest(result.text),
        "cases": [keyword(case.id) for case in result.cases],
        "quotes": [quotation(case)[:QUOTE_START] for case in result.cases if case.excerpt],
        "scored": round(scored * 1000),
    }


def result_of(source: dict[str, Any]) -> Result:
    result = msgspec.json.decode(source["result"], type=Result)
    text = result.text or next((source[field] for field in TEXT_FIELDS if field in source), "")
    return msgspec.structs.replace(result, text=text)


def stored_of(hit: dict[str, Any]) -> Stored:
    return Stored(hit["_id"], hit["_source"]["scored"] / 1000, result_of(hit["_source"]))


def digest(*values: object) -> str:
    return hashlib.sha256(msgspec.msgpack.encode(values)).hexdigest()[:32]
