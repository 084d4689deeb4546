"""Connecting to OpenSearch, keeping within its limits, and what its errors mean."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

import msgspec
from opensearchpy import JSONSerializer, OpenSearch, exceptions

from rts.errors import InputError, UnavailableError

_SEARCH_SECONDS = 10
WRITE_SECONDS = 300
# Hosted clusters on small machines refuse a request over 10 MiB.
REQUEST_BYTES = 5_000_000
_MAX_ZONES = 6


class _Serializer(JSONSerializer):
    def loads(self, s: str) -> Any:
        try:
            return msgspec.json.decode(s)
        except msgspec.DecodeError as error:
            raise exceptions.SerializationError(str(error)) from None


def connect(url: str) -> OpenSearch:
    """A client for `http[s]://[user:password@]host[:port][/prefix][?ca_certs=FILE]`."""
    try:
        parts = urlsplit(url)
        secure = {"http": False, "https": True}[parts.scheme]
        host = {
            "host": parts.hostname,
            "port": parts.port or (443 if secure else 9200),
            "url_prefix": parts.path,
        }
    except (KeyError, ValueError):
        raise InputError("RTS_OPENSEARCH_URL must look like http[s]://[user:password@]host:port") from None
    try:
        return OpenSearch(
            [host],
            use_ssl=secure,
            ca_certs=parse_qs(parts.query).get("ca_certs", [None])[0],
            http_auth=(unquote(parts.username), unquote(parts.password or "")) if parts.username else None,
            serializer=_Serializer(),
            timeout=_SEARCH_SECONDS,
            max_retries=1,
        )
    except exceptions.ImproperlyConfigured as error:
        raise InputError(f"RTS_OPENSEARCH_URL is wrong: {error}") from None


def create_index(client: OpenSearch, name: str, body: dict[str, Any]) -> None:
    """Create an index, unless it exists. Unless `body` says otherwise, it has a replica if there is room.

    A cluster that enforces balance between zones wants as many copies as zones, and is given them.
    """
    # A nearly full cluster refuses to create any index, even one that it has.
    if client.indices.exists(index=name):
        return
    for copies in range(2, _MAX_ZONES + 1):
        settings = {"auto_expand_replicas": f"0-{copies - 1}"} | body.get("settings", {})
        try:
            client.indices.create(
                index=name, body=body | {"settings": settings}, request_timeout=WRITE_SECONDS
            )
            return
        except exceptions.RequestError as error:
            if error.error == "resource_already_exists_exception":
                return
            if "awareness attributes" not in str(error) or copies == _MAX_ZONES:
                raise


def request_bodies(items: Iterable[bytes]) -> Iterator[bytes]:
    """The items of a bulk or msearch request, joined into bodies of at most REQUEST_BYTES."""
    body = bytearray()
    for item in items:
        if body and len(body) + len(item) > REQUEST_BYTES:
            yield bytes(body)
            body.clear()
        body += item
    if body:
        yield bytes(body)


def explain(error: dict[str, Any]) -> str:
    """OpenSearch's own reason for an error, and what to do. Its reason to refuse a document may quote it."""
    cause = (error.get("root_cause") or [error])[0]
    kind, reason = str(cause.get("type")), " ".join(str(cause.get("reason") or "no reason given").split())
    fix = "see its log"
    if kind.endswith("block_exception"):
        fix = "free space on its disk, or lift the block"
    elif kind == "security_exception":
        fix = "check the user in its URL, and that user's permissions"
    return f"{kind}: {reason[:300].rstrip(';.')}; {fix}"


@contextmanager
def outages() -> Iterator[None]:
    """Turn the client's errors into UnavailableError: nothing that OpenSearch says is a document's fault."""
    try:
        yield
    except exceptions.SSLError as error:
        raise UnavailableError(
            f"TLS to OpenSearch failed ({error.error}); add ?ca_certs=FILE to its URL"
        ) from None
    except exceptions.ConnectionError as error:
        cause = type(error.info).__name__
        raise UnavailableError(
            f"cannot reach OpenSearch ({cause}); start it, or check RTS_OPENSEARCH_URL"
        ) from None
    except exceptions.TransportError as error:
        if error.status_code == 401:
            cause = "check the user and password in its URL; `rts up` keeps its own in urls.env"
        elif isinstance(error.info, dict) and isinstance(error.info.get("error"), dict):
            cause = explain(error.info["error"])
        else:  # A proxy's words, or a hosting service's.
            cause = " ".join(str(error.error).split())[:300]
        raise UnavailableError(f"OpenSearch answered {error.status_code}: {cause}") from None
    except exceptions.SerializationError:
        raise UnavailableError("OpenSearch sent a reply that is not JSON; check RTS_OPENSEARCH_URL") from None
