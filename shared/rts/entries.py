"""Intake entries as documents. Anyone can write to a Redis list, so nothing here trusts its input."""

import base64
import contextlib
import datetime
from collections.abc import Callable
from typing import Any

import kombu.exceptions
import kombu.serialization
import msgspec

from rts.bus.intake import Entry
from rts.errors import InputError
from rts.readers.fields import layout_of
from rts.readers.items import document_from_item, parse_json
from rts.readers.options import Fields
from rts.records import MAX_DOCUMENT_BYTES, Document, accept, unpack_document

# JSON's escapes can triple a document, and kombu's base64 adds a third.
MAX_ENTRY_BYTES = 4 * MAX_DOCUMENT_BYTES

# With no serializer named, kombu sends a string as the third of these, and bytes as the fourth.
_ACCEPTED = ("application/json", "application/x-msgpack", "text/plain", "application/data")


class _Envelope(msgspec.Struct, rename="kebab"):
    body: str
    content_type: str
    content_encoding: str = "utf-8"
    headers: dict[str, object] | None = None
    properties: dict[str, object] = {}


def document_of(entry: Entry) -> Document:
    """Raises InputError, with the cause, for an entry that is no document."""
    if len(entry.body) > MAX_ENTRY_BYTES:
        raise InputError(f"the entry is {len(entry.body):,} bytes; the limit is {MAX_DOCUMENT_BYTES:,}")
    if entry.kind == "item":
        return document_from_item(parse_json(entry.body))
    if entry.kind == "kombu":
        item = _from_kombu(entry.body)
        return accept(item) if isinstance(item, str) else document_from_item(item)
    if entry.kind != "document":
        raise InputError(f"the entry is of unknown kind {entry.kind[:50]!r}; publish with rts.Publisher")
    try:
        return accept(unpack_document(entry.body))
    except (msgspec.DecodeError, UnicodeError) as error:
        raise InputError(f"not a valid document: {error}") from None


def identity_of(entry: Entry) -> Document | None:
    """For an entry that is no document, an empty one with its id and URL, if those can be read."""
    decoders: dict[str, Callable[[bytes], Any]] = {"item": parse_json, "kombu": _from_kombu}
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(item := decoders.get(entry.kind, msgspec.msgpack.decode)(entry.body), dict):
            roles = layout_of(tuple(item), Fields()).roles
            keys = [key[0] for role in ("id", "url") for key in roles.get(role, ())]
            return document_from_item({key: item[key] for key in keys} | {"text": ""})
    return None


def _from_kombu(message: bytes) -> Any:
    """The text or the item that a message holds."""
    try:
        envelope = msgspec.json.decode(message, type=_Envelope)
        if envelope.content_type not in _ACCEPTED or (envelope.headers or {}).get("compression"):
            raise InputError("the kombu message must be text, json or msgpack, with no compression")
        encoded = envelope.properties.get("body_encoding") == "base64"
        body = base64.b64decode(envelope.body) if encoded else envelope.body
        item = kombu.serialization.loads(  # type: ignore[no-untyped-call]
            body, envelope.content_type, envelope.content_encoding, accept=_ACCEPTED
        )
        if envelope.content_type == "application/data":
            item = item.decode() if isinstance(item, bytes) else item
        elif envelope.content_type == "application/json":
            # Kombu's JSON brings back UUIDs and decimals, which are taken as the strings that they print as.
            item = msgspec.to_builtins(item, builtin_types=(bytes, datetime.datetime, datetime.date))
    except InputError:
        raise
    except (msgspec.DecodeError, kombu.exceptions.KombuError, ValueError, RecursionError) as error:
        raise InputError(f"not a kombu message ({error}); push plain JSON to a `*:items` list") from None
    if isinstance(item, str) and item.lstrip().startswith("{"):  # The producer may have made its own JSON.
        with contextlib.suppress(InputError):
            item = parse_json(item)
    return item
