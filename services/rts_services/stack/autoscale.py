"""How many workers of a stage to run."""

from collections import deque

from rts.bus.status import Status

GROW_SECONDS = 1
SHRINK_SECONDS = 10
# Shrink only if the workers that remain would be at most this busy.
HEADROOM = 0.7


class Autoscaler:
    """Doubles while batches wait at its stage with a backlog behind them, and shrinks one at a time."""

    def __init__(self, stage: str, least: int, most: int) -> None:
        self._stage = stage
        self.count = self._least = least
        self._most = most
        self._pressed_since: float | None = None
        self._busy: deque[tuple[float, int]] = deque()

    def observe(self, status: Status, now: float) -> int:
        load = status.stages[self._stage]
        # More workers are no help during an outage, or until the last ones have arrived.
        if status.bottleneck != self._stage or load.trouble or status.workers[self._stage] < self.count:
            self._pressed_since = None
        elif self._pressed_since is None:
            self._pressed_since = now
        elif now - self._pressed_since >= GROW_SECONDS and self.count < self._most:
            return self._change_to(min(2 * self.count, self._most))
        self._busy.append((now, load.waiting + load.running))
        if now - self._busy[0][0] >= SHRINK_SECONDS:
            mean = sum(busy for _, busy in self._busy) / len(self._busy)
            if self.count > self._least and mean <= HEADROOM * (self.count - 1):
                return self._change_to(self.count - 1)
            self._busy.popleft()
        return self.count

    def follow(self, count: int) -> None:
        """Someone else has set the count. Carry on from there when they let go."""
        self._change_to(min(max(count, self._least), self._most))

    def _change_to(self, count: int) -> int:
        self.count, self._pressed_since = count, None
        self._busy.clear()
        return count
