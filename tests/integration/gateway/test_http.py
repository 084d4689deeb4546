import json
import re
import socket

import httpx
import jsonschema
import msgspec
import psutil
import pytest

from rts.bus import status
from rts.errors import InputError
from rts_services import gateway
from rts_services.gateway.documents import PUBLISH, SCORE
from tests.gateway_client import client_for, link_of, serving
from tests.servers import wait_for
from tests.stack import receive

LINES = {"Content-Type": "application/x-ndjson"}


@pytest.fixture(scope="module")
def alone(idle):
    """A client of a gateway with no workers behind it."""
    with serving(idle) as link, client_for(link) as client:
        yield client


def test_documents_with_crawlers_field_names_get_results(stack, http, channel):
    with stack.subscriber(f"{channel}.#", after="now") as subscriber:
        one = {"maintext": ["I love it."], "link": "https://a.example/1", "author": "x", "channel": channel}
        many = [{"id": number, "body": "Awful \ud83d", "channel": channel} for number in range(4)]
        replies = [
            http.post("/v1/documents", json=one),
            http.post("/v1/documents", content=json.dumps(many[:2])),
            http.post("/v1/documents", content="\r\n\r\n".join(map(json.dumps, many[1:])), headers=LINES),
        ]
        results = {result.id: result for result in receive(subscriber, 5)}
    assert [reply.status_code for reply in replies] == [202] * 3
    assert replies[2].json() == {"accepted": 2, "repeats": 1, "ids": [1, 2, 3]}
    first = results[replies[0].json()["ids"][0]]
    assert (first.text, first.url, first.meta) == ("I love it.", "https://a.example/1", {"author": "x"})
    assert results[3].text == "Awful \ufffd"


