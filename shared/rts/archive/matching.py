"""A user's words as OpenSearch queries, from the strictest to the loosest. Nothing in them is an operator."""

from typing import Any

from rts.archive.languages import TEXT_FIELDS, is_unspaced
from rts.errors import InputError

MAX_QUERY_CHARACTERS = 200

_SLOP = 4  # lets "battery life" find "life of the battery"

Query = dict[str, Any]


def checked(words: str) -> str:
    if not words.strip() or len(words) > MAX_QUERY_CHARACTERS:
        raise InputError(f"the query must be 1 to {MAX_QUERY_CHARACTERS} characters, such as 'battery life'")
    return words.encode(errors="replace").decode()


def phrase(words: str) -> Query:
    return _in_any_language(words, type="phrase")


def near(words: str) -> Query:
    """The words close together, in any order. Characters that only make a word side by side stay so."""
    return phrase(words) if is_unspaced(words) else _in_any_language(words, type="phrase", slop=_SLOP)


def anywhere(words: str) -> Query:
    if is_unspaced(words):
        return {"bool": {"must": [phrase(word) for word in words.split()]}}
    return _in_any_language(words, operator="and")


def _in_any_language(words: str, **options: Any) -> Query:
    return {"multi_match": {"query": words, "fields": list(TEXT_FIELDS), **options}}
