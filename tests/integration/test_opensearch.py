"""The case base in an OpenSearch that loses data, has limits, or refuses."""

import contextlib
import random

import numpy as np
import pytest

from rts import Classifier
from rts.archive.store import Archive
from rts.casebase.bundle import starter_cases
from rts.casebase.opensearch import OpenSearchCases, client, connect, outages
from rts.casebase.version import Version
from rts.errors import StoreError, UnavailableError, UnknownVersionError
from rts.indexing.casebase import CaseBase
from rts.tables import Bags, Queries

TEXTS = [case.text[:120] for case in starter_cases()[::340]]
EVERYTHING = {"query": {"match_all": {}}}


@pytest.fixture(scope="module")
def server(opensearch_url):
    with contextlib.closing(connect(opensearch_url)) as connected:
        yield connected


@pytest.fixture(scope="module")
def version(tmp_path_factory):
    """The bundled version, and a part that no wheel has and that is too large for one request."""
    bundled = CaseBase(tmp_path_factory.mktemp("bundled")).current()
    return Version({**bundled.parts, "large": random.Random(0).randbytes(11_000_000)})


@pytest.fixture(scope="module")
def cases(server, version):
    installed = OpenSearchCases(server, prefix="damage")
    installed.install(version)
    return installed


@pytest.fixture
def requests(server, monkeypatch):
    """The path and the body's size of each request from here on."""
    sent, connection = [], server.transport.get_connection()
    send = connection.perform_request

    def record(method, path, params=None, body=None, **options):
        sent.append((path, len(body or b"")))
        return send(method, path, params, body, **options)

    monkeypatch.setattr(connection, "perform_request", record)
    return sent


@contextlib.contextmanager
def cluster_settings(server, settings):
    server.cluster.put_settings(body={"persistent": settings})
    try:
        yield
    finally:
        server.cluster.put_settings(body={"persistent": dict.fromkeys(settings)})


def results(version):
    return list(Classifier(version=version).score_many(TEXTS))


def replace_with_an_empty_index(server, index):
    server.indices.delete(index=index)
    server.indices.create(index=index.removesuffix("-data"))


