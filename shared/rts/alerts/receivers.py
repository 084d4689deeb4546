"""Sending an alert to a URL. A URL is a secret, so nothing that is raised or logged here quotes one."""

import contextlib
import contextvars
import copy
import importlib
import logging
import re
import socket
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import msgspec
import requests

from rts.alerts import network
from rts.alerts.network import Network
from rts.alerts.records import Alert
from rts.errors import InputError, UnavailableError

ANSWER_SECONDS, DELIVERY_SECONDS = 10, 30
MAX_URL_CHARACTERS, MAX_ADDRESSES = 2_000, 20

# Apprise's other services include some that act on this machine, and each has markup of its own.
_SERVICES = {
    "Slack": ("slack", "NotifySlack", ("slack",)),
    "Teams": ("workflows", "NotifyWorkflows", ("workflow", "workflows")),
    "Discord": ("discord", "NotifyDiscord", ("discord",)),
    "e-mail": ("email", "NotifyEmail", ("mailto", "mailtos")),
}
# Its other options include some that read files, fetch URLs, or turn text into markup.
_OPTIONS = {
    "Slack": {"to", "mode"},
    "Teams": {"api-version", "sp", "sv", "sig", "pa", "route"},
    "Discord": {"thread"},
    "e-mail": {"to", "cc", "bcc", "from", "name", "reply", "smtp", "mode", "user", "pass"},
}
# Discord's flag 4 stops it from showing a preview of each post's page.
_PLAIN = {"format": "text", "include_image": False, "avatar": False, "flags": 4, "redirect": False}
_CHAT_HOSTS = re.compile(r"slack|discord|azure|platform")
_REJECTED = (400, 413, 422)
_FORMS = (
    "a receiver must be an http(s):// webhook, the webhook URL of Slack, Teams or Discord, or "
    "mailtos://USER:PASSWORD@SMTP_HOST?from=ADDRESS&to=ADDRESS, with special characters percent-encoded"
)

_apprise_log = contextvars.ContextVar[list[str] | None]("apprise_log", default=None)


class RejectedError(UnavailableError):
    """The receiver works, but will not take this message."""


class PartlyDeliveredError(UnavailableError):
    """Some addresses got the message, and would get it again if it were repeated for the others."""


class Receiver:
    """`kind` is "webhook", or a service that Apprise speaks to. Raises InputError for any other URL."""

    def __init__(self, url: str) -> None:
        self.url = url = url.strip()
        if len(url) > MAX_URL_CHARACTERS or not url.isprintable() or not re.fullmatch(r"[a-z]+://\S+", url):
            raise InputError(_FORMS)
        try:
            parts = urlsplit(url)
            self.kind, self._service = _apprise_service(url, parts.scheme, parts.hostname or "")
            if self._service is None:
                requests.Request("POST", url).prepare()
        except InputError:
            raise
        except Exception:  # What a parser says of a URL quotes it.
            raise InputError(_FORMS) from None
        if self._service is None and parts.scheme not in ("http", "https"):
            raise InputError(_FORMS)
        named = self._service.smtp_host if self.kind == "e-mail" else parts.hostname
        self._host = named if self.kind in ("webhook", "Teams", "e-mail") else None

    def __str__(self) -> str:
        """Some services put the secret in the host name, so only its domain is shown."""
        if not self._host or self.kind == "Teams":
            return self.kind
        is_address = re.fullmatch(r"[0-9.]+|.*:.*", self._host)
        return f"{self.kind} at {self._host if is_address else '.'.join(self._host.split('.')[-2:])}"

    def check_address(self, private_networks: Sequence[Network]) -> None:
        """Refuse at once what `send` would refuse. A name that does not resolve yet is let through."""
        addresses = []
        with contextlib.suppress(OSError, UnicodeError):
            addresses = socket.getaddrinfo(self._host, None) if self._host else []
        if not all(network.is_allowed(str(each[4][0]), private_networks) for each in addresses):
            raise InputError(network.PRIVATE)

    def send(self, alert: Alert, private_networks: Sequence[Network] | None) -> None:
        """Raises UnavailableError with the cause. With None for `private_networks`, any address will do."""
        try:
            with network.limited(DELIVERY_SECONDS, private_networks):
                if self._service is None:
                    self._post(alert)
                elif self.kind == "e-mail":
                    self._mail(alert)
                else:
                    self._notify(alert)
        except network.PrivateAddressError:
            raise UnavailableError(network.PRIVATE) from None

    def _post(self, alert: Alert) -> None:
        """A redirect is not followed, since most would turn the POST into a GET and lose the alert."""
        headers = {"Content-Type": "application/json", "User-Agent": "RTS", "Idempotency-Key": alert.id}
        try:
            with requests.post(
                self.url,
                msgspec.json.encode(alert),
                headers=headers,
                timeout=ANSWER_SECONDS,
                allow_redirects=False,
                stream=True,
            ) as reply:
                status = reply.status_code
        except requests.exceptions.SSLError:
            raise UnavailableError("TLS to the webhook failed; check its certificate") from None
        except requests.Timeout:
            raise UnavailableError(f"the webhook did not answer in {ANSWER_SECONDS} s") from None
        except (OSError, ValueError):
            raise UnavailableError("the webhook cannot be reached, or broke off") from None
        if not 200 <= status < 300:
            raise _refusal("the webhook", status)

    def _mail(self, alert: Alert) -> None:
        addresses, failures = self._service.targets, 0
        for address in addresses:
            for_one = copy.copy(self._service)
            for_one.targets = [address]
            with _capturing_apprise_log():
                failures += not for_one.notify(title=alert.title, body=alert.text, body_format="text")
        if failures == len(addresses):
            raise UnavailableError("the mail server cannot be reached, or refused the login or the address")
        if failures:
            raise PartlyDeliveredError(f"the mail server refused {failures} of {len(addresses)} addresses")

    def _notify(self, alert: Alert) -> None:
        with _capturing_apprise_log() as log:
            if self._service.notify(title=alert.title, body=alert.text, body_format="text"):
                return
        if found := re.search(r"error=([0-9]{3})\b", " ".join(log)):
            raise _refusal(self.kind, int(found[1]))
        raise UnavailableError(f"{self.kind} cannot be reached, or refused the message")


