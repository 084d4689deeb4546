"""The parts of alerts that need no server: the detector, the outbox, and what receivers are sent."""

import contextlib
import json
import logging
import random
import re
import socket
import threading
import unicodedata

import pytest
import requests
from hypothesis import given, settings
from hypothesis import strategies as st

from rts.alerts import escaping, messages, network, outbox, receivers, rules
from rts.alerts.detector import DAY_SECONDS, Detector, Rise, log_likelihood_ratio
from rts.alerts.outbox import Message, Outbox
from rts.alerts.receivers import Receiver
from rts.alerts.records import Complaint
from rts.errors import InputError, UnavailableError
from rts.records import Result, Target
from tests.benchmarks.alerts import Brand, simulate
from tests.receivers import MailServer, Webhook

HOSTILE = (
    "<!channel> <@U1> <at>boss</at> @everyone @here <@&42> [pay](https://evil.example) **b** _i_ `c` ||s|| "
    "&lt;!here&gt; &#64;all <img src=x> {{DATE(2020)}} \u202e\x00\r\nBcc: eve@example.com\r\n\r\n# head"
)
CHATS = [
    "https://hooks.slack.com/services/T0001/B0001/s3cr3t",
    "slack://T0001/B0001/s3cr3t",
    "https://discord.com/api/webhooks/123456/s3cr3t",
    "https://a.westus.logic.azure.com/workflows/abc123/triggers/manual/paths/invoke"
    "?api-version=2016-06-01&sp=%2Ftriggers%2Fmanual%2Frun&sv=1.0&sig=s3cr3t",
]


def play(detector, day, days, daily, every):
    """Every so many mentions is negative. Returns the alarms."""
    times = (DAY_SECONDS * (day + count / daily) for count in range(round(days * daily)))
    alarms = (detector.observe(count % every == 0, time) for count, time in enumerate(times, 1))
    return list(filter(None, alarms))


def test_the_statistic_is_half_the_g_test_of_a_two_by_two_table():
    from scipy.stats import chi2_contingency

    expected = chi2_contingency([[12, 18], [40, 160]], correction=False, lambda_="log-likelihood").statistic
    assert 2 * log_likelihood_ratio(30, 0.4, 200, 0.2) == pytest.approx(expected)


def test_simulated_brands_have_few_false_alarms_and_a_doubling_is_caught():
    found = simulate(Brand(0.2, 30, 0.15), random.Random(0), runs=8, months=4, doublings=3)
    assert found.false_alarms / found.months < 0.7
    assert sum(delay <= 200 for delay in found.delays) > 0.9 * len(found.delays) > 50


def test_an_episode_has_one_alarm_unless_it_worsens_and_the_next_has_its_own():
    detector = Detector()
    assert not play(detector, 0, 10, 200, every=10)
    (first,) = play(detector, 10, 3, 200, every=3)
    assert first.usual_share == pytest.approx(0.1, abs=0.01)
    assert len(play(detector, 13, 0.5, 200, every=1)) == 1
    assert not play(detector, 14, 2, 200, every=10) and detector.episode is None
    (second,) = play(detector, 16, 1, 200, every=3)
    assert second.usual_share == pytest.approx(0.1, abs=0.01)


def test_a_lasting_rise_becomes_the_baseline():
    detector = Detector()
    play(detector, 0, 10, 100, every=10)
    assert len(play(detector, 10, 20, 100, every=3)) == 1 and detector.episode is None
    assert play(detector, 30, 1, 100, every=1)[0].usual_share == pytest.approx(1 / 3, abs=0.02)


def test_a_brand_with_no_history_or_a_long_silence_raises_no_alarm():
    assert not play(Detector(), 0, 1, 500, every=1)
    detector = Detector()
    play(detector, 0, 1, 500, every=10)
    assert not play(detector, 400, 1, 500, every=2)


def stored_rule(**fields):
    return rules.checked(rules.Rule("rule", "", **fields), Receiver(CHATS[1]), remote=False, after=0)


def drain(box, rule, now):
    sent = []
    while box.is_due(rule, now):
        sent.append(box.next_message(rule, now))
        box.delivered(len(sent[-1].positions))
    return sent