DAMAGE = {
    "emptied": lambda server, index: server.delete_by_query(index=index, body=EVERYTHING, refresh=True),
    "one case lost": lambda server, index: server.delete(index=index, id="7", refresh=True),
    "one case too many": lambda server, index: server.index(index=index, body={"case": 10**6}, refresh=True),
    "deleted": lambda server, index: server.indices.delete(index=index),
    "replaced": replace_with_an_empty_index,
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_index_gives_no_verdict_until_it_is_mended(server, cases, version, tmp_path, damage):
    remote = cases.load(version.id, tmp_path)
    assert results(remote) == results(version)
    (index,) = server.indices.get_alias(index="damage-cases-*")
    DAMAGE[damage](server, index)
    with pytest.raises(UnknownVersionError, match=r"holds [\d,]+ cases, not [\d,]+; run `rts load`"):
        results(remote)
    cases.install(version)
    assert results(remote) == results(version)


@pytest.mark.parametrize("change", [{"data": "AAAA" * 100}, {"data": "A"}, {"size": 5}, None])
def test_a_damaged_part_is_refused_until_it_is_mended(server, cases, version, tmp_path, change):
    chunk = {"index": "damage-parts", "id": f"{version.manifest.parts['large']}-1"}
    server.update(**chunk, body={"doc": change}) if change else server.delete(**chunk)
    remote = cases.load(version.id, tmp_path)
    with pytest.raises(UnknownVersionError, match=r"part large .* damaged"):
        remote.parts["large"]
    cases.install(version)
    assert remote.parts["large"] == version.parts["large"]


def test_a_part_that_is_damaged_at_home_does_not_replace_the_good_copy(cases, version, tmp_path):
    with pytest.raises(StoreError, match=r"part large .* damaged"):
        cases.install(Version({**version.parts, "large": b"rotten"}, version.manifest))
    assert cases.load(version.id, tmp_path).parts["large"] == version.parts["large"]


def test_a_manifest_that_was_changed_is_refused(server, cases, version, tmp_path):
    swapped = {"parts": {"model": version.manifest.parts["large"]}}
    server.update(index="damage-versions", id=version.id, body={"doc": swapped}, refresh=True)
    with pytest.raises(UnknownVersionError):
        cases.load(version.id, tmp_path)
    cases.install(version)
    assert cases.load(version.id, tmp_path).id == version.id


def test_a_worker_fetches_only_the_parts_that_it_uses_and_lacks(cases, version, tmp_path, requests):
    def fetches(use):
        requests.clear()
        use(cases.load(version.id, tmp_path))
        return any("damage-parts" in path for path, _ in requests)

    def read_large(remote):
        assert remote.parts["large"] == version.parts["large"]

    assert not fetches(results)
    assert fetches(read_large)
    assert not fetches(read_large)
    (cached,) = (path for path in tmp_path.rglob("*") if path.is_file())
    cached.write_bytes(b"damaged")
    assert fetches(read_large)


def test_the_bundled_encoders_are_not_uploaded(server, cases, version):
    def is_there(part):
        return server.exists(index="damage-parts", id=f"{version.manifest.parts[part]}-0")

    assert [is_there(part) for part in ("large", "encoder", "multilingual")] == [True, False, False]


def test_a_cache_that_was_left_open_is_closed(cases, version, tmp_path):
    (cache := tmp_path / "cache/damage").mkdir(0o755, parents=True)
    cases.load(version.id, tmp_path)
    assert cache.stat().st_mode & 0o077 == 0


def test_a_cache_that_cannot_be_written_is_an_outage(cases, version, tmp_path):
    (tmp_path / "cache").touch()
    with pytest.raises(UnavailableError, match="cache"):
        cases.load(version.id, tmp_path).parts["large"]


def test_no_request_reaches_10_mib(server, version, tmp_path, requests, monkeypatch):
    cases = OpenSearchCases(server, prefix="sizes")
    with monkeypatch.context() as patch:
        patch.setattr(client, "REQUEST_BYTES", 50_000)  # The starter cases are a few hundred KB.
        cases.install(version)
    bulks = [size for path, size in requests if path.endswith("_bulk")]
    assert len(bulks) > 1 and max(bulks) <= 50_000

    keys = np.unique(version.postings("public", "rts").bags(len(starter_cases())).keys)[:200]
    bags = Bags(np.arange(1_001) * 200, np.tile(keys, 1_000), np.ones(200_000, np.uint8))
    local, remote = (
        each.engine.search("public", "rts", Queries(bags, 3))
        for each in (version, cases.load(version.id, tmp_path))
    )
    assert remote.cases.tolist() == local.cases.tolist()
    assert sum(size for path, size in requests if path.endswith("_msearch")) > 10 * 2**20
    assert max(size for _, size in requests) < 10 * 2**20


def test_a_full_disk_is_not_called_a_wrong_password(server, cases, version):
    with cluster_settings(server, {"cluster.blocks.create_index": True}):
        cases.install(version)  # It needs no new index.
        with pytest.raises(UnavailableError) as raised:
            OpenSearchCases(server, prefix="blocked").install(version)
    assert "index_create_block_exception: blocked by" in str(raised.value)
    assert "disk" in str(raised.value) and "password" not in str(raised.value)


def test_an_error_carries_the_server_s_reason(server):
    with pytest.raises(UnavailableError, match=r"400: .*unknown setting \[index.colour\]"), outages():
        client.create_index(server, "refused", {"settings": {"colour": "blue"}})


@pytest.mark.parametrize(("zones", "replicas"), [("a", "0-1"), ("a,b", "0-1"), ("a,b,c", "0-2")])
def test_a_cluster_that_enforces_balance_gets_a_copy_for_each_zone(server, zones, replicas):
    awareness = {"attributes": "zone", "force.zone.values": zones, "balance": True}
    name = f"zones-{len(zones)}"
    with cluster_settings(
        server, {f"cluster.routing.allocation.awareness.{k}": v for k, v in awareness.items()}
    ):
        Archive(server, name).create()
    (index,) = server.indices.get_settings(index=name).values()
    assert index["settings"]["index"]["auto_expand_replicas"] == replicas
