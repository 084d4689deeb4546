"""The HTTP interface and the page."""

import signal

import uvicorn

from rts.errors import InputError
from rts.settings import Settings
from rts_services import logs
from rts_services.gateway.app import HEADERS, build
from rts_services.health import Monitor, connect

STOP_SECONDS = 2


def server(settings: Settings) -> uvicorn.Server:
    """There is no access log: a request's line would quote what people search for."""
    if not (settings.gateway_token or "").strip():
        raise InputError("the gateway needs a token; set RTS_GATEWAY_TOKEN to a long random secret")
    config = uvicorn.Config(
        build(settings, stopping=lambda: made.should_exit),
        host=settings.gateway_host,
        port=settings.gateway_port,
        headers=HEADERS,
        log_config=None,
        access_log=False,
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=STOP_SECONDS,
    )
    made = uvicorn.Server(config)
    return made


def main(settings: Settings) -> None:
    connect(settings).close()
    gateway = server(settings)
    # Uvicorn raises the signal again once it has stopped, which would skip the caller's clean-up.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: setattr(gateway, "should_exit", True))
    logs.event("starting", host=settings.gateway_host, port=settings.gateway_port)
    try:
        with Monitor("gateway", settings):
            gateway.run()
    except SystemExit:
        where = f"{settings.gateway_host}:{settings.gateway_port}"
        raise InputError(f"cannot listen on {where}; change RTS_GATEWAY_HOST or RTS_GATEWAY_PORT") from None