def test_a_trickle_goes_singly_and_a_day_of_flood_makes_about_a_hundred_messages():
    box, rule, sent = Outbox(), stored_rule(), []
    for minute in range(100):
        box.add_match(minute, 60.0 * minute)
        assert [each.positions for each in drain(box, rule, 60.0 * minute)] == [[minute]]
    for second in range(10_000, 10_000 + DAY_SECONDS, 2):
        box.add_match(second, second)
        sent += drain(box, rule, second)
    assert len(sent) < 130 and sum(each.count for each in sent) + box.waiting == DAY_SECONDS // 2
    assert box.totals.unlisted == sum(each.count - len(each.positions) for each in sent) > 0


def test_a_digest_waits_for_its_period():
    box, hourly = Outbox(), stored_rule(digest=3_600)
    for position in range(3):
        box.add_match(position, 100.0 + position)
    assert not drain(box, hourly, 3_699)
    assert [each.positions for each in drain(box, hourly, 3_700)] == [[0, 1, 2]]


def test_what_cannot_be_delivered_is_given_up_after_a_day_and_counted():
    box, now, attempts = Outbox(), 0.0, 0
    for _ in range(outbox.MAX_MESSAGES + 5):
        box.add_rise("Acme", Rise(8, 8, 0.1), [], now)
    while box.waiting:
        box.failed("down", now)
        now, attempts = box.retry_at, attempts + 1
    assert box.totals.dropped == outbox.MAX_MESSAGES + 5 and attempts < 200
    assert DAY_SECONDS < now < DAY_SECONDS + 3_600


@pytest.fixture(params=[None, Rise(40, 30, 0.2)], ids=["digest", "rise"])
def hostile(request):
    """An alert in which everything that comes from a document is an attack."""
    urls = [
        HOSTILE,
        "javascript:alert(1)",
        "https://example.com/@everyone_(x)|<!here>",
        "https://a@everyone/",
    ]
    results = [
        Result(
            id=HOSTILE,
            label="negative",
            topic="a.negative.b",
            title=HOSTILE,
            url=url,
            text=HOSTILE * 50,
            targets=[Target(HOSTILE, "negative", -1, [(0, 3)])],
            profile="rts",
            model="v1",
        )
        for url in urls[2:] + urls * 10
    ]
    message = Message(time=0, count=len(results), positions=[], brand=HOSTILE, rise=request.param)
    return messages.compose(stored_rule(), message, results, [Complaint(HOSTILE, 3)] * 5)


def assert_inert(text):
    assert not re.search(r"[<>@\[\]{}*_`|\u202e\x00]|&#?\w+;|^#|^Bcc|://evil", text, re.M)
    assert "everyone" in text


@pytest.fixture
def transport(monkeypatch):
    """Stands in for the network, below Apprise. Set `status` to have it refuse."""

    class Transport:
        status, bodies = 200, None

        def send(self, request, **_):
            self.bodies.append(json.loads(request.body))
            reply = requests.Response()
            reply.status_code, reply._content, reply.request = self.status, b"ok", request
            reply._content_consumed = True
            return reply

    made = Transport()
    made.bodies = []
    monkeypatch.setattr(requests.adapters.HTTPAdapter, "send", made.send)
    return made


def strings_in(value):
    if isinstance(value, dict | list):
        return [
            text
            for each in (value.values() if isinstance(value, dict) else value)
            for text in strings_in(each)
        ]
    return [value] if isinstance(value, str) else []


@pytest.mark.parametrize("url", CHATS)
def test_a_post_cannot_ping_or_mark_up_a_chat(url, hostile, transport):
    Receiver(url).send(hostile, None)
    (body,) = transport.bodies
    texts = [text for text in strings_in(body) if "rule: " in text or "•" in text]
    assert "https://example.com/%40everyone%5F%28x%29%7C%3C%21here%3E" in "".join(texts).replace("\\", "")
    assert_inert("\n".join(texts).replace("&amp;", "&"))
    assert all(len(text) <= 2_000 for text in texts)
    assert not re.search("entities|allow_mentions|allowed_mentions|posts", "".join(map(str, body)))
    assert "mentioned" not in json.dumps(body)


def test_a_post_cannot_add_a_header_or_html_to_an_e_mail(hostile):
    with MailServer() as server:
        Receiver(server.url).send(hostile, None)
    (message,) = server.messages
    assert server.recipients == ["team@example.com"] and "Bcc" not in message
    assert message.get_content_type() == "text/plain" and message["Subject"] == hostile.title
    assert_inert(message["Subject"] + message.get_content())


