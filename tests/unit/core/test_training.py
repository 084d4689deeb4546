import pytest

from rts import Classifier, wire
from rts.errors import InputError
from rts.indexing.segments import build_version
from rts.training.pipeline import train_fast
from tests.posts import sample_reviews


def test_training_is_seeded_and_carries_over_to_unseen_domains():
    unseen = [case for case in sample_reviews() if case.domain in ("cars", "books", "food")]
    seen = [case for case in sample_reviews() if case not in unseen]
    model = train_fast(seen, seed=1)
    assert wire.encode(model) == wire.encode(train_fast(seen, seed=1))
    results = Classifier("fast", version=build_version(model, seen)).score_many(case.text for case in unseen)
    right = [
        (result.score > 0) == (case.label == "positive") for result, case in zip(results, unseen, strict=True)
    ]
    assert sum(right) / len(right) > 0.85


def test_training_needs_domains_to_leave_out():
    with pytest.raises(InputError, match="3 domains or more"):
        train_fast(sample_reviews()[:30])
