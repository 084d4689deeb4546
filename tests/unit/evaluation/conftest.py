import random

import pytest

from rts.records import Review
from rts.training import written

TOPICS = {"bikes": "saddle chain", "cafes": "latte waiter", "games": "level boss", "tents": "pole zipper"}
PRAISE = ["lovely", "superb", "great", "sturdy", "fine"]
BLAME = ["awful", "broken", "dreadful", "poor", "fine"]


@pytest.fixture(scope="module")
def quick_training(tmp_path_factory):
    """Training reads only a sample of the model-written lines, which would take most of its time."""
    folder = tmp_path_factory.mktemp("written")
    for path in written.FOLDER.glob("*.t*"):
        step = 100 if path.suffix == ".tsv" else 1
        (folder / path.name).write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[::step]))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(written, "FOLDER", folder)
        yield


@pytest.fixture(scope="module")
def corpus(quick_training):
    """Four domains of 8 positive and 6 negative reviews. Each says more of its own side, but not only."""
    rng, reviews = random.Random(0), []
    for domain, topic in TOPICS.items():
        for number in range(14):
            label, own, other = ("positive", PRAISE, BLAME) if number < 8 else ("negative", BLAME, PRAISE)
            text = (
                f"The {topic} was {' and '.join(rng.sample(own, 2))}, if {rng.choice(other)}, on day {number}"
            )
            reviews.append(Review(id=f"{domain}-{number}", text=text, label=label, domain=domain))
    return reviews
