"""The alert rules."""

from collections.abc import Iterator
from typing import Annotated

import msgspec
from fastapi import APIRouter, Depends, HTTPException, Path, Request, Response

from rts.alerts.client import Alerts, RuleState, UnknownRuleError
from rts.alerts.rules import Rule
from rts.errors import InputError
from rts_services.gateway.backend import TheBackend
from rts_services.gateway.bodies import body_of
from rts_services.gateway.replies import answer, not_found_on, reply, schema

MAX_BODY_BYTES = 100_000

router = APIRouter(tags=["Alerts"])

_UNKNOWN = answer("There is no rule of this name.")
_EXAMPLE = {
    "name": "acme-complaints",
    "to": "https://hooks.invalid/rts",
    "target": "Acme",
    "target_label": "negative",
}


def _alerts(backend: TheBackend) -> Iterator[Alerts]:
    with Alerts(backend.settings, remote=True) as alerts:
        yield alerts


async def _rule(request: Request) -> Rule:
    too_large = HTTPException(413, f"a rule is at most {MAX_BODY_BYTES:,} bytes")
    body = await body_of(request, MAX_BODY_BYTES, too_large)
    try:
        return msgspec.json.decode(body, type=Rule)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"not a valid rule: {error}") from None


TheAlerts = Annotated[Alerts, Depends(_alerts)]
Name = Annotated[str, Path(examples=["no-such-rule"])]


@router.get("/alerts", responses={200: answer("Every rule, by name.", list[RuleState])})
def list_alerts(alerts: TheAlerts) -> Response:
    """List the rules, with what each has sent and dropped. Receivers' URLs are never shown."""
    return reply(alerts.list())


@router.post(
    "/alerts",
    status_code=201,
    responses={201: answer("The rule as it is listed.", RuleState)},
    openapi_extra={
        "requestBody": {
            "required": True,
            "content": {"application/json": {"schema": schema(Rule), "example": _EXAMPLE}},
        }
    },
)
def add_alert(alerts: TheAlerts, rule: Annotated[Rule, Depends(_rule)]) -> Response:
    """Add a rule, which applies to results from now on.

    Its receiver must have a public address, or one in the networks that RTS_ALERT_NETWORKS lists.
    """
    return reply(alerts.add(rule), 201)


@router.post("/alerts/{name:path}/test", status_code=204, responses={404: _UNKNOWN})
def test_alert(alerts: TheAlerts, name: Name) -> None:
    """Send a test message to the rule's receiver. The answer is 503 if it was not delivered."""
    with not_found_on(UnknownRuleError):
        alerts.test(name)


@router.delete("/alerts/{name:path}", status_code=204, responses={404: _UNKNOWN})
def remove_alert(alerts: TheAlerts, name: Name) -> None:
    """Remove a rule, with whatever it has not sent."""
    with not_found_on(UnknownRuleError):
        alerts.remove(name)
