"""Topics out: event streams, and the named subscriptions behind them."""

from typing import Annotated

import msgspec
from fastapi import APIRouter, Header, HTTPException, Path, Query, Response

from rts.bus import sent, subscriptions
from rts.bus.subscriber import Subscriber
from rts.errors import InputError
from rts.records import Result
from rts_services.gateway import streams
from rts_services.gateway.backend import TheBackend
from rts_services.gateway.replies import answer, not_found_on, reply, schema

router = APIRouter(tags=["Topics"])

Name = Annotated[str, Path(examples=["complaints"])]

_UNKNOWN = answer("There is no subscription of this name.")


class Acknowledged(msgspec.Struct):
    acknowledged: int


@router.get(
    "/events",
    response_class=Response,
    responses={
        200: {
            "description": "Server-sent events, each with a result as its data. An event `missed` counts "
            "results that were no longer kept when the stream reached them; `trouble` says why one ends.",
            "content": {"text/event-stream": {"schema": schema(Result)}},
        },
        429: answer(f"This gateway already serves {streams.MAX_STREAMS} streams."),
    },
)
def events(
    backend: TheBackend,
    pattern: Annotated[str | None, Query(description="Such as `*.negative.#`. In a URL, # is %23.")] = None,
    target: Annotated[
        list[str] | None, Query(description="Only results that mention, or are about, any of these.")
    ] = None,
    target_label: Annotated[
        list[str] | None, Query(description="Only where the verdict on such a target is one of these.")
    ] = None,
    language: Annotated[list[str] | None, Query(description="Only these languages, as in `de`.")] = None,
    min_intensity: Annotated[float | None, Query(description="From 0 to 1.")] = None,
    name: Annotated[str | None, Query(description="Makes the subscription durable, or joins it.")] = None,
    after: Annotated[
        str,
        Query(description="Where to start: a position, `now`, or `-N` to go back N results of any topic."),
    ] = "0",
    last_event_id: Annotated[
        str | None, Header(description="Resumes after this event. With a name, also acknowledges it.")
    ] = None,
) -> Response:
    """Follow results by topic, from the oldest retained.

    A named stream misses nothing: a result is sent again until its event is acknowledged. The stream ends now
    and then, so that a standard client reconnects with `Last-Event-ID`, which acknowledges.
    """
    if backend.streams >= streams.MAX_STREAMS:
        raise HTTPException(429, f"{streams.MAX_STREAMS} streams are open; close one", {"Retry-After": "5"})
    if last_event_id and name is not None:
        sent.acknowledge(backend.bus, name, last_event_id)
    elif last_event_id:
        after = last_event_id
    start = _position(after, newest=backend.bus.state().scored)
    subscriber = Subscriber(
        pattern,
        name,
        target=target,
        target_label=target_label,
        language=language,
        min_intensity=min_intensity,
        after=start,
        server=backend.settings,
        patience=0,
    )
    log = None if name is None else sent.SentLog(backend.bus, name)
    return streams.EventStream(backend, subscriber, log, start)


def _position(after: str, newest: int) -> int:
    try:
        position = newest if after == "now" else int(after)
    except ValueError:
        raise InputError(f"cannot start after {after[:50]!r}; give an event's id, `now` or -N") from None
    return position if position >= 0 else max(newest + position, 0)


@router.get(
    "/subscriptions", responses={200: answer("Every named subscription.", list[subscriptions.Subscription])}
)
def list_subscriptions(backend: TheBackend) -> Response:
    """List the named subscriptions, with how far behind each is."""
    return reply(subscriptions.list_all(backend.bus))


@router.post(
    "/subscriptions/{name:path}/ack",
    responses={200: answer("How many results this acknowledged.", Acknowledged)},
)
def acknowledge(
    backend: TheBackend,
    name: Name,
    id: Annotated[str, Query(description="The last event handled.", examples=["1-0123456789abcdef"])],
) -> Response:
    """Acknowledge an event, and all before it on its stream, without reconnecting."""
    return reply(Acknowledged(sent.acknowledge(backend.bus, name, id)))


@router.post("/subscriptions/{name:path}/replay", status_code=204, responses={404: _UNKNOWN})
def replay(backend: TheBackend, name: Name) -> None:
    """Move a subscription back to the oldest result retained."""
    with not_found_on(InputError):
        subscriptions.replay(backend.bus, name)


@router.delete("/subscriptions/{name:path}", status_code=204, responses={404: _UNKNOWN})
def delete_subscription(backend: TheBackend, name: Name) -> None:
    """Forget a subscription, and let go of the results that were kept for it."""
    with not_found_on(InputError):
        subscriptions.delete(backend.bus, name)
