"""What is stored for a result. Users' values are only ever strings in fields that we name."""

import hashlib
from typing import Any
from urllib.parse import urlsplit

import msgspec

from rts.names import folded_name
from rts.readers.dates import unix_time
from rts.records import Result

FORMAT = 1
# Finding a passage in a text of megabytes would time out every search that it matches.
SEARCHED_CHARACTERS = 100_000
# The highlighter's marks: Unicode noncharacters, which are taken out of the text that is searched.
MARK, UNMARK = "\ufdd0", "\ufdd1"

_KEYWORD = {"type": "keyword"}
_TIME = {"type": "date", "format": "epoch_millis"}
_UNSEARCHED = {"type": "text", "index": False}
_WORDS = {
    "tokenizer": "standard",
    "filter": ["possessive", "lowercase", "asciifolding", "kstem"],
}
INDEX: dict[str, Any] = {
    "settings": {
        "refresh_interval": "1s",
        "analysis": {
            "filter": {"possessive": {"type": "stemmer", "language": "possessive_english"}},
            "analyzer": {"words": _WORDS},
        },
    },
    "mappings": {
        "_meta": {"format": FORMAT},
        "dynamic": "strict",
        "properties": {
            **dict.fromkeys(("id_key", "channel", "label", "domain", "site", "digest", "refused"), _KEYWORD),
            **dict.fromkeys(("scored", "published"), _TIME),
            **dict.fromkeys(("id", "title", "url", "result"), _UNSEARCHED),
            "score": {"type": "float"},
            # With offsets in the index, finding a passage does not analyse the whole text again.
            "text": {"type": "text", "analyzer": "words", "index_options": "offsets"},
            "targets": {"type": "nested", "properties": dict.fromkeys(("key", "name", "label"), _KEYWORD)},
        },
    },
}

_DAY = 86_400


def keyword(value: str | int) -> str:
    """Short enough for a term. Values that differ only beyond the cut stay different."""
    text = str(value)
    return text if len(text) <= 300 else f"{text[:280]}…{_digest(text)[:12]}"


def target_key(name: str) -> str:
    return keyword(folded_name(name))


def site_of(url: str | None) -> str | None:
    try:
        host = urlsplit(url or "").hostname
    except ValueError:
        return None
    return keyword(host.removeprefix("www.")) if host else None


def published_at(published: str | None, scored: float) -> float:
    """In Unix time. A date that is missing, ambiguous, before 1970 or in the future counts as `scored`."""
    seconds = unix_time(published)
    return seconds if seconds and 0 < seconds <= scored + _DAY else scored


def key_of(result: Result, source: str | None) -> str:
    """The same for a result that is delivered again, and for a document that is crawled again unchanged.

    A result of queue format 1 has no `source`, and keeps the key that it was first stored under.
    """
    document = (result.topic.partition(".")[0], result.id, result.url, result.published, result.text)
    targets = sorted(folded_name(target.name) for target in result.targets)
    if source is None or not (source or targets or result.meta or result.profile != "rts"):
        return _digest(*document)
    meta = msgspec.json.encode(result.meta, order="deterministic")
    return _digest(*document, source, targets, meta, result.profile)


def searchable(result: Result, scored: float) -> dict[str, Any]:
    channel, label, domain = result.topic.split(".")
    text = result.text[:SEARCHED_CHARACTERS].replace(MARK, " ").replace(UNMARK, " ")
    targets = {target_key(target.name): target for target in result.targets if target.spans}
    return {
        "id": result.id,
        "id_key": keyword(result.id),
        "channel": channel,
        "label": label,
        "domain": domain,
        "site": site_of(result.url),
        "digest": _digest(result.text),
        "scored": round(scored * 1000),
        "published": round(published_at(result.published, scored) * 1000),
        "title": result.title and result.title[:300],
        "url": result.url if len(result.url or "") <= 4_000 else None,
        "score": result.score,
        "text": text,
        "targets": [
            {"key": key, "name": keyword(target.name), "label": target.label}
            for key, target in targets.items()
        ],
        "result": msgspec.json.encode(
            msgspec.structs.replace(result, text="") if text == result.text else result
        ).decode(),
    }


def refused(result: Result, scored: float, cause: str, *, whole: bool) -> dict[str, Any]:
    """What stands in for an entry that OpenSearch would not take: the cause, and if `whole` the result."""
    note = {"id_key": keyword(result.id), "scored": round(scored * 1000), "refused": cause}
    return note | {"result": msgspec.json.encode(result).decode()} if whole else note


def result_of(source: dict[str, Any]) -> Result:
    result = msgspec.json.decode(source["result"], type=Result)
    return msgspec.structs.replace(result, text=result.text or source.get("text", ""))


def _digest(*values: object) -> str:
    return hashlib.sha256(msgspec.msgpack.encode(values)).hexdigest()[:32]
