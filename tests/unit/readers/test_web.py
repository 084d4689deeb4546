import gzip
import io
import json
import zlib
from pathlib import Path

import brotli
import pytest
from scrapy.exporters import XmlItemExporter
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from rts.readers.options import Fields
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


def test_each_review_in_json_ld_is_a_document_unless_the_page_is_an_article(read, caplog):
    reviews = [
        {
            "@type": "Review",
            "reviewBody": "Snug &amp; dry",
            "datePublished": "2024-03-01",
            "reviewRating": {"ratingValue": 5},
        },
        {
            "@type": "Review",
            "reviewBody": "It leaked",
            "reviewRating": {"ratingValue": "1", "bestRating": 10},
        },
    ]
    html = '<html><script type="application/ld+json">{}</script><p>A tent for two.</p></html>'.format
    documents, _ = read("a.html", html(json.dumps({"@type": "Product", "review": reviews})))
    assert [(d.text, d.published) for d in documents] == [("Snug & dry", "2024-03-01"), ("It leaked", None)]
    assert [review.rating for review in read("a.html", reviews=True)[0]] == [5, 1]
    (post,), _ = read(
        "b.html", html(json.dumps({"@type": "Recipe", "datePublished": "2024-02-01", "review": reviews}))
    )
    assert (main_text(post.html)[1], post.published) == ("A tent for two.", "2024-02-01")
    assert "reviews in an article's JSON-LD (2)" in caplog.text


def test_a_wordpress_export_gives_its_posts(read, caplog):
    item = "<item><title>{0}</title><wp:post_type>{0}</wp:post_type><wp:status>{1}</wp:status></item>".format
    items = (
        item("attachment", "inherit") * 2
        + item("post", "publish")
        + item("post", "trash")
        + item("custom_css", "")
    )
    content = (
        f'<rss version="2.0" xmlns:wp="http://wordpress.org/export/1.2/"><channel>{items}</channel></rss>'
    )
    assert [document.title for document in read("a.xml", content)[0]] == ["post"]
    assert "'attachment' (2)" in caplog.text and "'trash' (1)" in caplog.text


def test_scrapys_xml_reads_as_its_json_does(read, texts):
    items = [
        {"title": ["Tent"], "body": ["Not", "dry"], "tags": ["a"]},
        {"body": "Café", "url": "https://a.test"},
    ]
    Path("crawl").mkdir()
    with Path("crawl/items.xml").open("wb") as file:
        exporter = XmlItemExporter(file)
        exporter.start_exporting()
        for item in items:
            exporter.export_item(item)
        exporter.finish_exporting()
    assert read("crawl") == read("a.json", json.dumps(items))
    assert texts("crawl/items.xml") == ["Not dry", "Café"]


def test_other_xml_names_the_field_that_works(read, texts):
    assert (
        "--text-field 'words'"
        in read("a.xml", '<all><one n="1"><words>So <b>good</b></words></one></all>')[1][0]
    )
    assert texts("a.xml", fields=Fields((("text", "words"),))) == ["So good"]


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


def test_a_feed_with_thousands_of_attributes_in_a_tag_is_refused(read):
    attributes = "".join(f' a{number}=">"' for number in range(2000))
    _, (error,) = read("a.rss", RSS.replace("<item>", f"<item{attributes}>"))
    assert "over 1,000 attributes" in error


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


@pytest.mark.parametrize(
    ("packing", "pack"),
    [("br", brotli.compress), ("x-gzip", gzip.compress), ("deflate", zlib.compress), ("gzip", bytes)],
)
def test_a_response_is_unpacked_and_its_chunks_joined(read, packing, pack):
    body = pack(b"<p>Good</p>")
    chunks = b"3\r\n%b\r\n%x\r\n%b\r\n0\r\n\r\n" % (body[:3], len(body) - 3, body[3:])
    headers = HTML | {"Content-Encoding": packing}
    records = [(headers, body), (headers | {"Transfer-Encoding": "chunked"}, chunks)]
    documents, errors = read("a.warc", archive(*(("response", "200 OK", *record) for record in records)))
    assert ([document.html for document in documents], errors) == (["<p>Good</p>"] * 2, [])


def test_a_response_that_cannot_be_unpacked_is_refused(read):
    record = ("response", "200 OK", HTML | {"Content-Encoding": "compress"}, b"\x1f\x9d\x90")
    documents, (error,) = read("a.warc", archive(record))
    assert not documents and "'compress'" in error


@pytest.mark.parametrize("kind", ["text/xml", "application/xml", "text/html"])
def test_a_feed_in_a_warc_is_known_by_its_content(read, caplog, kind):
    bodies = ((kind, RSS.encode()), ("text/xml", b"<urlset/>"))
    records = (("response", "200 OK", {"Content-Type": kind}, body) for kind, body in bodies)
    assert [d.html for d in read("a.warc", archive(*records))[0]] == ["<p>Whole café</p>", "Only a summary"]
    assert "no page, feed or plain text (1)" in caplog.text


def test_a_warc_cut_short_gives_no_half_page(read):
    record = ("response", "200 OK", HTML, b"<p>A whole page of text</p>")
    documents, (error,) = read("a.warc", archive(record, record)[:-15])
    assert len(documents) == 1 and "ends inside record 2" in error


def test_a_bomb_in_a_warc_costs_only_its_record(read):
    bomb = ("response", "200 OK", HTML | {"Content-Encoding": "gzip"}, gzip.compress(bytes(21_000_000), 1))
    documents, (error,) = read("a.warc", archive(bomb, ("conversion", None, {}, b"Next")))
    assert [document.text for document in documents] == ["Next"]
    assert error.startswith("a.warc:record 1: larger than")
