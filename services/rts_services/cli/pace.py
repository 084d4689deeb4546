"""A job's count over time, and from that its rate and the time left."""

from collections import deque
from typing import NamedTuple

RATE_SECONDS = 60  # The rate is that of this last stretch, since a job may change its pace.


class _Sample(NamedTuple):
    time: float
    done: int


class Pace:
    def __init__(self, started: float) -> None:
        self.done = 0
        self.total: int | None = None
        self.rate: float | None = None  # a second
        self._samples = deque([_Sample(started, 0)])

    def sample(self, now: float) -> None:
        """Note the count as it stands. One that has gone back starts afresh."""
        samples, done = self._samples, self.done
        if done < samples[-1].done:
            samples.clear()
        if not samples or done > samples[-1].done:
            samples.append(_Sample(now, done))
        while len(samples) > 3 and samples[2].time < now - RATE_SECONDS:
            samples.popleft()
        # The oldest is left out if it can be: at first, the time since then includes loading the models.
        first, last = samples[len(samples) > 2], samples[-1]
        self.rate = (last.done - first.done) / (last.time - first.time) if last.time > first.time else None

    @property
    def seconds_left(self) -> float | None:
        done, total, rate = self.done, self.total, self.rate
        return (total - done) / rate if rate and total and done < total else None

    def figures(self, seconds: float) -> tuple[float | None, str]:
        """The share that is done, if that is known, and all that is known in words, after these seconds."""
        done, total, rate, left = self.done, self.total, self.rate, self.seconds_left
        if total and left is not None:
            return done / total, f"{100 * done // total}%, {done:,} done, about {duration(left)} left"
        if rate and not total:
            return None, f"{done:,} done, {rate:,.{0 if rate >= 10 else 1}f} a second"
        return None, f"{done:,} done, " * bool(done) + f"{duration(seconds)} so far"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(round(seconds), 1)} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours:,} h {minutes} min" if hours else f"{minutes} min"
