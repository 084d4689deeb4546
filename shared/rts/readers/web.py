"""What a crawl saves: pages, feeds, and WARC and WET archives. Nothing here opens a URL."""

import datetime
import email.message
import io
import re
from collections.abc import Iterator
from typing import Any

from rts.errors import InputError
from rts.readers.decoding import MAX_ROW, decode_page
from rts.readers.options import Row, note
from rts.readers.page import one_line
from rts.readers.sources import BLOCK, Source

MAX_FEED_BYTES = 50_000_000

_PAGE_TYPES = ("text/html", "application/xhtml+xml")
_FEED_TYPES = ("application/rss+xml", "application/atom+xml")


def page(data: bytes, name: str, encoding: str | None, served_as: str | None = None) -> dict[str, Any]:
    """The page, with the address and date that its head gives."""
    html = decode_page(data, name, encoding, served_as)
    record = {"html": html}
    for tag in re.findall(r"<(?:meta|link)\s[^<>]{1,2000}>", html, re.IGNORECASE):
        if re.search("canonical|og:url|published_time", tag):
            record |= _facts(tag)
    return record


def _facts(tag: str) -> dict[str, str]:
    import lxml.html

    given = next(lxml.html.document_fromstring(tag).iter("meta", "link")).attrib
    roles = {"canonical": "url", "og:url": "url", "article:published_time": "published"}
    role = roles.get(given.get("rel") or given.get("property"))
    value = given.get("href") or given.get("content")
    return {role: value} if role and value else {}


def feed(data: bytes, name: str, encoding: str | None) -> Iterator[Row]:
    import feedparser

    # feedparser expands a feed's own entities without a limit.
    entities = re.findall(rb"<!ENTITY(?:[^\"'<]*(?:\"[^\"]*\"|'[^']*'))?", data.replace(b"\0", b""))
    if max(map(len, entities), default=0) * data.count(b"&") > MAX_FEED_BYTES:
        raise InputError(
            f"its entities could expand to over {MAX_FEED_BYTES:,} bytes, the limit; remove them"
        )
    parsed = feedparser.parse(
        io.BytesIO(data),  # It would open a string, or even bytes, as a path or a URL.
        response_headers={"content-type": f"application/xml; charset={encoding}"} if encoding else None,
        sanitize_html=False,
        resolve_relative_uris=False,
    )
    if not parsed.get("version") and not parsed.entries:
        raise InputError("XML that is neither RSS nor Atom; convert it to JSON or CSV")
    for number, entry in enumerate(parsed.entries, 1):
        yield f"entry {number}", _entry(entry, parsed.feed)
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


def warc(source: Source, encoding: str | None) -> Iterator[Row]:
    """Pages, feeds and plain texts. Requests, redirects, error pages and other media are passed over."""
    from warcio.archiveiterator import ArchiveIterator

    for number, record in enumerate(ArchiveIterator(io.BufferedReader(source)), 1):
        where = f"record {number}"
        try:
            for row in _captured(record, f"{source.name}:{where}", encoding):
                yield where, row
        except InputError as error:
            yield where, error
        if _cut_short(record):
            raise InputError(f"the archive ends inside {where}; download it again")


def _cut_short(record: Any) -> bool:
    while record.raw_stream.read(BLOCK):
        pass
    return record.length is None or record.raw_stream.limit > 0


def _captured(record: Any, name: str, encoding: str | None) -> Iterator[dict[str, Any] | InputError]:
    from warcio.bufferedreaders import BufferedReader

    header, http = record.rec_headers.get_header, record.http_headers
    if record.rec_type not in ("response", "resource", "conversion") or (
        http and not http.get_statuscode().startswith("2")
    ):
        return
    url = header("WARC-Target-URI") or ""
    declared = email.message.Message()
    declared["content-type"] = (
        (http.get_header("Content-Type") or "text/html") if http else record.content_type
    )
    kind, charset = declared.get_content_type(), declared.get_content_charset()
    # Crawlers store their own logs, and robots.txt, as plain text.
    if kind not in (*_PAGE_TYPES, *_FEED_TYPES, "text/plain") or re.search(r"^metadata:|/robots\.txt$", url):
        return
    packing = (http and http.get_header("Content-Encoding", "").lower()) or ""
    if packing in ("br", "zstd") and packing not in BufferedReader.get_supported_decompressors():
        raise InputError(f"the page is compressed with {packing}; crawl with Accept-Encoding: gzip")
    data = record.content_stream().read(MAX_ROW + 1)
    if len(data) > MAX_ROW:
        raise InputError(f"larger than {MAX_ROW:,} bytes, the limit for one page; leave it out of the crawl")
    if _cut_short(record):
        return
    if kind in _FEED_TYPES:
        yield from (entry for _, entry in feed(data, name, encoding or charset))
        return
    if kind in _PAGE_TYPES:
        found = page(data, name, encoding, charset)
    else:
        found = {"text": decode_page(data, name, encoding, charset or (None if http else "utf-8"))}
    yield found | {"id": header("WARC-Record-ID", "").strip("<>"), "url": url, "crawled": header("WARC-Date")}
