"""Posts in other languages, from the queue to a subscriber, the search and the report."""

import pytest

from rts import Classifier, Document
from tests.servers import wait_for
from tests.stack import receive

NAME = "Sternfeld|星河|Штернфельд"
TEXTS = {
    "zh": "星河的耳机太差了，电池非常糟糕。",
    "ru": "Я в восторге от Штернфельда, обслуживание прекрасное.",
    "de": "Sternfeld ist eine Katastrophe, der Kundendienst ist furchtbar.",
    "en": "I love my Sternfeld, and the sound is superb.",
}


@pytest.fixture
def watching(stack):
    stack.rts("watch", "add", NAME)
    yield
    stack.rts("watch", "remove", "Sternfeld")


def test_a_watched_name_is_followed_through_every_script(stack, http, channel, watching):
    documents = [Document(id=language, text=text, channel=channel) for language, text in TEXTS.items()]
    filters = {"target": "Sternfeld", "target_label": "negative", "language": "zh"}
    with stack.publisher() as publisher, stack.subscriber(f"{channel}.#", **filters) as subscriber:
        publisher.publish_many(documents)
        (received,) = receive(subscriber, 1)
    embedded = Classifier(watched=[NAME]).score(documents[0])
    assert (received.id, received.score, received.targets) == ("zh", embedded.score, embedded.targets)

    def get(route, **params):
        return http.get(f"/v1/{route}", params={"channel": channel, **params}).json()

    wait_for(lambda: get("posts").get("total") == len(TEXTS))
    counts = get("report", target="Sternfeld")["counts"]
    assert (counts["negative"], counts["positive"]) == (2, 2)
    assert "kundendienst" in [theme["theme"].lower() for theme in get("report", language="de")["complaints"]]
    assert [view["id"] for view in get("search", q="电池")["negative"]] == ["zh"]
    assert [view["id"] for view in get("search", q="обслуживания")["positive"]] == ["ru"]
