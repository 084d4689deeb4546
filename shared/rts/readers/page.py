"""A web page, reduced to its main text."""

import functools
import re
import warnings
from collections.abc import Callable
from html import unescape
from typing import Any

from rts.readers import boilerplate
from rts.readers.linked_data import linked_data

# The time to build a tree grows with the square of its depth and of a tag's attributes, and trafilatura's
# grows faster than the number of elements. A page past these limits only has its tags removed.
MAX_ELEMENTS, MAX_DEPTH, MAX_ATTRIBUTES = 20_000, 1_000, 200
# Less main text than this, in characters, may be a teaser or a placeholder for what JSON-LD holds.
TEASER = 600

_WHOLE_PAGE = re.compile(r"<(?:!doctype|html|head|body)[\s>]", re.IGNORECASE)
_UNSEEN = ("title", "script", "style", "noscript", "template", "svg", "iframe", "select", "nav")
_BLOCKS = "p div br hr li dt dd tr h1 h2 h3 h4 h5 h6 pre blockquote section article header footer figcaption"
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_TITLE = re.compile(r"<title[^<>]*>([^<]*)", re.IGNORECASE)
_MARKUP = re.compile(
    rf"(?is)<!--.*?(?:-->|\Z)|<({'|'.join(_UNSEEN)})[\s>].*?(?:</\1\s*>|\Z)|<[/!?]?([a-z]\w*+)[^<>]*+>"
)
_BREAK = "\u2029"
_SEPARATORS = dict.fromkeys(_BLOCKS.split(), _BREAK) | {"td": " ", "th": " "}
_CHUNK = 8_192


def main_text(html: str) -> tuple[str | None, str]:
    """The title, and the text without navigation, consent banners, comments and other boilerplate.

    A fragment, such as a feed's entry or what a crawler's selector matched, is main text already and is kept
    whole. An error page, a block page or a paywall has neither title nor text.
    """
    html = _CONTROL.sub(" ", html)
    named = _TITLE.search(html)
    title = " ".join(unescape(named[1]).split()) or None if named else None
    if not _within_limits(html):
        return title, without_tags(html)
    if (tree := _parse(html)) is None:
        return None, ""
    if not _WHOLE_PAGE.search(html):
        return title, _visible_text(tree)
    boilerplate.remove(tree)
    headings = [title or "", *(heading.text_content() for heading in tree.xpath("(//h1)[1]"))]
    extracted = _extractor()(tree, fast=True, include_comments=False) or _visible_text(tree)
    text = boilerplate.without_notices(extracted, headings)
    declared, shown = without_tags(linked_data(html).text), " ".join((text or "").split())
    if len(shown) < max(TEASER, len(declared)) and " ".join(declared.split()) not in shown:
        text = declared
    return (None, "") if text is None else (title, text)


def one_line(html: str) -> str:
    """The text of a title that may hold markup."""
    return " ".join(without_tags(html).split())


@functools.cache
def _extractor() -> Callable[..., str | None]:
    # Its downloader, which is never used, warns on import that SOCKS proxies are not supported.
    warnings.filterwarnings("ignore", "SOCKS support in urllib3")
    import trafilatura

    return trafilatura.extract


class _Shape:
    """A parser's target that builds nothing, and only checks the limits."""

    elements = depth = 0
    within_limits = True

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self.elements += 1
        self.depth += 1
        if self.elements > MAX_ELEMENTS or self.depth > MAX_DEPTH or len(attributes) > MAX_ATTRIBUTES:
            self.within_limits = False

    def end(self, tag: str) -> None:
        self.depth -= 1

    def close(self) -> bool:
        return self.within_limits


def _within_limits(html: str) -> bool:
    import lxml.etree

    if len(html) < 3 * MAX_DEPTH:  # Too short to be slow.
        return True
    shape, data = _Shape(), html.encode(errors="replace")
    parser = lxml.etree.HTMLParser(target=shape, encoding="utf-8", huge_tree=True)
    for start in range(0, len(data), _CHUNK):
        parser.feed(data[start : start + _CHUNK])
        if not shape.within_limits:
            return False
    return bool(parser.close())


def _parse(html: str) -> Any:
    import lxml.html

    parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    return lxml.etree.fromstring(html.encode(errors="replace"), parser) if html.strip() else None


def _visible_text(tree: Any) -> str:
    import lxml.html

    return without_tags(lxml.html.tostring(tree, encoding="unicode"))


def without_tags(html: str) -> str:
    """The text, with a line for each block."""
    text = unescape(_MARKUP.sub(lambda tag: _SEPARATORS.get((tag[2] or "").lower(), ""), html))
    lines = (" ".join(line.split()) for line in _CONTROL.sub(" ", text).split(_BREAK))
    return "\n".join(filter(None, lines))
