"""The alerter on a real Redis, with the test playing the pipeline, and receivers on loopback."""

import contextlib
import itertools
import socket
import threading
import time

import msgspec
import pytest

from rts.alerts import outbox, reading, sending
from rts.alerts.client import Alerts
from rts.alerts.rules import Rule
from rts.alerts.store import Store, read_rules
from rts.bus import leases, subscriptions
from rts.bus.publisher import Publisher
from rts.errors import InputError, UnavailableError
from rts.records import Result, Target
from rts.watchlist import WatchList
from rts_services import alerter, logs, metrics
from tests.receivers import MailServer, Webhook
from tests.servers import wait_for

NUMBERS = itertools.count()


def post(label="negative", brand="Acme", **fields):
    number = next(NUMBERS)
    fields = {"id": number, "text": f"{brand} post {number}.", "topic": "news.mixed.none"} | fields
    targets = [Target(brand, label, -0.9 if label == "negative" else 0.9, [(0, len(brand))])]
    return Result(label="mixed", score=0, targets=targets, profile="rts", model="v1", **fields)


def commit(bench, results):
    with Publisher(bench.url) as publisher:
        publisher.publish_many([str(next(NUMBERS)) for _ in results])
    left = list(results)
    while isinstance(leased := bench.acquire(), leases.Leased):
        ids = [entry.id for entry in leased.entries]
        leases.commit(bench.bus, leased.lease, ids, left[: len(ids)])
        del left[: len(ids)]
    assert not left


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    monkeypatch.setattr(alerter, "TICK_SECONDS", 0.02)
    monkeypatch.setattr(outbox, "RETRY_SECONDS", (0.02, 0.02))


@pytest.fixture
def alerts(bench):
    with Alerts(bench.settings) as opened:
        yield opened


@pytest.fixture
def hook():
    with Webhook() as receiver:
        yield receiver


@contextlib.contextmanager
def running(bench):
    """An alerter whose OpenSearch refuses every connection."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        service = alerter.Alerter(msgspec.structs.replace(bench.settings, opensearch_url=url), logs.Trouble())
        (thread := threading.Thread(target=service.run)).start()
        try:
            yield
        finally:
            service.stop.set()
            thread.join()


def settled(alerts, **wanted):
    """The first rule's state, once it has these values."""
    wait_for(lambda: wanted.items() <= msgspec.structs.asdict(alerts.list()[0]).items(), what=str(wanted))
    return alerts.list()[0]


def ids_in(bodies):
    return [each["id"] for body in bodies for each in body["posts"]]


def test_a_rule_sends_each_new_match_once(bench, alerts, hook):
    commit(bench, [post()])
    alerts.add(Rule("acme", hook.url, "news.#", target="acme", target_label="negative", language="en"))
    wanted = post(language="en", url="https://example.com/1")
    others = [post("positive", language="en"), post(brand="Zed", language="en"), post(language="de")]
    commit(bench, [*others, post(language="en", topic="blogs.mixed.none"), wanted])
    with running(bench):
        (body,) = hook.wait()
        commit(bench, [msgspec.structs.replace(wanted, id="crawled again")])
        settled(alerts, matched=2, repeats=1, sent=1, waiting=0)
    assert (body["rule"], body["kind"], ids_in(hook.bodies)) == ("acme", "match", [wanted.id])
    assert body["posts"][0]["quote"] == wanted.text and body["posts"][0]["targets"][0]["label"] == "negative"


def test_an_alias_stands_for_its_watched_name(bench, hook, tmp_path):
    settings = msgspec.structs.replace(bench.settings, home=tmp_path)
    with WatchList(settings) as watch_list, Alerts(settings) as alerts:
        watch_list.add("Acme|ACME Corp")
        assert alerts.add(Rule("alias", hook.url, target="acme corp")).unwatched == []
    commit(bench, [post()])
    with running(bench):
        assert hook.wait()[0]["posts"][0]["targets"][0]["name"] == "Acme"


