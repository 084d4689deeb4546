"""XML: RSS and Atom, WordPress's exports, and items such as Scrapy writes. Nothing here opens a URL."""

import collections
import datetime
import io
import re
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

from rts.errors import InputError
from rts.readers import nested
from rts.readers.decoding import decode_page
from rts.readers.options import Fields, Noted, Row, note
from rts.readers.page import one_line

MAX_FEED_BYTES = 50_000_000
MAX_ATTRIBUTES = 1_000  # feedparser's time grows with their square.

_ATTRIBUTE = rb"""\s*+[^\s<>=]++(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s<>]*+))?+"""
_CROWDED_TAG = re.compile(rb"<[A-Za-z][^\s<>]*+(?:%b){%d}" % (_ATTRIBUTE, MAX_ATTRIBUTES + 1))
# WordPress exports attachments, menu items, forms and styles as items too.
_POST_TYPE = re.compile(r"post|page|.*(review|testimonial).*")
_NOT_LIVE = ("trash", "auto-draft")


def items(data: bytes, name: str, encoding: str | None, fields: Fields) -> Iterator[Row]:
    """XML that is no feed, read as the JSON that it stands for."""
    _check_entities(data)
    root = ElementTree.fromstring(decode_page(data, name, encoding))
    if len({child.tag for child in root}) == 1 and all(len(child) or child.attrib for child in root):
        for number, child in enumerate(root, 1):
            yield from nested.rows(f"item {number}", _value(child), fields)
    else:
        yield from nested.rows(1, {root.tag.rpartition("}")[2]: _value(root)}, fields)


def _value(element: ElementTree.Element) -> Any:
    children = collections.defaultdict(list)
    for child in element:
        children[child.tag.rpartition("}")[2]].append(child)
    if (
        not (children or element.attrib)
        or "".join([element.text or "", *(c.tail or "" for c in element)]).strip()
    ):
        return "".join(element.itertext()).strip()
    if children.keys() == {"value"}:  # Scrapy's way to write a list
        return [_value(child) for child in element]
    values = {
        tag: _value(all_[0]) if len(all_) == 1 else [*map(_value, all_)] for tag, all_ in children.items()
    }
    return element.attrib | values


def _check_entities(data: bytes) -> None:
    """feedparser expands a file's own entities without a limit."""
    entities = re.findall(rb"<!ENTITY(?:[^\"'<]*(?:\"[^\"]*\"|'[^']*'))?", data.replace(b"\0", b""))
    if max(map(len, entities), default=0) * data.count(b"&") > MAX_FEED_BYTES:
        raise InputError(
            f"its entities could expand to over {MAX_FEED_BYTES:,} bytes, the limit; remove them"
        )


def feed(data: bytes, name: str, encoding: str | None) -> Iterator[Row]:
    import feedparser

    _check_entities(data)
    if _CROWDED_TAG.search(data.replace(b"\0", b"")):
        raise InputError(f"a tag has over {MAX_ATTRIBUTES:,} attributes, the limit in a feed; remove it")
    parsed = feedparser.parse(
        io.BytesIO(data),  # It would open a string, or even bytes, as a path or a URL.
        response_headers={"content-type": f"application/xml; charset={encoding}"} if encoding else None,
        sanitize_html=False,
        resolve_relative_uris=False,
    )
    if not parsed.get("version") and not parsed.entries:
        raise InputError("neither RSS nor Atom; convert it to JSON or CSV")
    for number, entry in enumerate(parsed.entries, 1):
        status = entry.get("wp_status")
        kind = status if status in _NOT_LIVE else entry.get("wp_post_type", "post")
        if not _POST_TYPE.fullmatch(kind := kind[:50]):
            yield "", Noted(f"passed over WordPress items of the kind {kind!r}")
        else:
            yield f"entry {number}", _entry(entry, parsed.feed)
    if comments := data.count(b"<wp:comment>"):
        yield "", Noted("passed over the posts' comments", comments)
    problem = parsed.get("bozo_exception")
    if isinstance(problem, feedparser.CharacterEncodingOverride):
        note(f"{name}: {problem}; if that is wrong, set --encoding")
    elif problem and not re.search(r"</(\w+:)?(rss|feed|RDF)\s*>", data.decode(parsed.encoding, "replace")):
        yield "end", InputError("the feed is cut short; download it again")


def _plain(detail: Any) -> str | None:
    return detail and (one_line(detail.value) if "html" in detail.type else detail.value)


def _entry(entry: Any, channel: Any) -> dict[str, Any]:
    bodies = [body for body in entry.get("content", []) if body.value.strip()]
    body = max(bodies, key=lambda body: len(body.value), default=entry.get("summary_detail"))
    title = _plain(entry.get("title_detail"))
    # Not entry.get, which warns when it stands one date in for the other.
    when = dict.get(entry, "published_parsed") or dict.get(entry, "updated_parsed")
    record = {
        "id": entry.get("id"),
        "title": title,
        "url": entry.get("link"),
        "published": when and datetime.datetime(*when[:6]).isoformat() + "Z",
        "author": entry.get("author"),
        "feed": _plain(channel.get("title_detail")),
    }
    record = {key: value for key, value in record.items() if value}
    if body and body.value.strip():
        return record | {"html" if "html" in body.type else "text": body.value}
    return record | {"text": title or ""}
