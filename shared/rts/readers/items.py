"""A crawler's item, or a row of a file, as a Document."""

import contextlib
import functools
import json
import math
import re
import uuid
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import msgspec

from rts.errors import InputError
from rts.names import name_of
from rts.readers.dates import in_one_order, iso_date
from rts.readers.fields import (
    Key,
    Layout,
    first,
    is_exported,
    layout_of,
    name_the_text,
    no_text,
    plain,
    prose_in,
    value_at,
)
from rts.readers.options import Fields, Row
from rts.records import Document, accept

MAX_DEPTH = 100

_NESTED = (dict, list, tuple)
_USUAL = Fields()
_MARKUP = re.compile(r"[\s\ufeff]*<(?:!doctype|!--|\?xml|[a-z][a-z0-9]*(?:\s[^<>]*)?/?>)", re.IGNORECASE)
# How UTF-8 looks once it has been read as Latin-1 or Windows-1252. Only such text is worth ftfy's time.
_MOJIBAKE = re.compile("[\xc2-\xf4][\x80-\xbf\u0152-\u0192\u02c6\u02dc\u2013-\u2122]")
# The comma of "Acme, Inc." is part of the name.
_BETWEEN_NAMES = re.compile(
    r";|,(?!\s*(?:inc|incorporated|ltd|limited|llc|llp|l\.l\.c|l\.p|plc|corp|co|gmbh|s\.a|n\.a)\.?\s*(?:[,;|]|$))",
    re.IGNORECASE,
)
_MOST_NAME_WORDS = 6
_decode = msgspec.json.Decoder().decode


def parse_json(data: bytes | str) -> Any:
    """One JSON value. Takes what Python's own encoder writes and RFC 8259 forbids: NaN, lone surrogates."""
    try:
        try:
            return _decode(data)
        except msgspec.DecodeError:
            return json.loads(data, strict=False)
    except (ValueError, RecursionError) as error:
        raise bad_json(error) from None


def bad_json(error: Exception) -> InputError:
    if isinstance(error, RecursionError):
        return InputError("the JSON is nested too deeply; flatten it")
    cause = error.msg.removesuffix(" at").removesuffix(" starting") if hasattr(error, "msg") else error
    return InputError(f"not valid JSON ({cause}); correct or remove it")


def document_from_item(item: Mapping[str, Any], fields: Fields = _USUAL) -> Document:
    """Recognise the usual field names, pass the others through in `meta`, and accept the document."""
    if not isinstance(item, dict | Mapping):
        raise InputError(f"expected an object with a `text` or `html` field, not {type(item).__name__}")
    if is_exported(item, fields):
        with contextlib.suppress(InputError):
            return accept(item)
    try:
        return _document(item, fields)
    except InputError:
        # Rare enough to be worth no check on the way in. Any other fault is raised again.
        try:
            return _document(_storable(item), fields)
        except RecursionError:
            raise InputError("the item is nested too deeply; flatten it") from None


def documents_from(rows: Iterable[Row], fields: Fields, unit: str) -> Iterator[Document]:
    """For rows that come from no file. A bad one raises InputError, with its place counted in `unit`s."""
    for where, record in in_one_order(rows, fields):
        try:
            if isinstance(record, InputError):
                raise record
            if isinstance(record, dict):
                yield document_from_item(record, fields)
        except InputError as error:
            raise InputError(f"{unit} {where}: {error}") from None


def _document(item: Mapping[str, Any], fields: Fields) -> Document:
    layout = layout_of(tuple(item), fields)
    if not layout.has_text:
        raise InputError(no_text(item, fields))
    rest = dict(item)
    found = _body(rest, layout, fields)
    for role, candidates in layout.roles.items():
        if (convert := _CONVERT.get(role)) is None:
            continue
        for key in candidates:
            value = value_at(rest, key)
            if value is None or value == "" or value == []:
                _take(rest, key)
            elif (value := convert(value, key[-1])) is not None:
                found[role] = value
                _take(rest, key)
                break
    if rest:
        given = found.get("meta", {})
        found["meta"] = rest | given if rest.keys().isdisjoint(given) else rest | {"meta": given}
    if "meta" in found:
        _check_depth(found["meta"])
    return accept(Document(**found))


def _check_depth(meta: dict[str, Any]) -> None:
    """A fixed limit, since how deep an encoder can go depends on how deep its caller is."""
    level: list[Any] = [meta]
    for _ in range(MAX_DEPTH):
        inside = (outer.values() if isinstance(outer, dict) else outer for outer in level)
        if not (level := [value for values in inside for value in values if isinstance(value, _NESTED)]):
            return
    raise InputError(f"fields are nested more than {MAX_DEPTH} deep, which is the limit; flatten them")


def _take(rest: dict[str, Any], key: Key) -> None:
    if len(key) == 1:
        rest.pop(key[0], None)