@pytest.mark.parametrize(
    ("body", "headers", "code", "cause"),
    [
        ('[{"text": "fine"}, {"colour": "red"}]', {}, 400, "document 2"),
        ('{"text": "fine"}\n{"text": ', LINES, 400, "document 2: not valid JSON"),
        ('{"text": "one"}\n{"text": "two"}', {}, 400, "application/x-ndjson"),
        ("", {}, 400, "not valid JSON"),
        (b'"\xff"', {}, 400, "not valid JSON"),
        ("[" * 100_000, {}, 400, "nested too deeply"),
        ("7", {}, 400, "expected an object"),
        ("{}", {"Content-Encoding": "gzip"}, 415, "compressed"),
        (json.dumps(["x"] * (PUBLISH.documents + 1)), {}, 413, "10,000 documents"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_bad_request_names_its_cause_and_publishes_nothing(alone, bus, body, headers, code, cause):
    reply = alone.post("/v1/documents", content=body, headers=headers)
    assert reply.status_code == code and cause in reply.json()["detail"]
    assert status.read(bus).totals.accepted == 0


def test_a_body_gives_the_documents_that_its_file_would(alone):
    thread = {"id": 1, "message": "Good", "replies": [{"id": 2, "message": "Bad"}]}
    assert alone.post("/v1/documents", json={"message": "ok", "data": [thread]}).json()["ids"] == [1, 2]


def test_an_oversize_body_is_refused_before_it_is_sent(alone):
    with socket.create_connection((alone.base_url.host, alone.base_url.port), 60) as connection:
        token = alone.headers["Authorization"]
        head = f"Host: x\r\nAuthorization: {token}\r\nContent-Length: {PUBLISH.bytes + 1}"
        connection.sendall(f"POST /v1/documents HTTP/1.1\r\n{head}\r\n\r\n".encode())
        assert connection.recv(12) == b"HTTP/1.1 413"
    assert alone.post("/v1/score", content=iter([b" " * SCORE.bytes, b"1"])).status_code == 413


def test_a_full_intake_answers_429_and_takes_none(alone, bus):
    assert alone.post("/v1/documents", json="first").status_code == 202
    with bus.redis() as redis:
        redis.hset("rts:state", "intake_bytes", status.read(bus).memory.intake_limit)
    reply = alone.post("/v1/documents", json=[f"post {number}" for number in range(1_500)])
    assert (reply.status_code, reply.headers["Retry-After"]) == (429, "1")
    assert status.read(bus).totals.accepted == 1


def test_an_outage_answers_503_while_the_gateway_stays_alive(idle, bus):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://user:secret@127.0.0.1:{closed.getsockname()[1]}"
        with serving(msgspec.structs.replace(idle, opensearch_url=url)) as link, client_for(link) as client:
            reply = client.get("/v1/trends")
            assert reply.status_code == 503 and "OpenSearch" in reply.text and "secret" not in reply.text
            assert "no case base" in client.post("/v1/score", json="Good.").json()["detail"]
            assert client.get("/healthz").status_code == client.get("/readyz").status_code == 200
            assert client.post("/v1/documents", json="Good.").status_code == 202


def test_pasted_text_gets_the_workers_verdict_and_is_not_published(stack, http, channel):
    document = {"text": "The Norvane is superb, but slow.", "targets": ["Norvane"], "channel": channel}
    with stack.subscriber(f"{channel}.#", after="now") as subscriber:
        pasted, _ = http.post("/v1/score", json=[document, {"text": "Other.", "channel": channel}]).json()
        assert http.post("/v1/documents", json=document).json()["accepted"] == 1
        (queued,) = receive(subscriber, 1)
    assert pasted == json.loads(msgspec.json.encode(queued)) == http.post("/v1/score", json=document).json()


def test_every_route_with_data_needs_the_token(stack, http):
    address, token = link_of(stack).split("#token=")
    paths = http.get("/openapi.json").json()["paths"]
    routes = [
        (method, path) for path in paths for method in paths[path] if path not in ("/healthz", "/readyz")
    ]
    assert len(routes) > 10
    with httpx.Client(base_url=address, params={"token": token}, trust_env=False) as stranger:
        for method, path in routes:
            for given in (b"", b"Bearer", f"Bearer {token}x".encode(), token.encode(), b"Bearer \xff"):
                reply = stranger.request(method, path, headers={"Authorization": given} if given else {})
                assert reply.status_code == 401, (method, path, given)
    assert not [name for name, log in stack.logs().items() if token in log]


def test_the_gateway_listens_on_loopback_and_never_without_a_token(stack, idle):
    (process,) = stack.workers("gateway")
    listening = {c.laddr.ip for c in process.net_connections() if c.status == psutil.CONN_LISTEN}
    assert listening == {"127.0.0.1"}
    for token in (None, " "):
        with pytest.raises(InputError, match="RTS_GATEWAY_TOKEN"):
            gateway.server(msgspec.structs.replace(idle, gateway_token=token))


def test_replies_match_the_openapi_document(http, channel):
    spec = http.get("/openapi.json").json()
    assert set(re.findall(r"#/components/schemas/(\w+)", json.dumps(spec))) <= set(
        spec["components"]["schemas"]
    )

    def check(method, path, code, **options):
        reply = http.request(method, path, **options)
        assert reply.status_code == code, reply.text
        answers = spec["paths"][path][method]["responses"]
        schema = answers.get(str(code), answers["4XX"])["content"]["application/json"]["schema"]
        jsonschema.validate(reply.json(), schema | {"components": spec["components"]})
        return reply.json()

    document = {"id": channel, "text": "An excellent kettle, I love it.", "channel": channel}
    check("post", "/v1/documents", 202, json=document)
    check("post", "/v1/score", 200, json=document)
    wait_for(lambda: http.get("/v1/trends", params={"channel": channel}).json().get("series"))
    assert check("get", "/v1/results", 200, params={"id": channel})[0]["text"] == document["text"]
    assert check("get", "/v1/search", 200, params={"q": "kettle", "channel": channel})["positive"]
    for path in ("/v1/trends", "/v1/archive", "/v1/status", "/v1/subscriptions"):
        check("get", path, 200)
    for wrong in ({"by": "colour"}, {"days": "nan"}, {"days": "x"}, {"limit": 0}):
        assert next(iter(wrong)) in check("get", "/v1/trends", 400, params=wrong)["detail"]
    check("get", "/v1/trends", 200, params={"days": "inf"})
