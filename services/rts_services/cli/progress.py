"""How far a long job is, on standard error."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

LOG_SECONDS = 10


@contextlib.contextmanager
def progress(doing: str) -> Iterator[Callable[[int, int | None], None]]:
    """Gives a function of the numbers done and due. It draws a bar, or off a terminal prints lines."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    bar = Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=Console(stderr=True, quiet=not sys.stderr.isatty()),
        transient=True,
        redirect_stdout=False,
        disable=not sys.stderr.isatty(),
    )
    task = bar.add_task(doing, total=None)
    started = said = time.monotonic()

    def show(done: int, total: int | None) -> None:
        nonlocal said
        bar.update(task, completed=done, total=total)
        if bar.disable and done and (now := time.monotonic()) > said + LOG_SECONDS:
            left = (
                f" of {total:,}, about {(now - started) * (total - done) / done:,.0f} s left" if total else ""
            )
            print(f"{doing}: {done:,}{left}", file=sys.stderr)
            said = now

    with bar:
        yield show
