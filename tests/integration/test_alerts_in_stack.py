"""Alerts under `rts up`, from the command line and over HTTP."""

import json

from tests.gateway_client import client_for, link_of
from tests.receivers import Webhook
from tests.servers import wait_for


def posts(text, numbers):
    return [{"text": f"{text} Flight {n}.", "about": ["Quillair"], "channel": "alerts"} for n in numbers]


def test_a_rise_is_judged_against_the_archive_and_survives_a_kill(stack):
    with Webhook() as hook, stack.publisher() as publisher, client_for(link_of(stack)) as client:

        def rule():
            (found,) = (each for each in client.get("/v1/alerts").json() if each["name"] == "quillair")
            return found

        publisher.publish_many(posts("The crew were wonderful, and I loved it.", range(40)))
        wait_for(lambda: stack.status().backlog == 0)
        stack.rts("alert", "add", "quillair", "--rise", "--target", "Quillair", "--to", "-", input=hook.url)
        wait_for(lambda: [brand["mentions"] for brand in rule()["brands"]] == [40])

        hook.status = 503
        publisher.publish_many(
            posts("The baggage handling was terrible, and the seats were awful.", range(12))
        )
        wait_for(lambda: rule()["failure"])
        (alerter,) = stack.workers("alerter")
        alerter.kill()
        hook.status = 200
        (body,) = hook.wait()
        assert body["id"] == hook.refused[0]["id"] and body["rise"]["usual_share"] == 0
        assert "seat" in body["text"].partition("Complaints:")[2].partition("\n")[0]

        stack.rts("alert", "test", "quillair")
        listed = stack.rts("alert", "list").stdout
        assert {"name": "quillair", "sent": 1, "dropped": 0}.items() <= json.loads(
            listed.splitlines()[-1]
        ).items()
        assert "s3cr3t" not in listed + "".join(stack.logs().values())

        refused = client.post("/v1/alerts", json={"name": "inside", "to": hook.url})
        assert refused.status_code == 400 and "public addresses" in refused.text
        assert client.post("/v1/alerts/quillair/test").status_code == 204
        assert [client.delete("/v1/alerts/quillair").status_code for _ in range(2)] == [204, 404]
        assert [each["kind"] for each in hook.bodies] == ["rise", "test", "test"]