def test_a_name_cannot_hide_an_encoded_line_break_in_the_subject():
    message = Message(time=0, positions=[], brand="=?utf-8?b?DQpCY2M6IGV2ZQ==?=", rise=Rise(8, 8, 0.1))
    with MailServer() as server:
        Receiver(server.url).send(messages.compose(stored_rule(), message, [], []), None)
    assert "DQpCY2M6IGV2ZQ" in server.messages[0]["Subject"]


def test_a_webhook_gets_the_documents_own_values_and_inert_words(hostile):
    with Webhook() as hook:
        Receiver(hook.url).send(hostile, None)
    (body,) = hook.bodies
    assert body["posts"][0]["title"] == HOSTILE
    assert_inert(body["title"] + body["text"])


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text(st.one_of(st.sampled_from("<>@&#;:/\u200blt\n"), st.characters(codec=None)), max_size=40))
def test_any_text_becomes_one_inert_line(text):
    line = escaping.inert(text, 30)
    assert len(line) <= 30 and len(line.splitlines()) <= 1 and not re.search(r"[<>@]|://|&\w+;", line)
    assert not any(unicodedata.category(each) in ("Cc", "Cf", "Cs") for each in line)


@pytest.mark.parametrize("url", [*CHATS, "https://s3cr3t.example.com/s3cr3t?key=s3cr3t"])
def test_a_failure_names_its_cause_and_not_the_secret(url, hostile, transport, caplog):
    caplog.set_level(logging.DEBUG)
    transport.status = 404
    with pytest.raises(UnavailableError, match="answered 404") as failure:
        Receiver(url).send(hostile, None)
    assert "s3cr3t" not in f"{failure.value} {Receiver(url)} {caplog.text} {rules.Rule('a', url)!r}"


@pytest.mark.parametrize(
    "url",
    [
        "s3cr3t",
        "file:///s3cr3t",
        "dbus://s3cr3t",
        "syslog://s3cr3t",
        "json://example.com/s3cr3t",
        "http://[s3cr3t",
        "http:///s3cr3t",
        "http://example.com:s3cr3t/",
        "http://example.com/s3cr3t\r\nHost: x",
        "slack://s3cr3t",
        "slack://T0001/B0001/s3cr3t?template=/s3cr3t",
        "slack://T0001/B0001/s3cr3t?to=a;TEMPLATE=/s3cr3t",
        "https://discord.com/api/webhooks/123456/s3cr3t?format=markdown",
        "mailto:s3cr3t@example.com",
        "mailtos://me:s3cr3t@example.com?pgp=sign&pgpprv=/s3cr3t",
        "mailtos://me:s3cr3t@example.com?+Header=s3cr3t",
    ],
)
def test_other_urls_are_refused_without_being_quoted(url, caplog):
    caplog.set_level(logging.DEBUG)
    with pytest.raises(InputError) as refusal:
        Receiver(url)
    assert "s3cr3t" not in str(refusal.value) + caplog.text


def test_only_public_addresses_and_listed_networks_are_allowed():
    listed = network.parse_networks("10.1.0.0/16, fd00::1")
    private = "127.0.0.1 10.2.0.1 169.254.0.9 100.64.0.1 0.0.0.0 224.0.0.1 ::1 fe80::1%lo ::ffff:10.2.0.1"
    assert not any(network.is_allowed(each, listed) for each in [*private.split(), "64:ff9b::a02:1"])
    assert all(network.is_allowed(each, listed) for each in ("93.184.216.34", "10.1.2.3", "fd00::1"))


def test_mail_is_held_to_the_allowed_networks_too(hostile):
    with MailServer() as server, pytest.raises(UnavailableError, match="public addresses"):
        Receiver(server.url).send(hostile, [])
    assert not server.messages


def test_a_receiver_that_trickles_its_answer_is_cut_off(hostile, monkeypatch):
    monkeypatch.setattr(receivers, "DELIVERY_SECONDS", 0.2)
    done = threading.Event()

    def trickle():
        with server.accept()[0] as connection, contextlib.suppress(OSError):
            while not done.wait(0.02) and connection.send(b"H"):
                pass

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=trickle, daemon=True).start()
        with pytest.raises(UnavailableError, match="broke off"):
            Receiver(f"http://127.0.0.1:{server.getsockname()[1]}").send(hostile, None)
    done.set()
