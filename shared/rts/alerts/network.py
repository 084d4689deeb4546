"""Limits on the connections that a delivery makes, whichever library makes them.

Python's audit event `socket.connect` gives the address after the name is resolved, so neither a redirect nor
a name that changes its address gets around the check.
"""

import contextlib
import contextvars
import functools
import ipaddress
import socket
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from rts.errors import InputError

Network = ipaddress.IPv4Network | ipaddress.IPv6Network

PRIVATE = (
    "a rule that is added over HTTP may reach only public addresses; add it with `rts alert add`, "
    "or list the receiver's network in RTS_ALERT_NETWORKS"
)
_NAT64 = ipaddress.IPv6Network("64:ff9b::/96")

_on_connect = contextvars.ContextVar[Callable[[socket.socket, str], None] | None]("on_connect", default=None)


class PrivateAddressError(Exception):
    """Not an OSError, so that no library takes it for a failure of the network."""


def parse_networks(text: str) -> list[Network]:
    try:
        return [ipaddress.ip_network(part, strict=False) for part in text.replace(",", " ").split()]
    except ValueError as error:
        raise InputError(f"RTS_ALERT_NETWORKS is wrong: {error}; write it as 10.1.0.0/16,127.0.0.1") from None


def is_allowed(address: str, private_networks: Sequence[Network]) -> bool:
    """Whether an IP address is public, or in one of these networks."""
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        translated = ipaddress.IPv4Address(int(ip) % 2**32) if ip in _NAT64 else None
        ip = ip.ipv4_mapped or ip.sixtofour or translated or ip
    return (ip.is_global and not ip.is_multicast) or any(ip in network for network in private_networks)


@contextlib.contextmanager
def limited(seconds: float, private_networks: Sequence[Network] | None) -> Iterator[None]:
    """Cut this thread's connections after `seconds`, even if bytes still trickle in.

    Unless `private_networks` is None, one to any other private address raises PrivateAddressError.
    """
    # Copies, since TLS takes the descriptor away from the socket that it wraps.
    copies: list[socket.socket] = []

    def on_connect(connection: socket.socket, address: str) -> None:
        if private_networks is not None and not is_allowed(address, private_networks):
            connection.close()
            raise PrivateAddressError
        copies.append(connection.dup())

    def cut() -> None:
        for copy in copies:
            with contextlib.suppress(OSError):
                copy.shutdown(socket.SHUT_RDWR)

    _install_hook()
    token, timer = _on_connect.set(on_connect), threading.Timer(seconds, cut)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        _on_connect.reset(token)
        for copy in copies:
            copy.close()


@functools.cache
def _install_hook() -> None:
    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "socket.connect" and (on_connect := _on_connect.get()):
            on_connect(arguments[0], arguments[1][0])

    sys.addaudithook(hook)
