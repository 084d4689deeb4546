"""What a crawl saves: pages, and WARC and WET archives. Nothing here opens a URL."""

import email.message
import io
import re
from collections.abc import Iterator
from typing import Any

from rts.errors import InputError
from rts.readers import feeds
from rts.readers.decoding import MAX_ROW, decode_page
from rts.readers.formats import by_content
from rts.readers.linked_data import linked_data
from rts.readers.options import Noted, Record, Row
from rts.readers.page import without_tags
from rts.readers.sources import BLOCK, Source

_PAGE_TYPES = ("text/html", "application/xhtml+xml")
_FEED_TYPES = ("application/rss+xml", "application/atom+xml")
_FACTS = {"canonical": "url", "og:url": "url", "article:published_time": "published", "og:type": "type"}


def page(html: str, known: dict[str, Any]) -> Iterator[Record]:
    """The page with its address and date, or the reviews in its JSON-LD if it is no article of its own."""
    facts: dict[str, Any] = {}
    for tag in re.findall(r"<(?:meta|link)\s[^<>]{1,2000}>", html, re.IGNORECASE):
        if any(name in tag for name in _FACTS):
            facts |= _facts(tag)
    article, reviews = linked_data(html)
    if facts.pop("type", None) == "article" or article is not None or not reviews:
        declared = {name: value for name, value in (article or {}).items() if name != "text"}
        yield declared | facts | {"html": html} | known
        if reviews:
            yield Noted("passed over the reviews in an article's JSON-LD", len(reviews))
        return
    facts.pop("published", None)
    for number, review in enumerate(reviews, 1):
        own_id = {"id": f"{known['id']}#{number}"} if "id" in known else {}
        yield facts | review | {"text": without_tags(review["text"])} | known | own_id


def rated_reviews(item: dict[str, Any]) -> list[dict[str, Any]]:
    """The reviews in a crawled page's JSON-LD that carry a rating, unless the item has its own."""
    if not isinstance(html := item.get("html"), str) or item.get("rating") is not None:
        return []
    article, reviews = linked_data(html)
    known = {name: item[name] for name in ("url", "domain") if name in item}
    if article and "rating" in article:
        return [item | {"rating": _with_top(article["rating"])}]
    return [
        known | {"text": without_tags(review["text"]), "rating": _with_top(review["rating"])}
        for review in reviews
        if "rating" in review
    ]


def _with_top(rating: Any) -> str:
    """In schema.org a rating is out of 5 unless it says otherwise."""
    return str(rating) if "/" in str(rating) else f"{rating}/5"


def _facts(tag: str) -> dict[str, str]:
    import lxml.html

    given = next(lxml.html.document_fromstring(tag).iter("meta", "link")).attrib
    role = _FACTS.get(given.get("rel") or given.get("property"))
    value = given.get("href") or given.get("content")
    return {role: value} if role and value else {}


def warc(source: Source, encoding: str | None) -> Iterator[Row]:
    """Pages, feeds and plain texts. Redirects, error pages and other media are counted in a note."""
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


def _captured(record: Any, name: str, encoding: str | None) -> Iterator[Record]:
    header, http = record.rec_headers.get_header, record.http_headers
    url = header("WARC-Target-URI") or ""
    # Crawlers store their own logs, and robots.txt, as plain text.
    if record.rec_type not in ("response", "resource", "conversion") or re.search(
        r"^metadata:|/robots\.txt$", url
    ):
        return
    if http and not http.get_statuscode().startswith("2"):
        yield Noted("passed over redirects and errors")
        return
    declared = email.message.Message()
    declared["content-type"] = (
        (http.get_header("Content-Type") or "text/html") if http else record.content_type
    )
    kind, charset = declared.get_content_type(), declared.get_content_charset()
    data = _content(record) if kind in (*_PAGE_TYPES, "text/plain") or kind.endswith("xml") else b""
    if _cut_short(record):
        return
    known = {"id": header("WARC-Record-ID", "").strip("<>"), "url": url, "crawled": header("WARC-Date")}
    if kind in _FEED_TYPES or by_content(data, None) == "feed":  # Servers give feeds all sorts of types.
        yield from (entry for _, entry in feeds.feed(data, name, encoding or charset))
    elif kind in _PAGE_TYPES:
        yield from page(decode_page(data, name, encoding, charset), known)
    elif kind == "text/plain":
        yield {"text": decode_page(data, name, encoding, charset or (None if http else "utf-8"))} | known
    else:
        yield Noted("passed over responses that are no page, feed or plain text")


def _content(record: Any) -> bytes:
    """The body as the server meant it. urllib3 undoes more encodings than warcio does, within a limit."""
    import urllib3
    from warcio.bufferedreaders import ChunkedDataReader

    headers = {name.lower(): value.lower() for name, value in getattr(record.http_headers, "headers", ())}
    chunked = "chunked" in headers.get("transfer-encoding", "")
    data: bytes = (ChunkedDataReader(record.raw_stream) if chunked else record.raw_stream).read(MAX_ROW + 1)
    packing = headers.get("content-encoding", "identity")
    # Some crawlers store the page unpacked, under its original headers.
    if packing not in ("", "identity", "none") and not re.match(rb"(\xef\xbb\xbf)?\s*<[!?\w]", data):
        response = urllib3.HTTPResponse(
            io.BytesIO(data), {"content-encoding": packing}, preload_content=False
        )
        try:
            if not set(re.split(", *", packing)) <= set(response.CONTENT_DECODERS):
                raise urllib3.exceptions.DecodeError
            data = response.read(MAX_ROW + 1)
        except urllib3.exceptions.DecodeError:
            raise InputError(
                f"its Content-Encoding, {packing[:40]!r}, cannot be undone; crawl it again"
            ) from None
    if len(data) > MAX_ROW:
        raise InputError(f"larger than {MAX_ROW:,} bytes, the limit for one page; leave it out of the crawl")
    return data
