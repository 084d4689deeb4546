"""The copy of each version in OpenSearch, which lets a worker start from a URL.

Each segment is an index, named by the hash of its parts, where a case's terms are rank features. The model
and the tables of cases are stored beside them in chunks. A version's manifest is written last, so a version
that can be found is whole.
"""

import base64
import hashlib
from collections.abc import Collection
from pathlib import Path
from typing import Any, get_args

import msgspec
from opensearchpy import OpenSearch, exceptions

from rts.casebase.files import PartFolder
from rts.casebase.opensearch.client import outages
from rts.casebase.opensearch.search import OpenSearchEngine
from rts.casebase.version import Manifest, Version
from rts.errors import UnavailableError, UnknownVersionError
from rts.records import Profile

_CHUNK_BYTES = 2_000_000
_DATA = "-data"
_BULK_CASES = 2_000
_LOAD_SECONDS = 300
_SETTINGS = {"number_of_shards": 1, "auto_expand_replicas": "0-all"}
_CASE_FIELDS = {"case": {"type": "integer", "index": False}} | {
    p: {"type": "rank_features"} for p in get_args(Profile)
}


class OpenSearchCases:
    """The versions under one prefix of index names."""

    def __init__(self, client: OpenSearch, prefix: str = "rts") -> None:
        self._client, self._prefix = client, prefix
        self._versions, self._chunks = f"{prefix}-versions", f"{prefix}-parts"

    def _indexes(self, manifest: Manifest) -> dict[str, str]:
        def digest(segment: str) -> str:
            listed = "".join(manifest.parts[f"{segment}{suffix}"] for suffix in ("", ".rts", ".paper"))
            return hashlib.sha256(listed.encode()).hexdigest()[:16]

        return {
            name: f"{self._prefix}-cases-{digest(name)}"
            for name in ("public", "own")
            if name in manifest.parts
        }

    def install(self, version: Version) -> None:
        """Make a version whole in OpenSearch. What is already there is kept."""
        with outages():
            self._create(self._versions, {"enabled": False})
            self._create(self._chunks, {"dynamic": False, "properties": {"part": {"type": "keyword"}}})
            for segment, index in self._indexes(version.manifest).items():
                self._index_cases(version, segment, index)
            for name, digest in _stored_parts(version.manifest).items():
                data = version.parts[name]
                for number, start in enumerate(range(0, len(data), _CHUNK_BYTES)):
                    if not self._client.exists(index=self._chunks, id=f"{digest}-{number}"):
                        chunk = base64.b64encode(data[start : start + _CHUNK_BYTES]).decode()
                        body = {"part": digest, "size": len(data), "data": chunk}
                        self._client.index(
                            index=self._chunks,
                            id=f"{digest}-{number}",
                            body=body,
                            request_timeout=_LOAD_SECONDS,
                        )
            self._client.index(
                index=self._versions, id=version.id, body=msgspec.to_builtins(version.manifest), refresh=True
            )

    def _create(self, index: str, mappings: dict[str, Any], **settings: Any) -> None:
        try:
            body = {"settings": _SETTINGS | settings, "mappings": mappings}
            self._client.indices.create(index=index, body=body, request_timeout=_LOAD_SECONDS)
        except exceptions.RequestError as error:
            if error.error != "resource_already_exists_exception":
                raise
        self._client.cluster.health(index=index, wait_for_status="yellow", request_timeout=_LOAD_SECONDS)

    def _index_cases(self, version: Version, segment: str, alias: str) -> None:
        """Searches go through an alias that is added last, so none can meet a half-built index."""
        if self._client.indices.exists_alias(name=alias):
            return
        index = alias + _DATA
        mappings = {"_source": {"enabled": False}, "dynamic": "strict", "properties": _CASE_FIELDS}
        self._create(index, mappings, refresh_interval="-1", **{"requests.cache.enable": False})
        count = len(version.segments[segment].stars)
        fields = {profile: version.postings(segment, profile).bags(count) for profile in get_args(Profile)}
        for first in range(0, count, _BULK_CASES):
            lines = []
            for case in range(first, min(first + _BULK_CASES, count)):
                source: dict[str, Any] = {"case": case}
                for profile, bags in fields.items():
                    span = slice(*bags.offsets[case : case + 2])
                    source[profile] = dict(
                        zip(bags.keys[span].tolist(), bags.weights[span].tolist(), strict=True)
                    )
                lines += [{"index": {"_id": str(case)}}, source]
            body = msgspec.json.Encoder().encode_lines(lines)
            reply = self._client.bulk(
                index=index, body=body, filter_path="items.*.error", request_timeout=_LOAD_SECONDS
            )
            if reply:
                cause = reply["items"][0]["index"]["error"]["type"]
                raise UnavailableError(
                    f"OpenSearch refused some cases ({cause}); see its log, then load again"
                )
        self._client.indices.forcemerge(index=index, max_num_segments=1, request_timeout=_LOAD_SECONDS)
        self._client.indices.refresh(index=index, request_timeout=_LOAD_SECONDS)
        if self._client.count(index=index)["count"] != count:
            raise UnavailableError(
                f"OpenSearch did not keep all the cases of {index}; see its log, then load again"
            )
        self._client.indices.put_alias(index=index, name=alias)

    def load(self, version_id: str, home: Path) -> Version:
        """A version that searches OpenSearch. Its other parts are cached under `home`."""
        cache = PartFolder(home / "cache" / self._prefix)
        with outages():
            try:
                source = self._client.get(index=self._versions, id=version_id)["_source"]
                manifest = msgspec.convert(source, Manifest)
                parts = {name: self._part(digest, cache) for name, digest in _stored_parts(manifest).items()}
            except exceptions.NotFoundError:
                raise UnknownVersionError(
                    f"OpenSearch lacks version {version_id}; load the case base"
                ) from None
            cache.keep_only({digest for kept in self._manifests().values() for digest in kept.parts.values()})
        return Version(parts, manifest, OpenSearchEngine(self._client, self._indexes(manifest)))

    def _part(self, digest: str, cache: PartFolder) -> bytes | memoryview:
        try:
            if hashlib.sha256(cached := cache.get(digest)).hexdigest() == digest:
                return cached
        except FileNotFoundError:
            pass
        data, size = bytearray(), 1
        while len(data) < size:
            chunk = self._client.get(index=self._chunks, id=f"{digest}-{len(data) // _CHUNK_BYTES}")[
                "_source"
            ]
            data += base64.b64decode(chunk["data"])
            size = chunk["size"]
        if cache.put(memoryview(data)) != digest:
            raise UnavailableError(
                f"a part in {self._chunks} is damaged; delete that index and load the case base"
            )
        return memoryview(data)

    def _manifests(self) -> dict[str, Manifest]:
        reply = self._client.search(index=self._versions, size=1_000, allow_partial_search_results=False)
        return {hit["_id"]: msgspec.convert(hit["_source"], Manifest) for hit in reply["hits"]["hits"]}

    def drop_except(self, version_ids: Collection[str]) -> None:
        """Delete every other version, and what only they use. Do not call this during an `install`."""
        with outages():
            manifests = self._manifests()
            for version_id in manifests.keys() - set(version_ids):
                self._client.delete(index=self._versions, id=version_id, refresh=True, ignore=404)
            kept = [manifest for version_id, manifest in manifests.items() if version_id in version_ids]
            used = {index + _DATA for manifest in kept for index in self._indexes(manifest).values()}
            for index in self._client.indices.get_alias(index=f"{self._prefix}-cases-*").keys() - used:
                self._client.indices.delete(index=index, ignore=404)
            digests = [digest for manifest in kept for digest in manifest.parts.values()]
            self._client.indices.refresh(index=self._chunks)
            unused = {"query": {"bool": {"must_not": {"terms": {"part": digests}}}}}
            self._client.delete_by_query(index=self._chunks, body=unused, conflicts="proceed")


def _stored_parts(manifest: Manifest) -> dict[str, str]:
    """The parts that workers read themselves: all but the postings."""
    return {name: digest for name, digest in manifest.parts.items() if "." not in name}
