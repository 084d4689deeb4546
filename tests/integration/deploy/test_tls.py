"""TLS and credentials for every server, through its URL alone, and no secret in a log or an error."""

import dataclasses
import json
import ssl
import subprocess
from urllib.parse import quote

import kombu.exceptions
import pytest

import rts
from rts.bus.broker import Broker
from rts.bus.connection import Bus
from rts.bus.registry import STAGES
from rts.casebase.opensearch import connect, outages
from rts.errors import RtsError
from rts.settings import Settings
from rts_services.pipeline import chain
from rts_services.stack import programs
from tests.integration.deploy import containers
from tests.integration.deploy.front import front
from tests.integration.deploy.rehearsal import Rehearsal
from tests.stack import receive

# No form of a password may show: each begins and ends with a marker that no encoding changes.
MARKERS = ("qzjx", "vwkq")
PASSWORD = "qzjx@:/?#% &=vwkq"
ENCODED = quote(PASSWORD, safe="")
SERVERS = ("redis", "broker", "opensearch")


def shows_a_secret(text):
    return any(marker in text for marker in MARKERS)


@pytest.fixture(scope="module")
def run(project, opensearch_url, tmp_path_factory):
    """Compose's services, on servers that speak only TLS and know only the user `rts`."""
    folder = tmp_path_factory.mktemp("tls")
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -subj /CN=test -days 2"
    extensions = "-addext subjectAltName=IP:127.0.0.1 -addext keyUsage=digitalSignature,keyCertSign"
    openssl = containers.installed(programs.REDIS) / "bin/openssl"
    command = [openssl, *request.split(), *extensions.split(), "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)

    with Rehearsal(containers.of_compose(project), folder) as run:
        run.urls = {}
        for name in ("redis", "broker"):
            options = ["--port", "0", "--tls-port", "6379", "--tls-auth-clients", "no"]
            options += ["--tls-cert-file", f"../../{certificate.name}", "--tls-key-file", f"../../{key.name}"]
            options += ["--user", "rts", "on", f">{PASSWORD}", "~*", "&*", "+@all", "-@admin"]
            plain = run.containers[name]
            run.containers[name] = dataclasses.replace(plain, command=plain.command + options)
            run.start(name)
            run.wait(name, lambda name=name: "Ready to accept connections tls" in run.log(name))
            address = f"127.0.0.1:{run.port(name, 6379)}"
            run.urls[name] = f"rediss://rts:{ENCODED}@{address}/0?ssl_ca_certs={certificate}"
        port = run.port("opensearch", 9200)
        run.enter_context(front(opensearch_url, port, "rts", PASSWORD, tls))
        run.urls["opensearch"] = f"https://rts:{ENCODED}@127.0.0.1:{port}?ca_certs={certificate}"
        yield run


def variables(urls):
    return {f"RTS_{name.upper()}_URL": url for name, url in urls.items()} | {"RTS_LOG_LEVEL": "debug"}


def test_a_document_passes(run, namespaces):
    with Bus(run.urls["redis"]) as bus:
        namespaces.append(bus.state().namespace)
    names = ("dispatcher", *STAGES)
    run.start("load", *names, **variables(run.urls))
    assert run.processes["load"].wait(300) == 0, run.log("load")
    with rts.Publisher(run.urls["redis"]) as publisher:
        publisher.publish("It broke at once. Terrible.")
    with rts.Subscriber("#", "tls", server=run.urls["redis"]) as subscriber:
        assert receive(subscriber, 1)[0].label == "negative"
    run.stop(*names)
    assert not shows_a_secret(run.log("load", *names))


def touch(server, url):
    """Connect as the services do. The broker has two clients, of which Celery's is tested apart."""
    if server == "redis":
        Bus(url).close()
    elif server == "broker":
        Broker(url).survey([])
    else:
        with outages():
            connect(url).info()


FAULTS = {
    "a wrong password": (lambda url: url.replace("%40", "%41"), "password"),
    "an unknown authority": (lambda url: url.partition("?")[0], "CERTIFICATE_VERIFY_FAILED"),
    "another host's certificate": (lambda url: url.replace("@127.0.0.1", "@localhost"), "mismatch"),
    "a missing authority file": (lambda url: url + ".missing", "URL"),
    "a password that is not encoded": (lambda url: url.replace(ENCODED, "qzjx/vwkq"), "URL"),
    "a wrong password with a space": (lambda url: url.replace(ENCODED, "qzjx vwkq"), "password"),
    "no scheme": (lambda url: url.partition("://")[2], "URL"),
}


@pytest.mark.parametrize("server", SERVERS)
@pytest.mark.parametrize("fault", FAULTS)
def test_a_url_that_will_not_do_is_refused_without_its_password(run, server, fault):
    spoil, cause = FAULTS[fault]
    with pytest.raises(RtsError, match=cause) as refusal:
        touch(server, spoil(run.urls[server]))
    assert not shows_a_secret(str(refusal.value))


@pytest.mark.parametrize("fault", ["an unknown authority", "another host's certificate"])
def test_celery_checks_the_certificate_too(run, fault):
    app = chain.application(Settings(broker_url=FAULTS[fault][0](run.urls["broker"])))
    refused = pytest.raises(kombu.exceptions.OperationalError, match="CERTIFICATE_VERIFY_FAILED")
    with app.connection_for_read() as connection, refused:
        connection.ensure_connection(max_retries=0)


def test_a_worker_that_is_refused_says_so_without_the_password(run):
    wrong = variables(run.urls | {"broker": FAULTS["a wrong password"][0](run.urls["broker"])})
    names = {"refused-dispatcher": "dispatcher", "refused-scorer": "scorer"}
    run.containers |= {name: run.containers[service] for name, service in names.items()}
    run.start(*names, **wrong)
    for name in names:
        run.wait(name, lambda name=name: "password" in run.log(name))
        run.processes[name].terminate()
    assert all(json.loads(line) for line in run.log(*names).splitlines())
    assert not shows_a_secret(run.log(*names))


def test_a_command_refuses_a_malformed_broker_url_in_one_line(run):
    wrong = variables(run.urls | {"broker": FAULTS["a password that is not encoded"][0](run.urls["broker"])})
    done = run.execute("scorer", *run.containers["scorer"].command, **wrong)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert not shows_a_secret(done.stderr)
