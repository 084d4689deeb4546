"""The records in a JSON value: inside an envelope, under one another as replies, or stored by column."""

from collections.abc import Iterable, Iterator
from typing import Any

from rts.errors import InputError
from rts.readers.fields import (
    CONTENTS,
    REPLIES,
    TEASERS,
    WRAPPERS,
    Layout,
    layout_of,
    no_text,
    plain,
    prose_in,
    value_at,
)
from rts.readers.items import bad_json, documents_from, holds_texts, parse_json
from rts.readers.options import Fields, Noted, Record, Row
from rts.records import Document

_NO_TEXT = Noted("passed over items with no text")
_AROUND = Noted("passed over a status or a description beside the records")


def documents_in(values: Iterable[Any]) -> Iterator[Document]:
    """The documents in JSON values, parsed or as bytes, as if each were a line of a file.

    A bad one raises InputError.
    """
    fields = Fields()
    found = (row for number, value in enumerate(values, 1) for row in rows(number, value, fields))
    return documents_from(found, fields, "document")


def rows(where: int | str, value: Any, fields: Fields) -> Iterator[Row]:
    try:
        value = _by_row(parse_json(value) if isinstance(value, bytes) else value, fields)
        records = search(value, fields) or (value if isinstance(value, list) else [value])
    except InputError as error:
        records = [error]
    except RecursionError as error:
        records = [bad_json(error)]
    number, many = 0, sum(not isinstance(record, Noted) for record in records) > 1
    for record in records:
        if isinstance(record, str):
            record = _from_text(record, fields)
        elif not isinstance(record, dict | InputError | Noted):
            record = InputError('not a document; expected an object such as {"text": "..."}')
        elif isinstance(record, dict) and not fields.named and (name := _joined(record, fields)):
            yield where, Noted(f"joined lists into one text each; to part them, set --text-field '{name}[]'")
        number += not isinstance(record, Noted)
        yield f"{where} (record {number})" if many else where, record


def _joined(record: dict[str, Any], fields: Fields) -> str | None:
    """The text's field, if it holds several strings, which are taken for the text nodes of a page."""
    for key in layout_of(tuple(record), fields).roles.get("text", ())[:1]:
        if holds_texts(parts := value_at(record, key)) and len(parts) > 1:
            return key[0]
    return None


def _from_text(text: str, fields: Fields) -> dict[str, Any]:
    return {next(iter(fields.names("text")), "text"): text}


def _by_row(value: Any, fields: Fields) -> Any:
    """A data frame that was saved by column, as pandas does unless told otherwise, as a list of its rows."""
    if not isinstance(value, dict) or not value:
        return value
    names, columns = list(value), list(value.values())
    if all(isinstance(column, str | None) for column in columns) and all(map(str.isdigit, names)):
        return [text or "" for text in columns]
    if all(isinstance(column, dict) and column.keys() == columns[0].keys() for column in columns):
        index = tuple(columns[0])
        named = len(columns) > 1 and layout_of(tuple(names), fields).has_text
        records = layout_of(index, fields).has_text or _is_text(columns[0], fields)
        if all(map(str.isdigit, index)) or (named and not records):
            return [{name: column[label] for name, column in value.items()} for label in index]
    if not all(isinstance(column, list) for column in columns):
        return value
    if value.keys() - {"index"} == {"columns", "data"} and all(isinstance(r, list) for r in value["data"]):
        return [dict(zip(map(str, value["columns"]), row, strict=False)) for row in value["data"]]
    if len(columns) > 1 and len(columns[0]) > 1 and len(set(map(len, columns))) == 1:
        layout = layout_of(tuple(names), fields)
        if layout.has_text and not _holds_objects(columns) and len(layout.lists) < 2:
            return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]
    return value


def _holds_objects(value: Any) -> bool:
    return isinstance(value, dict) or (isinstance(value, list) and any(map(_holds_objects, value)))


def _is_text(value: Any, fields: Fields) -> bool:
    """An object is a text if it only wraps one, as WordPress's {"rendered": "..."} does."""
    if not isinstance(value, dict):
        return not _holds_objects(value)
    wrapped = any(isinstance(value.get(name), str) for name in WRAPPERS)
    roles = layout_of(tuple(value), fields).roles.keys()
    return wrapped and (roles <= {"label"} or (roles == {"text"} and "text" in value))


