"""How far a long job is, on standard error: a bar on a terminal, and otherwise a line now and then.

A thread does the showing, so the job only notes its count, and a step that cannot count still shows life.
"""

import contextlib
import os
import stat
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import IO, Any

from rts_services.cli.pace import Pace

TICK_SECONDS = 0.25
BAR_AFTER_SECONDS = 2
# A line comes when the job has run twice as long as at the last one, within these bounds.
LEAST_LINE_SECONDS, MOST_LINE_SECONDS = 10, 300

_BAR_CELLS = 20
_ERASE = "\r\x1b[K"


class Progress:
    """Call it with the number done, and the number due if that is known or can be estimated."""

    def __init__(
        self, doing: str, stream: IO[str], *, bar: bool, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._stream, self._has_bar, self._clock = stream, bar, clock
        self._lock = threading.RLock()
        self._started = clock()
        self._next_line = self._started + LEAST_LINE_SECONDS
        self._is_drawn = self._is_mid_line = False
        self._last_said: tuple[str, int] | None = None
        self.step(doing)

    def __call__(self, done: int, total: int | None = None) -> None:
        self.pace.done, self.pace.total = done, total

    def step(self, doing: str) -> None:
        """Start the next part of the job, with a count of its own."""
        with self._lock:
            self._doing, self.pace = doing, Pace(self._clock())

    @property
    def seconds(self) -> float:
        return self._clock() - self._started

    def tick(self) -> None:
        """Show whatever is due."""
        with self._lock:
            now = self._clock()
            self.pace.sample(now)
            if self._is_mid_line:
                return
            if self._has_bar and self.seconds >= BAR_AFTER_SECONDS:
                self._draw()
            elif not self._has_bar and now >= self._next_line:
                self._next_line = now + min(self.seconds, MOST_LINE_SECONDS)
                self._say()

    @contextlib.contextmanager
    def aside(self, file: IO[Any]) -> Iterator[None]:
        """For writing whole lines to a file that may be standard error too. A bar comes back below them."""
        with self._lock:
            if self._is_drawn and file.isatty():
                self._is_drawn = False
                self._put(_ERASE)
            yield

    def write(self, text: str) -> int:
        """It stands in for standard error during the job, so that no message runs into the bar."""
        with self.aside(self._stream):
            self._is_mid_line = not text.endswith("\n") if text else self._is_mid_line
            return self._stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def _say(self) -> None:
        """A count that stands still, as when a pipe has nothing to give, is said once."""
        if (said := (self._doing, self.pace.done)) != self._last_said:
            self._last_said = said
            self._put(f"{self._doing}: {self.pace.figures(self.seconds)[1]}\n")

    def _draw(self) -> None:
        from rich.console import Console
        from rich.progress_bar import ProgressBar
        from rich.segment import Segment, Segments

        if _in_background(self._stream):
            return
        console, (share, words) = Console(file=self._stream), self.pace.figures(self.seconds)
        line = [Segment(f"{self._doing}: ")]
        if share is not None and console.width > len(self._doing) + _BAR_CELLS + len(words) + 3:
            bar = list(console.render(ProgressBar(1, share, _BAR_CELLS)))
            line += Segment.adjust_line_length(bar, _BAR_CELLS + 1)
        # A line that wrapped could not be erased.
        line = Segment.adjust_line_length([*line, Segment(words)], console.width - 1, pad=False)
        with console.capture() as drawn:
            console.print(Segments(line))
        self._is_drawn = True
        self._put(f"\r{drawn.get()}\x1b[K")

    def _put(self, text: str) -> None:
        with contextlib.suppress(OSError):  # The job goes on if its terminal has gone.
            self._stream.write(text)
            self._stream.flush()


@contextlib.contextmanager
def progress(doing: str, *, prints: bool = False, shown: bool = True) -> Iterator[Progress]:
    """Shows nothing for a short job. One that `prints` on standard output must do so in `aside`."""
    stream = sys.stderr
    if stream is None or not shown:
        yield Progress(doing, stream, bar=False)
        return
    # The next program in a pipeline may print on this terminal too, and would not wait for a bar.
    has_bar = stream.isatty() and os.getenv("TERM") != "dumb" and not (prints and _is_piped(sys.stdout))
    show, ended = Progress(doing, stream, bar=has_bar), threading.Event()

    def keep_showing() -> None:
        while not ended.wait(TICK_SECONDS):
            show.tick()

    thread = threading.Thread(target=keep_showing, daemon=True)
    thread.start()
    try:
        with contextlib.redirect_stderr(show):
            yield show
    finally:
        ended.set()
        thread.join()
        with show.aside(stream):
            pass


def _is_piped(stream: IO[str] | None) -> bool:
    with contextlib.suppress(OSError):
        mode = os.fstat(stream.fileno()).st_mode if stream else 0
        return stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)
    return False


def _in_background(terminal: IO[str]) -> bool:
    """A job that was started with `&` must not draw over the shell's prompt."""
    with contextlib.suppress(OSError):
        return os.tcgetpgrp(terminal.fileno()) != os.getpgrp()
    return False
