"""The reviews and articles that a page declares in JSON-LD, in schema.org's terms."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from rts.errors import InputError
from rts.readers.fields import first
from rts.readers.items import parse_json

_SCRIPT = re.compile(r"(?is)<script\s[^<>]{0,300}application/ld\+json[^<>]{0,300}>(.*?)(?:</script|\Z)")
_ARTICLE = re.compile(r"Article|Posting|Recipe")


class LinkedData(NamedTuple):
    article: dict[str, Any] | None  # the page's own article or review, as a record
    reviews: list[dict[str, Any]]  # other people's reviews of what the page is about

    @property
    def text(self) -> str:
        """For a page that has to be one document. Like each record's text, it may hold markup."""
        records = self.reviews if self.article is None else [self.article]
        return "<p>".join(record["text"] for record in records if "text" in record)


def linked_data(html: str) -> LinkedData:
    articles, reviews = [], {}
    for node, nested in _nodes(html):
        kind = str(node.get("@type"))
        if _ARTICLE.search(kind) and not nested:
            articles.append(_record(node, node.get("articleBody")))
        elif "reviewBody" in node or kind.endswith("Review"):
            record = _record(node, node.get("reviewBody") or node.get("description"))
            if "text" in record:
                reviews[record["text"], record.get("author")] = record, nested
    if len(reviews) == 1 and not (only := next(iter(reviews.values())))[1]:
        return LinkedData(only[0], [])
    article = max(articles, key=lambda record: len(record.get("text", "")), default=None)
    return LinkedData(article, [record for record, _ in reviews.values()])


def _nodes(html: str) -> Iterator[tuple[dict[str, Any], bool]]:
    """Each object in order, and whether it is a property of another."""
    for script in _SCRIPT.findall(html):
        try:
            waiting = [(parse_json(script), False)]
        except InputError:
            continue  # Browsers ignore it too, and the page's own text is still read.
        while waiting:
            value, nested = waiting.pop()
            if isinstance(value, list):
                waiting += [(item, nested) for item in reversed(value)]
            elif isinstance(value, dict):
                yield value, nested
                waiting += [(value[key], key not in ("@graph", "mainEntity")) for key in reversed(value)]


def _property(value: Any, name: str) -> Any:
    """A property of an object, which schema.org also allows to be given in the object's place."""
    value = first(value)
    return value.get(name) if isinstance(value, dict) else value


def _record(node: dict[str, Any], text: Any) -> dict[str, Any]:
    marks = first(node.get("reviewRating"))
    rating = _property(marks, "ratingValue")
    if rating is not None and isinstance(marks, dict) and str(marks.get("bestRating", 5)) != "5":
        rating = f"{rating}/{marks['bestRating']}"
    fields = {
        "text": first(text),
        "published": first(node.get("datePublished") or node.get("dateCreated")),
        "author": _property(node.get("author"), "name"),
    }
    record = {
        name: value.strip() for name, value in fields.items() if isinstance(value, str) and value.strip()
    }
    return record if rating is None else record | {"rating": rating}