def test_a_flood_becomes_digests_that_count_every_match(bench, alerts, hook):
    alerts.add(Rule("all", hook.url))
    commit(bench, flood := [post() for _ in range(950)])
    with running(bench):
        settled(alerts, sent=950, waiting=0, unlisted=0)
    assert len(hook.bodies) == 10 and {body["kind"] for body in hook.bodies} == {"digest"}
    assert ids_in(hook.bodies) == [each.id for each in flood]


def test_alerts_outlast_a_receiver_that_is_down_and_a_restart(bench, alerts, hook):
    alerts.add(Rule("all", hook.url))
    hook.status = 503
    commit(bench, first := [post(), post()])
    with running(bench):
        state = settled(alerts, failure="the webhook answered 503", waiting=2)
    assert "s3cr3t" not in msgspec.json.encode(state).decode()
    commit(bench, later := [post()])
    hook.status = 200
    with running(bench):
        settled(alerts, sent=3, waiting=0, dropped=0, failure=None)
    assert ids_in(hook.bodies) == [each.id for each in first + later]
    assert hook.bodies[0]["id"] == hook.refused[0]["id"]


def test_a_message_that_is_always_rejected_is_dropped_and_counted(bench, alerts, hook):
    alerts.add(Rule("all", hook.url))
    hook.status = 400
    commit(bench, [post()])
    with running(bench):
        settled(alerts, dropped=1, waiting=0, failure="the webhook answered 400")
    assert len(hook.refused) == outbox.REJECTED_ATTEMPTS


def test_one_wrong_address_is_shown_and_the_others_get_the_mail_once(bench, alerts):
    with MailServer() as server, running(bench):
        alerts.add(Rule("all", f"{server.url},nobody@example.com"))
        commit(bench, [post()])
        settled(alerts, sent=1, waiting=0, failure="the mail server refused 1 of 2 addresses")
    assert server.recipients == ["team@example.com"]


def test_a_hanging_receiver_delays_no_other_rule_and_two_alerters_send_once(bench, alerts, hook):
    with Webhook() as hanging, running(bench), running(bench):
        hanging.answering.clear()
        alerts.add(Rule("a", hanging.url))
        alerts.add(Rule("b", hook.url))
        for count in (1, 2):
            commit(bench, [post()])
            hook.wait(count)
        assert not hanging.bodies and alerts.list()[0].waiting == 2
        hanging.answering.set()
        settled(alerts, sent=2)
    assert len(hook.bodies) == 2


def test_a_stopped_alerter_holds_nothing_back_and_counts_what_it_missed(bench, alerts, hook):
    alerts.add(Rule("all", hook.url))
    subscriptions.open_named(bench.bus, "reader", None)
    bench.set_state("budget", 200_000)
    for _ in range(10):
        commit(bench, [post(text=f"{next(NUMBERS)} " * 200) for _ in range(10)])
        bench.redis.xgroup_setid("rts:results", "reader", "$")
    trimmed = bench.bus.state().trimmed
    assert trimmed and [each.name for each in subscriptions.list_all(bench.bus)] == ["reader"]
    with running(bench):
        settled(alerts, missed=trimmed, matched=100 - trimmed)


def test_adding_a_rule_again_changes_only_its_receiver(bench, alerts, hook, monkeypatch):
    monkeypatch.setattr(outbox, "RETRY_SECONDS", (900, 900))
    with Webhook() as dead, running(bench):
        dead.status = 404
        alerts.add(Rule("acme", dead.url, target="Acme"))
        commit(bench, [post()])
        settled(alerts, failure="the webhook answered 404")
        assert b'rts_alerts_failing{rule="acme"} 1' in metrics.render(bench.bus)
        with pytest.raises(InputError, match="other filters"):
            alerts.add(Rule("acme", hook.url, target="Zed"))
        alerts.add(Rule("acme", hook.url, target="Acme"))
        settled(alerts, sent=1, unwatched=["Acme"])
    alerts.remove("acme")
    assert bench.redis.keys("rts:alerts*") == [b"rts:alerts-reader"]