def _refusal(receiver: str, status: int) -> UnavailableError:
    return (RejectedError if status in _REJECTED else UnavailableError)(f"{receiver} answered {status}")


def _apprise_service(url: str, scheme: str, host: str) -> tuple[str, Any]:
    """Its kind and Apprise's object for it, or "webhook" and None. Apprise is slow to import."""
    is_native = scheme in ("http", "https") and _CHAT_HOSTS.search(host)
    for kind, (module, name, schemes) in _SERVICES.items():
        if scheme not in schemes and not is_native:
            continue
        plugin = getattr(importlib.import_module(f"apprise.plugins.{module}"), name)
        with _capturing_apprise_log():
            if not (arguments := plugin.parse_native_url(url) if is_native else plugin.parse_url(url)):
                continue
            given = {key for key, _ in parse_qsl(urlsplit(url).query, keep_blank_values=True)}
            if not given | set(arguments["qsd"]) <= _OPTIONS[kind]:
                raise InputError(
                    f"a URL for {kind} takes only the options {', '.join(sorted(_OPTIONS[kind]))}"
                )
            asset = importlib.import_module("apprise").AppriseAsset(app_id="RTS", app_desc="RTS")
            service = plugin(**arguments | _PLAIN, asset=asset)
        if kind == "e-mail" and not 0 < len(service.targets) <= MAX_ADDRESSES:
            raise InputError(f"an e-mail needs 1 to {MAX_ADDRESSES} valid addresses after `to=`")
        if kind == "Slack" and len(service.channels) > 1:
            raise InputError("a rule posts to one Slack channel; add a rule for each")
        service.socket_connect_timeout = service.socket_read_timeout = ANSWER_SECONDS
        return kind, service
    return "webhook", None


@contextlib.contextmanager
def _capturing_apprise_log() -> Iterator[list[str]]:
    """What Apprise logs on this thread goes to a list instead, since it quotes tokens."""
    logging.getLogger("apprise").addFilter(_divert)
    token = _apprise_log.set(log := list[str]())
    try:
        yield log
    finally:
        _apprise_log.reset(token)


def _divert(record: logging.LogRecord) -> bool:
    if (log := _apprise_log.get()) is not None and record.levelno >= logging.WARNING:
        log.append(record.getMessage())
    return log is None
