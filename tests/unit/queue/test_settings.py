import json
import subprocess
import sys

import pytest

from rts.errors import InputError, UnavailableError
from rts.settings import Settings, masked
from rts_services import logs
from rts_services.pipeline import chain


def test_settings_survive_the_environment(monkeypatch, tmp_path):
    settings = Settings(home=tmp_path, max_retrievers=9, archive_days=0.5, redis_url="redis://a")
    for name, value in settings.to_env().items():
        monkeypatch.setenv(name, value)
    assert Settings.from_env() == settings
    monkeypatch.setenv("RTS_MAX_RETRIEVERS", "0")
    with pytest.raises(InputError, match="RTS_MAX_RETRIEVERS is wrong"):
        Settings.from_env()


def test_urls_come_from_rts_up_unless_a_redis_is_named(tmp_path):
    settings = Settings(home=tmp_path)
    with pytest.raises(UnavailableError, match=r"rts up.*RTS_REDIS_URL"):
        settings.url("redis")
    settings.urls_file.parent.mkdir()
    settings.urls_file.write_text(
        "export RTS_REDIS_URL='redis://a?x=1&y=2'\nexport RTS_BROKER_URL=redis://b\n"
    )
    assert (settings.url("redis"), settings.url("broker")) == ("redis://a?x=1&y=2", "redis://b")
    assert Settings(home=tmp_path, redis_url="redis://c").url("broker") == "redis://c"


@pytest.mark.parametrize(
    "url", ["redis://:hush@h:1/0", "https://me:h@u/ sh@h", "redis://h?password=hush&db=1"]
)
def test_passwords_are_masked(url):
    assert "sh" not in masked(f"at {url}, then").replace("password", "")
    assert "hush" not in repr(Settings(redis_url=url, gateway_token="hush"))


def test_an_error_is_logged_without_the_text_that_it_quotes():
    with pytest.raises(ValueError, match="private") as raised:
        int("private words")
    assert logs.describe(raised.value).startswith("ValueError at test_settings.py:")
    assert "private" not in logs.describe(raised.value)


def test_the_broker_is_ours_and_its_certificate_is_checked(monkeypatch):
    monkeypatch.setenv("CELERY_BROKER_URL", "amqp://another-application")
    app = chain.application(Settings(redis_url="rediss://me:p%40ss@127.0.0.1:1/2?ssl_ca_certs=/ca.pem"))
    connection = app.connection_for_write()
    assert (connection.hostname, connection.password, connection.virtual_host) == ("127.0.0.1", "p@ss", "2")
    assert connection.ssl == {"ssl_cert_reqs": "required", "ssl_ca_certs": "/ca.pem"}


@pytest.mark.parametrize(
    "url",
    [":hush@h:1", "redis://:hush/x@h:1", "redis://:12/hush@h", "redis://:hush@h?hush=1", "amqp://:hush@h"],
)
def test_a_malformed_url_is_refused_without_being_shown(url):
    with pytest.raises(InputError, match="must look like") as raised:
        chain.application(Settings(redis_url=url))
    assert "hush" not in str(raised.value)


def test_a_log_line_is_json_without_passwords_or_documents():
    script = """
import logging
from rts.settings import Settings
from rts_services import logs
logs.configure("scorer", Settings())
logs.event("started", documents=2)
try:
    int("hush")
except ValueError:
    logging.getLogger("celery").exception("lost redis://:hush@h\\nhush", extra={"data": "hush"})
"""
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    first, second = map(json.loads, output.splitlines())
    assert list(first) == ["time", "level", "service", "pid", "event", "documents"]
    assert (second["level"], second["error"][:10]) == ("error", "ValueError")
    assert "hush" not in output
