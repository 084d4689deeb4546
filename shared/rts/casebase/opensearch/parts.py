"""A version's parts in OpenSearch. Each is stored in chunks, under its SHA-256."""

import base64
import contextlib
import itertools
from collections.abc import Iterator, Mapping

from opensearchpy import OpenSearch, exceptions

from rts.casebase import bundle
from rts.casebase.files import PartFolder, digest_of
from rts.casebase.opensearch.client import WRITE_SECONDS, outages
from rts.errors import UnavailableError, UnknownVersionError

MAPPINGS = {"dynamic": False, "properties": {"part": {"type": "keyword"}}}
_CHUNK_BYTES = 300_000  # Chunks of megabytes linger in OpenSearch's heap, until it refuses every request.


def upload(client: OpenSearch, index: str, digest: str, data: bytes | memoryview) -> None:
    """Write each chunk that is missing or wrong."""
    for number, start in enumerate(range(0, len(data), _CHUNK_BYTES)):
        encoded = base64.b64encode(data[start : start + _CHUNK_BYTES]).decode()
        chunk, key = {"part": digest, "size": len(data), "data": encoded}, f"{digest}-{number}"
        if client.get(index=index, id=key, ignore=404).get("_source") != chunk:
            client.index(index=index, id=key, body=chunk, request_timeout=WRITE_SECONDS)


class RemoteParts(Mapping[str, bytes | memoryview]):
    """Parts by name. Each is read when first used, from the first of the wheel, the cache and OpenSearch
    whose copy has the right hash. So a worker holds only what its stage needs."""

    def __init__(self, client: OpenSearch, index: str, digests: dict[str, str], cache: PartFolder) -> None:
        self._client, self._index, self._digests, self._cache = client, index, digests, cache
        self._read: dict[str, bytes | memoryview] = {}

    def __iter__(self) -> Iterator[str]:
        return iter(self._digests)

    def __len__(self) -> int:
        return len(self._digests)

    def __contains__(self, name: object) -> bool:
        return name in self._digests

    def __getitem__(self, name: str) -> bytes | memoryview:
        if name not in self._read:
            digest = self._digests[name]
            intact = (data for data in self._copies(name) if digest_of(data) == digest)
            try:
                self._read[name] = next(intact)
            except StopIteration:
                raise UnknownVersionError(
                    f"the part {name} in OpenSearch's {self._index} is missing or damaged; run `rts load`"
                ) from None
            except OSError as error:  # A stage would take any other error for a document's fault.
                raise UnavailableError(
                    f"cannot keep the part {name} in {self._cache.path}: {error}"
                ) from None
        return self._read[name]

    def _copies(self, name: str) -> Iterator[bytes | memoryview]:
        digest = self._digests[name]
        if name == "own":  # A copy on disk would outlive a case that the user has removed.
            yield memoryview(self._download(digest))
            return
        if bundle.manifest().parts.get(name) == digest:
            yield bundle.version().parts[name]
        with contextlib.suppress(FileNotFoundError):
            yield self._cache.get(digest)
        # By way of the cache, so that the workers on one machine share its pages.
        yield self._cache.get(self._cache.put(memoryview(self._download(digest))))

    def _download(self, digest: str) -> bytearray:
        """As much of the part as can be read."""
        data = bytearray()
        with outages(), contextlib.suppress(exceptions.NotFoundError, KeyError, TypeError, ValueError):
            for number in itertools.count():
                chunk = self._client.get(index=self._index, id=f"{digest}-{number}")["_source"]
                data += base64.b64decode(chunk["data"])
                if len(data) >= chunk["size"]:
                    break
        return data
