"""The copy of each version in OpenSearch, which lets a worker start from a URL.

Each segment is an index, named by the hash of its parts, where a case's terms are rank features. The model
and the tables of cases are stored beside them in chunks. A version's manifest is written last, so a version
that can be found is whole.
"""

import contextlib
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, get_args

import msgspec
from opensearchpy import OpenSearch, exceptions

from rts.casebase import bundle
from rts.casebase.engine import IndexName
from rts.casebase.files import PartFolder, digest_of
from rts.casebase.opensearch import parts
from rts.casebase.opensearch.client import WRITE_SECONDS, create_index, explain, outages, request_bodies
from rts.casebase.opensearch.search import OpenSearchEngine, count_cases
from rts.casebase.version import NETWORKS, Manifest, Version
from rts.errors import UnavailableError, UnknownVersionError

_DATA = "-data"
_SETTINGS = {"number_of_shards": 1, "auto_expand_replicas": "0-all"}
_CASE_FIELDS = {"case": {"type": "integer", "index": False}} | {
    p: {"type": "rank_features"} for p in get_args(IndexName)
}


class _RemoteVersion(Version):
    def checked(self, name: str) -> bytes | memoryview:
        """RemoteParts has hashed it already, to choose among its copies."""
        return self.parts[name]


class OpenSearchCases:
    """The versions under one prefix of index names."""

    def __init__(self, client: OpenSearch, prefix: str = "rts") -> None:
        self._client, self._prefix = client, prefix
        self._versions, self._chunks = f"{prefix}-versions", f"{prefix}-parts"

    def _indexes(self, manifest: Manifest) -> dict[str, str]:
        def digest(segment: str) -> str:
            listed = "".join(manifest.parts[f"{segment}{suffix}"] for suffix in ("", ".rts", ".paper"))
            return digest_of(listed.encode())[:16]

        return {
            name: f"{self._prefix}-cases-{digest(name)}"
            for name in ("public", "own")
            if name in manifest.parts
        }

    def install(self, version: Version) -> None:
        """Make a version whole in OpenSearch. What is there is checked, and replaced if it is damaged."""
        with outages():
            self._create(self._versions, {"enabled": False})
            self._create(self._chunks, parts.MAPPINGS)
            for segment, alias in self.damaged_indexes(version).items():
                self._index_cases(version, segment, alias)
            for name, digest in _stored_parts(version.manifest).items():
                # Workers must run this release, so their wheel has the bundled networks, which are large.
                if name not in NETWORKS or digest != bundle.manifest().parts[name]:
                    parts.upload(self._client, self._chunks, digest, version.checked(name))
            self._client.index(
                index=self._versions, id=version.id, body=msgspec.to_builtins(version.manifest), refresh=True
            )

    def damaged_indexes(self, version: Version) -> dict[str, str]:
        """The version's indexes that are missing or hold the wrong number of cases, by segment."""
        indexes = self._indexes(version.manifest).items()
        with outages():
            return {
                s: index for s, index in indexes if count_cases(self._client, index) != _size_of(version, s)
            }

    def _create(self, index: str, mappings: dict[str, Any], **settings: Any) -> None:
        create_index(self._client, index, {"settings": _SETTINGS | settings, "mappings": mappings})
        self._client.cluster.health(index=index, wait_for_status="yellow", request_timeout=WRITE_SECONDS)

    def _index_cases(self, version: Version, segment: str, alias: str) -> None:
        """Searches go through an alias that is added last, so none can meet a half-built index."""
        for damaged in self._client.indices.get_alias(index=alias, ignore_unavailable=True):
            self._client.indices.delete(index=damaged, ignore=404)
        index = alias + _DATA
        mappings = {"_source": {"enabled": False}, "dynamic": "strict", "properties": _CASE_FIELDS}
        self._create(index, mappings, refresh_interval="-1", **{"requests.cache.enable": False})
        for body in request_bodies(_bulk_items(version, segment)):
            if reply := self._client.bulk(
                index=index, body=body, filter_path="items.*.error", request_timeout=WRITE_SECONDS
            ):
                cause = explain(reply["items"][0]["index"]["error"])
                raise UnavailableError(f"OpenSearch refused some cases: {cause}")
        self._client.indices.forcemerge(index=index, max_num_segments=1, request_timeout=WRITE_SECONDS)
        self._client.indices.refresh(index=index, request_timeout=WRITE_SECONDS)
        if count_cases(self._client, index) != _size_of(version, segment):
            self._client.indices.delete(index=index, ignore=404)
            raise UnavailableError(f"{index} changed while it was being built; run `rts load` again")
        self._client.indices.put_alias(index=index, name=alias)

    def load(self, version_id: str, home: Path) -> Version:
        """A version that searches OpenSearch. Parts that the wheel lacks are cached under `home`."""
        with outages():
            try:
                manifests = self._manifests()
            except (exceptions.NotFoundError, msgspec.ValidationError):
                manifests = {}
        manifest = manifests.get(version_id)
        # Another release may hash its manifest differently. `Version` refuses that one, and says why.
        if manifest is None or (manifest.is_this_release and manifest.id != version_id):
            raise UnknownVersionError(f"OpenSearch lacks version {version_id}; run `rts load`")
        cache = PartFolder(home / "cache" / self._prefix)
        with contextlib.suppress(OSError):  # Earlier releases left the user's cases here for all to read.
            cache.path.chmod(0o700)
        cache.keep_only({digest for kept in manifests.values() for digest in kept.parts.values()})
        remote = parts.RemoteParts(self._client, self._chunks, _stored_parts(manifest), cache)
        engine = OpenSearchEngine(self._client, self._indexes(manifest), lambda name: _size_of(version, name))
        version = _RemoteVersion(remote, manifest, engine)
        return version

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


def _size_of(version: Version, segment: str) -> int:
    return len(version.segments[segment].stars)


def _bulk_items(version: Version, segment: str) -> Iterator[bytes]:
    count, encoder = _size_of(version, segment), msgspec.json.Encoder()
    fields = {profile: version.postings(segment, profile).bags(count) for profile in get_args(IndexName)}
    for case in range(count):
        source: dict[str, Any] = {"case": case}
        for profile, bags in fields.items():
            span = slice(*bags.offsets[case : case + 2])
            source[profile] = dict(zip(bags.keys[span].tolist(), bags.weights[span].tolist(), strict=True))
        yield encoder.encode_lines([{"index": {"_id": str(case)}}, source])


def _stored_parts(manifest: Manifest) -> dict[str, str]:
    """The parts that workers read themselves: all but the postings."""
    return {name: digest for name, digest in manifest.parts.items() if "." not in name}