def _body(rest: dict[str, Any], layout: Layout, fields: Fields) -> dict[str, Any]:
    """Take the first text that is not empty out of `rest`, or the page if there is no text."""
    parts: list[str] = []
    name, unreadable, readable = "text", None, False
    named = fields.names("text") if fields.named else []
    for key in layout.roles.get("text", ()):
        value = value_at(rest, key)
        if key[0] in layout.lists and holds_texts(value) and len(value) > 1:
            raise InputError(f"the field {key[0]!r} holds {len(value):,} texts; give each as its own item")
        # Under a name such as `comments`, a number is a count. A table has it as digits, beside the text.
        digits = key[0] in layout.lists and isinstance(value, str) and value.isdigit() and prose_in(rest)
        count = (digits or type(value) is int) and plain(key[0]) != "text" and not named
        if (part := None if count else _text(value)) is None and value is not None:
            unreadable = key[-1]
            continue
        _take(rest, key)
        readable = readable or part is not None
        if part and not part.isspace():
            parts.append(part)
            name = key[-1]
            if len(named) < 2:
                break
    text = "\n\n".join(parts)
    for key in layout.roles.get("html", ()):
        value = value_at(rest, key)
        if (html := _text(value)) is None and value is not None:
            unreadable = key[-1]
            continue
        # A whole page is too large to carry along beside its own text.
        _take(rest, key)
        if html and not text.strip():
            return {"html": html}
    if unreadable and not readable:
        raise InputError(f"the field {unreadable!r} is not text; {name_the_text(rest)}")
    # A crawler's `body` or `content` is often markup. A field called `text` is taken at its word.
    return {"html": text} if _MARKUP.match(text) and plain(name) != "text" else {"text": text}


def holds_texts(value: Any) -> bool:
    return isinstance(value, list | tuple) and any(value) and all(isinstance(v, str | None) for v in value)


def _text(value: Any) -> str | None:
    """Scrapy's loaders give a list of text nodes."""
    if isinstance(value, str):
        return _repaired(value)
    if isinstance(value, list | tuple):
        parts = [part for part in value if part is not None]
        if all(isinstance(part, str) for part in parts):
            return _repaired(parts[0] if len(parts) == 1 else " ".join(filter(None, map(str.strip, parts))))
    elif isinstance(value, dict):
        return _repaired(inner) if isinstance(inner := first(value), str) else None
    elif isinstance(value, bytes):
        with contextlib.suppress(UnicodeDecodeError):
            return value.decode()
    elif isinstance(value, int | float):
        return str(value) if value == value else ""  # pandas writes a missing text as NaN
    return None


def _repaired(text: str) -> str:
    """Undo a double encoding, such as that of Facebook's exports."""
    if text.isascii() or not _MOJIBAKE.search(text):
        return text
    import ftfy

    return ftfy.fix_encoding(text)


def _id(value: Any, _: str) -> str | int | None:
    value = first(value)
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if isinstance(value, uuid.UUID):
        return str(value)
    return value if type(value) in (str, int) else _text(value) or None


def _url(value: Any, name: str) -> str | None:
    value = first(value)
    if not isinstance(value, str) or (plain(name) == "source" and not re.match(r"\s*https?://", value)):
        return None
    return value.strip()


def _published(value: Any, _: str) -> str | None:
    """A date that cannot be read stays as written."""
    value = first(value)
    return iso_date(value) or (value if isinstance(value, str) else None)


def _targets(value: Any, name: str) -> tuple[str, ...] | None:
    if isinstance(value, str):
        if re.fullmatch(r"\s*-?\d(\.0)?\s*", value):  # In training data, `target` is often the class.
            return None
        if value.startswith('["'):
            value = parse_json(value)
        else:
            value = _BETWEEN_NAMES.split(value) if plain(name) == "targets" else [value]
    if isinstance(value, list | tuple) and all(isinstance(target, str) for target in value):
        return tuple(filter(None, map(str.strip, value)))
    if plain(name) == "targets":
        raise InputError(f"the field {name!r} must be a list of names; to pass it through, use --keep {name}")
    return None


def _about(value: Any, name: str) -> tuple[str, ...] | None:
    """Crawlers also keep a profile's blurb under `about`. What is too long for a name stays in `meta`."""
    names = _targets(value, "target")
    if names and isinstance(value, str) and not value.startswith('["'):
        if plain(name) == "about" and len(name_of(value).partition(";")[0].split()) > _MOST_NAME_WORDS:
            return None
        names = _targets(value.split(";"), "target")
    return names if names and _is_valid("about", names) else None


def _is_valid(role: str, value: Any) -> bool:
    try:
        accept({"text": "", "id": 0, role: value})
    except InputError:
        return False
    return True


def _setting(role: str, value: Any, _: str) -> Any:
    """Such a field steers the pipeline. A value that could not means something else."""
    return first(value) if _is_valid(role, first(value)) else None


_CONVERT: dict[str, Any] = {
    "id": _id,
    "title": lambda value, _: _text(value),
    "url": _url,
    "published": _published,
    "targets": _targets,
    "about": _about,
    "aspects": lambda value, _: value if isinstance(value, bool) else None,
    "archive_key": functools.partial(_setting, "archive_key"),
    "channel": functools.partial(_setting, "channel"),
    "profile": functools.partial(_setting, "profile"),
    "meta": lambda value, _: value if isinstance(value, dict) else None,
}


def _storable(value: Any) -> Any:
    """The nearest value that JSON and msgpack can both hold."""
    if isinstance(value, str):
        # One replacement character for each lone surrogate, such as half an emoji in a truncated tweet.
        return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if isinstance(value, Mapping):
        return {_storable(str(key)): _storable(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_storable(inner) for inner in value]
    if isinstance(value, int) and not -(2**63) <= value < 2**64:
        return str(value)
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value