def test_a_rise_ignores_old_posts_and_copies_and_alarms_once_across_restarts(
    bench, alerts, hook, monkeypatch
):
    monkeypatch.setattr(sending, "RISE_WAIT_SECONDS", 0)
    alerts.add(Rule("brands", hook.url, rise=True))
    usual = [
        post("positive" if n % 5 else "negative", brand) for n in range(300) for brand in ("Acme", "Zed")
    ]
    last_month = time.strftime("%Y-%m-%d", time.gmtime(time.time() - 30 * 86_400))
    backfill = [post(published=last_month) for _ in range(100)]
    copies = [post(text="Acme " + "is dreadful, " * 10) for _ in range(100)]
    commit(bench, usual + backfill + copies + usual[:200:10])
    with running(bench):
        state = settled(alerts, matched=820, too_old=100, repeats=119, waiting=0, sent=0)
    assert [(each.name, each.mentions, each.negative) for each in state.brands] == [
        ("Acme", 301, 61),
        ("Zed", 300, 60),
    ]
    crisis = [post() for _ in range(100)]
    for part in (crisis[:3], crisis[3:50], crisis[50:]):
        commit(bench, part)
        with running(bench):
            settled(alerts, matched=820 + crisis.index(part[-1]) + 1, waiting=0)
    (body,) = hook.bodies
    assert (body["kind"], body["rise"]["brand"]) == ("rise", "Acme") and crisis[0].id in ids_in([body])
    assert body["rise"]["usual_share"] == pytest.approx(0.2, abs=0.01) and alerts.list()[0].brands[0].rising


def test_a_rise_waits_a_while_for_its_themes_and_then_goes_without(bench, alerts, hook, monkeypatch):
    alerts.add(Rule("brands", hook.url, rise=True))
    commit(bench, [post("positive") for _ in range(40)] + [post() for _ in range(10)])
    with running(bench):
        wait_for(lambda: alerts.list()[0].failure)
        assert hook.bodies == []
        monkeypatch.setattr(sending, "RISE_WAIT_SECONDS", 0)
        (body,) = hook.wait()
    assert body["posts"] and body["rise"]["themes"] == []


def test_an_alerter_that_lost_the_lead_saves_nothing(bench, alerts, hook):
    alerts.add(Rule("all", hook.url))
    commit(bench, [post()])
    leader, other = Store(bench.bus), Store(bench.bus)
    assert leader.lead() and not other.lead()
    with pytest.raises(UnavailableError, match="another alerter"):
        reading.read_on(other, [rule for rule, _ in read_rules(bench.bus)], newest=1)
    assert alerts.list()[0].matched == 0


def test_a_remote_rule_reaches_a_private_address_only_if_its_network_is_listed(bench, hook):
    listing = msgspec.structs.replace(bench.settings, alert_networks="127.0.0.0/8")
    with Alerts(bench.settings, remote=True) as closed, Alerts(listing, remote=True) as listed:
        for url in (hook.url, hook.url.replace("127.0.0.1", "localhost")):
            with pytest.raises(InputError, match="RTS_ALERT_NETWORKS"):
                closed.add(Rule("inside", url))
        listed.add(Rule("inside", hook.url))
        # As when a name that was public has changed its address.
        with pytest.raises(UnavailableError, match="RTS_ALERT_NETWORKS"):
            closed.test("inside")
        assert not hook.bodies
        listed.test("inside")
    assert [body["kind"] for body in hook.bodies] == ["test"]


@pytest.mark.parametrize(
    "fields",
    [
        {"name": ""},
        {"digest": 0},
        {"max_age": float("nan")},
        {"target_label": "bad"},
        {"pattern": "https://example.com/s3cr3t"},
        {"rise": True, "pattern": "*.negative.#"},
        {"rise": True, "target_label": "negative"},
    ],
)
def test_a_rule_that_cannot_work_is_refused(alerts, fields):
    with pytest.raises(InputError) as refusal:
        alerts.add(Rule(**{"name": "rule", "to": "http://127.0.0.1/s3cr3t"} | fields))
    assert "s3cr3t" not in str(refusal.value) and not alerts.list()