def search(value: Any, fields: Fields) -> list[Record]:
    """The records in a value, each before its replies. An object with no text of its own is looked into."""
    if isinstance(value, list):
        found = [search(item, fields) for item in value]
        if not any(found):
            return []
        # A record's siblings are records too: one whose text is under an unknown name is reported.
        return [
            record
            for item, records in zip(value, found, strict=True)
            for record in records or [item if prose_in(item) else _NO_TEXT]
        ]
    if not isinstance(value, dict):
        return []
    layout = layout_of(tuple(value), fields)
    own = [
        key[0]
        for key in layout.roles.get("text", []) + layout.roles.get("html", [])
        if _is_text(text := value_at(value, key), fields)
        and not (key[0] in layout.lists and holds_texts(text))
        and (text is not None or len(key) == 1)
    ]
    keys = [key for key in value if key not in fields.keep]
    if (has_text := any(value[key] for key in own)) and not layout.weak:
        # Beside a text, a list such as `sentences` holds its parts.
        keys = [key for key in layout.nested if plain(key) in REPLIES or not holds_texts(value[key])]
    elif own and not layout.weak:
        keys = layout.nested
    inside = {key: records for key in keys if (records := _under(key, value, layout, fields))}
    if own and not _is_envelope(value, layout, inside, fields):
        return _with_replies(value, layout, inside, fields)
    records = [record for records in inside.values() for record in records]
    if _has_posts(records, fields):  # Beside posts, a `description` is an author's or a picture's.
        records = [_AROUND if _is_teaser(record, fields) else record for record in records]
    if own and not records:
        contents = {key: value[key] for key in layout.nested}
        return [InputError(no_text(contents, fields))] if prose_in(contents) else [_AROUND]
    return [_AROUND, *records] if has_text else records


def _under(key: str, value: dict[str, Any], layout: Layout, fields: Fields) -> list[Record]:
    if key in layout.lists and holds_texts(value[key]):
        around = {name: inner for name, inner in value.items() if name != key and len(str(inner)) <= 300}
        shared = _shared(value, layout, "url") | ({"parent": around} if around else {})
        return [_from_text(text or "", fields) | shared for text in value[key]]
    return search(_by_row(value[key], fields) if plain(key) in CONTENTS else value[key], fields)


def _shared(value: dict[str, Any], layout: Layout, *roles: str) -> dict[str, Any]:
    """The fields of an object that hold for the texts under it too."""
    keys = (
        key[0] for role in ("channel", "profile", "targets", *roles) for key in layout.roles.get(role, ())
    )
    return {key: value[key] for key in keys}


def _is_teaser(record: Record, fields: Fields) -> bool:
    if not isinstance(record, dict):
        return False
    layout = layout_of(tuple(record), fields)
    return layout.weak and layout.has_text and plain(layout.roles["text"][0][0]) in TEASERS


def _has_posts(records: list[Record], fields: Fields) -> bool:
    return any(isinstance(record, dict) and not _is_teaser(record, fields) for record in records)


def _is_envelope(
    value: dict[str, Any], layout: Layout, inside: dict[str, list[Record]], fields: Fields
) -> bool:
    """Whether an object's own text only describes what it holds, as in {"message": "ok", "data": [...]}."""
    posts = {plain(key) for key, records in inside.items() if _has_posts(records, fields)}
    identified = "id" in layout.roles or "published" in layout.roles
    if not layout.weak:
        return bool(posts - REPLIES) and not identified
    if posts - REPLIES or (posts and _is_teaser(value, fields)):
        return True
    contents = [value[key] for key in layout.nested if plain(key) in CONTENTS]
    unread = any(inner == [] or (isinstance(inner, dict | list) and prose_in(inner)) for inner in contents)
    if unread and "id" not in layout.roles:
        return True
    # A `message` with replies has the same fields as they do.
    return not identified and any(
        _plain_keys(records[0]) != _plain_keys(value)
        for key, records in inside.items()
        if plain(key) in posts
    )


def _plain_keys(record: Record) -> set[str]:
    items = record.items() if isinstance(record, dict) else ()
    return {key for key, value in items if not isinstance(value, dict | list)}


def _with_replies(
    value: dict[str, Any], layout: Layout, inside: dict[str, list[Record]], fields: Fields
) -> list[Record]:
    keys = [key for key in layout.nested if plain(key) in REPLIES or _has_posts(inside.get(key, []), fields)]
    if not (replies := [record for key in keys for record in inside.get(key, ())]):
        return [value]
    parent = _shared(value, layout)
    if "id" in layout.roles:
        parent["reply_to"] = value_at(value, layout.roles["id"][0])
    post = {key: inner for key, inner in value.items() if key not in keys or key not in inside}
    return [post, *(parent | reply if isinstance(reply, dict) else reply for reply in replies)]
