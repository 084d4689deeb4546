"""Connecting to OpenSearch, and what its errors mean."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

import msgspec
from opensearchpy import JSONSerializer, OpenSearch, exceptions

from rts.errors import InputError, UnavailableError

_SEARCH_SECONDS = 10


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
        fix = "check the user and password in its URL" if error.status_code in (401, 403) else "see its log"
        raise UnavailableError(
            f"OpenSearch answered {error.status_code} ({str(error.error)[:200]}); {fix}"
        ) from None
    except exceptions.SerializationError:
        raise UnavailableError("OpenSearch sent a reply that is not JSON; check RTS_OPENSEARCH_URL") from None
