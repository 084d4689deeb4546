import msgspec
import pytest

from rts.bus.connection import Totals
from rts.bus.registry import STAGES, Load
from rts.bus.status import Memory, Status
from rts_services.stack.autoscale import Autoscaler

MEMORY = Memory(used=0, budget=4, intake=0, intake_limit=1, results=0, results_limit=1, tight=False)
NUMBERS = dict.fromkeys(("in_flight", "in_lists", "accept_rate", "score_rate", "retained", "dead_letters"), 0)


def play(scaler, start, seconds, backlog=0, arrive=True, **loads):
    """The counts that the scaler asks for, each half second."""
    counts = []
    for tick in range(2 * start, 2 * (start + seconds)):
        status = Status(
            model="v",
            backlog=backlog,
            workers=dict.fromkeys(STAGES, scaler.count if arrive else 1),
            stages=dict.fromkeys(STAGES, Load()) | loads,
            subscriptions=[],
            totals=Totals(),
            memory=MEMORY,
            **NUMBERS,
        )
        counts.append(scaler.observe(status, tick / 2))
    return counts


QUEUED = Load(waiting=6, running=1)


@pytest.mark.parametrize("stage", STAGES)
def test_grows_to_the_maximum_holds_while_busy_and_shrinks_to_the_minimum(stage):
    scaler = Autoscaler(stage, 1, 5)
    assert play(scaler, 0, 5, backlog=9000, **{stage: QUEUED}) == [1, 1, 2, 2, 2, 4, 4, 4, 5, 5]
    assert set(play(scaler, 5, 60, backlog=50, **{stage: Load(running=4)})) == {5}
    counts = play(scaler, 65, 90)
    assert list(dict.fromkeys(counts)) == [5, 4, 3, 2, 1]


def test_does_not_grow_when_more_retrievers_would_not_help():
    away = msgspec.structs.replace(QUEUED, trouble="cannot reach OpenSearch")
    assert max(play(Autoscaler("retriever", 1, 4), 0, 30, backlog=9000, retriever=away)) == 1
    assert max(play(Autoscaler("retriever", 1, 4), 0, 30, backlog=9000, tokenizer=QUEUED)) == 1
    assert max(play(Autoscaler("retriever", 1, 4), 0, 30, backlog=9000, arrive=False, retriever=QUEUED)) == 2


def test_carries_on_from_a_count_set_by_hand_within_its_bounds():
    scaler = Autoscaler("retriever", 1, 4)
    for count, expected in ((9, 4), (2, 2), (0, 1)):
        scaler.follow(count)
        assert play(scaler, 0, 1) == [expected] * 2
