"""A web page, reduced to its main text."""

import functools
import re
import warnings
from collections.abc import Callable
from html import unescape
from typing import Any

_WHOLE_PAGE = re.compile(r"<(?:!doctype|html|head|body)[\s>]", re.IGNORECASE)
_UNSEEN = ("head", "title", "script", "style", "noscript", "template", "svg", "iframe", "select", "nav")
_BLOCKS = "p div br hr li dt dd tr h1 h2 h3 h4 h5 h6 pre blockquote section article header footer figcaption"
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_CONTAINER = re.compile(r"</?(?!(?:html|head|body|title|script|style|p|br)\b)[a-z][^<>]*>", re.IGNORECASE)
_BREAK = "\u2029"

# trafilatura's time grows faster than a page's size. Real pages have a few thousand elements.
MAX_EXTRACTED_ELEMENTS = 20_000


def main_text(html: str) -> tuple[str | None, str]:
    """The title, and the text without navigation, comments and other boilerplate.

    A fragment, such as a feed's entry or what a crawler's selector matched, is main text already and is kept
    whole. So is a page in which no main text stands out.
    """
    html = _CONTROL.sub(" ", html)
    if (tree := _parse(html)) is None:
        return None, ""
    title = " ".join((tree.findtext(".//title") or "").split()) or None
    if _WHOLE_PAGE.search(html) and tree.xpath("count(//*)") <= MAX_EXTRACTED_ELEMENTS:
        if text := _extractor()(tree, fast=True, include_comments=False):
            return title, text
        tree = _parse(html)
    return title, _all_text(tree)


def one_line(html: str) -> str:
    """The text of a title that may hold markup."""
    return " ".join((main_text(html)[1] if "<" in html else unescape(html)).split())


@functools.cache
def _extractor() -> Callable[..., str | None]:
    # Its downloader, which is never used, warns on import that SOCKS proxies are not supported.
    warnings.filterwarnings("ignore", "SOCKS support in urllib3")
    import trafilatura

    return trafilatura.extract


def _parse(html: str) -> Any:
    import lxml.html

    parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    tree = lxml.etree.fromstring(html.encode(errors="replace"), parser) if html.strip() else None
    # libxml2 drops whatever follows 2,048 unclosed tags. Without its containers the page is shallow.
    if any("depth" in error.message for error in parser.error_log):
        return lxml.etree.fromstring(_CONTAINER.sub(" ", html).encode(errors="replace"), parser)
    return tree


def _all_text(tree: Any) -> str:
    import lxml.etree

    lxml.etree.strip_elements(tree, *_UNSEEN, with_tail=False)
    for marker, tags in ((_BREAK, _BLOCKS.split()), (" ", ("td", "th"))):
        for element in tree.iter(*tags):
            element.text = marker + _CONTROL.sub(" ", element.text or "")
            element.tail = marker + _CONTROL.sub(" ", element.tail or "")
    lines = (" ".join(line.split()) for line in tree.text_content().split(_BREAK))
    return "\n".join(filter(None, lines))
