import gzip
import io
from pathlib import Path

import pytest
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from rts.readers.page import main_text

STORY = "The café’s kettle broke on the second day, and nobody at the shop would help us with it. " * 6
PAGE = f"""<!DOCTYPE html><html><head><meta charset="%s"><title>A  kettle</title>
<link href="https://a.test/p?x=1&amp;y=2" rel="canonical">
<meta property="article:published_time" content="2024-03-01"></head><body>
<nav><a href="/">Home</a></nav><article><p>{STORY}</p></article>
<div id="comments"><p>First!</p></div><footer>All rights reserved</footer></body></html>"""
RSS = """<?xml version="1.0"?><rss version="2.0" xmlns:content="http://purl.org/rss/1.0/modules/content/">
<channel><title>Blog</title><item><guid isPermaLink="false">1</guid><title>B &amp;amp; B</title>
<link>https://a.test/1</link><pubDate>Thu, 14 Mar 2024 10:00:00 +0100</pubDate>
<description>Teaser</description><content:encoded><![CDATA[<p>Whole café</p>]]></content:encoded></item>
<item><description>Only a summary</description></item></channel></rss>"""


def test_a_page_is_reduced_to_its_main_text():
    assert main_text(PAGE % "utf-8") == ("A kettle", STORY.strip())


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<p>Not <b>go</b>od</p><p>At&nbsp;all<br>Sorry</p><script>x()</script>", "Not good\nAt all\nSorry"),
        ("No markup, 1 < 2", "No markup, 1 < 2"),
        ("<table><tr><td>very</td><td>bad</td></tr></table>", "very bad"),
        ("<html><body>Awful&#1;!\0</body></html>", "Awful"),
        pytest.param("<div>" * 3000 + "deep", "deep", id="deep"),
        ("<!-- nothing -->", ""),
        ("", ""),
    ],
)
def test_short_and_odd_markup_keeps_its_text(html, text):
    assert main_text(html)[1].strip("\x01! ") == text


@pytest.mark.parametrize(
    ("declared", "real"),
    [("utf-8", "utf-8"), ("iso-8859-1", "cp1252"), ("utf-8", "utf-16"), ("iso-8859-1", "utf-8")],
)
def test_a_saved_page(read, declared, real):
    (document,), errors = read("a.html", (PAGE % declared).encode(real))
    assert STORY in document.html and not errors
    assert (document.url, document.published) == ("https://a.test/p?x=1&y=2", "2024-03-01")


def test_a_page_with_a_damaged_byte_is_kept_and_mentioned(read, caplog):
    (document,), _ = read("a.html", b'<html><meta charset="utf-8"><p>Caf\xc3\xa9 \xff day</p>')
    assert "Café \ufffd day" in document.html and "U+FFFD" in caplog.text


def test_rss_gives_the_full_content(read):
    (first, second), errors = read("feed", RSS)
    assert (first.id, first.title, first.url) == ("1", "B & B", "https://a.test/1")
    assert (first.html, first.published) == ("<p>Whole café</p>", "2024-03-14T09:00:00Z")
    assert second.html == "Only a summary" and not errors


def test_atom_text_stays_text(texts):
    entry = '<entry><summary>Teaser</summary><content type="text">1 &lt;b&gt; 2</content></entry>'
    assert texts("a.xml", f'<feed xmlns="http://www.w3.org/2005/Atom">{entry}</feed>') == ["1 <b> 2"]


def test_a_feed_cut_short_is_reported(read):
    assert "cut short" in read("a.rss", RSS[:-40])[1][-1]


def test_a_feed_opens_nothing_else(read):
    Path("other.rss").write_text(RSS)
    assert read("a.rss", "other.rss")[0] == []
    Path("secret").write_text("private words")
    entity = f'<!DOCTYPE rss [<!ENTITY x SYSTEM "{Path("secret").absolute().as_uri()}">]><rss '
    documents, _ = read("b.rss", RSS.replace("<rss ", entity).replace("Only a summary", "&x;"))
    assert len(documents) == 2 and "private" not in str(documents)


def test_a_feeds_entities_cannot_expand_without_limit(read):
    entity = f'\n<!DOCTYPE rss [\n<!ENTITY x "{"a" * 100_000}">\n]>\n<rss '
    _, (error,) = read("a.rss", RSS.replace("<rss ", entity).replace("Teaser", "&x;" * 5000))
    assert "entities could expand" in error


def archive(*records, packed=False):
    writer = WARCWriter(out := io.BytesIO(), gzip=packed)
    for kind, status, headers, body in records:
        http = StatusAndHeaders(status, list(headers.items()), protocol="HTTP/1.1") if status else None
        content_type = "" if status else "text/plain"
        record = writer.create_warc_record(
            "https://a.test/", kind, io.BytesIO(body), len(body), content_type, http_headers=http
        )
        writer.write_record(record)
    return out.getvalue()


HTML = {"Content-Type": "text/html; charset=windows-1251"}


@pytest.mark.parametrize("packed", [False, True])
def test_warc_and_wet(read, packed):
    content = archive(
        (
            "response",
            "200 OK",
            HTML | {"Content-Encoding": "gzip"},
            gzip.compress("<p>да</p>".encode("cp1251")),
        ),
        ("response", "404 Not Found", HTML, b"<p>Sorry</p>"),
        ("response", "200 OK", {"Content-Type": "image/png"}, b"\x89PNG"),
        ("conversion", None, {}, "Plain café".encode()),
        packed=packed,
    )
    documents, errors = read("crawl", content)
    assert [(d.html, d.text, d.url) for d in documents] == [
        ("<p>да</p>", None, "https://a.test/"),
        (None, "Plain café", "https://a.test/"),
    ]
    assert not errors


def test_a_warc_cut_short_gives_no_half_page(read):
    record = ("response", "200 OK", HTML, b"<p>A whole page of text</p>")
    documents, (error,) = read("a.warc", archive(record, record)[:-15])
    assert len(documents) == 1 and "ends inside record 2" in error


def test_a_bomb_in_a_warc_costs_only_its_record(read):
    bomb = ("response", "200 OK", HTML | {"Content-Encoding": "gzip"}, gzip.compress(bytes(21_000_000), 1))
    documents, (error,) = read("a.warc", archive(bomb, ("conversion", None, {}, b"Next")))
    assert [document.text for document in documents] == ["Next"]
    assert error.startswith("a.warc:record 1: larger than")
