"""The contract of both engines: the same cases in the same order, in both profiles."""

import random
import socket
from itertools import pairwise

import numpy as np
import pytest

from rts import Classifier
from rts.arrays import offsets_of
from rts.casebase import embedded
from rts.casebase.opensearch import OpenSearchCases, connect
from rts.errors import UnavailableError, UnknownVersionError
from rts.indexing.casebase import CaseBase
from rts.records import Review
from rts.tables import Bags, Queries
from tests.posts import sample_reviews

TEXTS = [f"{one.text[:90]} {other.text[-60:]}" for one, other in pairwise(sample_reviews()[::4])]


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    store = CaseBase(tmp_path_factory.mktemp("local"))
    # Texts that differ only in a number tie on most queries.
    own = [f"Not very good at all, order {n}" for n in range(40)] + TEXTS[:20]
    labels = ("negative", "positive")
    store.add([Review(id=str(n), text=t, label=labels[n % 3 == 0], domain="mine") for n, t in enumerate(own)])
    return store.current()


@pytest.fixture(scope="module")
def remote(local, opensearch_url, tmp_path_factory):
    cases = OpenSearchCases(connect(opensearch_url), prefix="contract")
    cases.install(local)
    return cases.load(local.id, tmp_path_factory.mktemp("worker"))


def rows(ragged, *columns):
    return [list(zip(*(c[a:b].tolist() for c in columns), strict=True)) for a, b in pairwise(ragged.offsets)]


@pytest.mark.parametrize("engine", ["local", "remote"])
@pytest.mark.parametrize("segment", ["public", "own"])
@pytest.mark.parametrize("profile", ["rts", "paper"])
@pytest.mark.parametrize("match_all", [False, True])
def test_an_engine_ranks_as_brute_force_does(
    request, monkeypatch, local, engine, segment, profile, match_all
):
    monkeypatch.setattr(embedded, "_POSTINGS_A_PASS", 200)
    bags = local.postings(segment, profile).bags(len(local.segments[segment].stars))
    cases = [dict(bag) for bag in rows(bags, bags.keys, bags.weights)]
    chance = random.Random(0)
    asked = [{}, {12345: 9}] + [
        {
            key: chance.randint(1, 255)
            for key in chance.sample(sorted(case), min(len(case), chance.choice([1, 2, 60])))
        }
        for case in chance.choices(cases, k=30)
    ]
    keys, weights = zip(*(term for query in asked for term in query.items()), strict=True)
    given = Bags(offsets_of([*map(len, asked)]), np.array(keys, np.uint32), np.array(weights, np.uint8))
    hits = request.getfixturevalue(engine).engine.search(segment, profile, Queries(given, 7, match_all))

    def best(query):
        scores = {
            number: sum(query[key] * case[key] for key in shared)
            for number, case in enumerate(cases)
            if (shared := query.keys() & case.keys()) and (not match_all or shared == query.keys())
        }
        return sorted(scores.items(), key=lambda hit: (-hit[1], hit[0]))[:7]

    assert rows(hits, hits.cases, hits.scores) == [best(query) for query in asked]


@pytest.mark.parametrize("profile", ["rts", "paper"])
def test_a_worker_with_only_the_url_gives_the_same_results(local, remote, profile):
    texts = [*TEXTS, "", "not very good", "zzzz"]
    expected = list(Classifier(profile, version=local).score_many(texts))
    assert list(Classifier(profile, version=remote).score_many(texts)) == expected
    assert {"mine"} < {case.domain for result in expected for case in result.cases}


def test_a_dropped_version_is_an_outage_and_the_kept_one_still_works(local, opensearch_url, tmp_path):
    cases = OpenSearchCases(connect(opensearch_url), prefix="dropping")
    plain = CaseBase(tmp_path).current()
    for version in (local, plain):
        cases.install(version)
    held = Classifier(version=cases.load(local.id, tmp_path))
    cases.drop_except([plain.id])
    with pytest.raises(UnknownVersionError):
        held.score("Not very good")
    with pytest.raises(UnknownVersionError):
        cases.load(local.id, tmp_path)
    kept = Classifier(version=cases.load(plain.id, tmp_path / "other"))
    assert kept.score("Not very good") == Classifier(version=plain).score("Not very good")


def test_an_unreachable_server_is_named_without_its_password(local):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        client = connect(f"http://me:hunter2@127.0.0.1:{closed.getsockname()[1]}")
        with pytest.raises(UnavailableError, match="cannot reach OpenSearch") as raised:
            OpenSearchCases(client).install(local)
    assert "hunter2" not in str(raised.value)
