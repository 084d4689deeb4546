"""When a printed result may be acknowledged.

A write to a pipe succeeds whether or not anyone reads it. So a named subscription puts one result in the pipe
at a time, and takes it as handled only when the reader has come back for the next and is still there.
"""

import contextlib
import fcntl
import math
import os
import select
import stat
import struct
import sys
import termios
import time
from collections import deque

import typer

from rts.bus.subscriber import Delivery, Subscriber
from rts_services.cli.output import Printer

# How long the reader must outlive its taking of the next result, in case it passes results on to another.
SETTLE_SECONDS = 1
# How long it must outlive its taking of a result that none has followed yet.
LAST_SECONDS = 60


class Output:
    """Prints a subscriber's deliveries and acknowledges them. Ends the command if the reader leaves."""

    def __init__(self, printer: Printer, subscriber: Subscriber) -> None:
        self._printer, self._subscriber, self._fd = printer, subscriber, sys.stdout.fileno()
        mode = os.fstat(self._fd).st_mode
        self._piped = stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)
        self._unread_request = termios.TIOCOUTQ if stat.S_ISSOCK(mode) else termios.FIONREAD
        self._hangup = select.poll()
        self._hangup.register(self._fd, 0)
        self._taken: deque[tuple[float, Delivery]] = deque()  # each with the time when it counts as handled
        self._last_taken = self._slowest = 0.0

    def write(self, deliveries: list[Delivery]) -> None:
        """Call at least once a second, even with none."""
        if not self._piped or self._subscriber.name is None:
            self._printer.write(delivery.result for delivery in deliveries)
            self._subscriber.ack(deliveries)
        else:
            for delivery in deliveries:
                self._hand_over(delivery)
                self._acknowledge(time.monotonic())
        self._acknowledge(time.monotonic())

    def finish(self) -> None:
        """Nothing follows the last result, so the reader gets twice as long for it as for its slowest."""
        if self._taken:
            grace = min(max(SETTLE_SECONDS, 2 * self._slowest), LAST_SECONDS)
            self._exit_if_reader_leaves(self._last_taken + grace - time.monotonic())
            self._acknowledge(math.inf)

    def _hand_over(self, delivery: Delivery) -> None:
        started = time.monotonic()
        self._printer.write([delivery.result])
        while self._unread():
            self._acknowledge(time.monotonic())
            time.sleep(min((time.monotonic() - started) / 4, 0.02))
        now = self._last_taken = time.monotonic()
        self._slowest = max(self._slowest, now - started)
        if self._taken:
            # Whole seconds, so that acknowledgements go to Redis together.
            self._taken[-1] = (math.ceil(now) + SETTLE_SECONDS, self._taken[-1][1])
        self._taken.append((now + LAST_SECONDS, delivery))

    def _unread(self) -> int:
        """Linux answers the request. On macOS the count is the size of the pipe's writing end."""
        count = 0
        with contextlib.suppress(OSError):
            (count,) = struct.unpack("i", fcntl.ioctl(self._fd, self._unread_request, bytes(4)))
        return count or os.fstat(self._fd).st_size

    def _exit_if_reader_leaves(self, seconds: float) -> None:
        if self._piped and self._hangup.poll(max(seconds, 0) * 1000):
            raise typer.Exit

    def _acknowledge(self, now: float) -> None:
        self._exit_if_reader_leaves(0)
        handled = []
        while self._taken and self._taken[0][0] <= now:
            handled.append(self._taken.popleft()[1])
        if handled:
            self._subscriber.ack(handled)
