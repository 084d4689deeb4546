"""Whether a share has moved by more than chance explains."""

import math

from rts.reports.records import Direction

# How often a section whose documents have not changed in kind still shows a change: once for its negative
# share, and once for all of its themes together.
FALSE_CHANGES = 0.025


def moved(count: int, total: int, previous: int, previous_total: int, tests: int = 1) -> Direction | None:
    """A two-sided test of two proportions, with Yates's correction, and Bonferroni's for several `tests`."""
    if not total or not previous_total:
        return None
    pooled, spread = (count + previous) / (total + previous_total), 1 / total + 1 / previous_total
    difference = count / total - previous / previous_total
    excess = abs(difference) - spread / 2
    if (
        excess <= 0
        or math.erfc(excess / math.sqrt(2 * pooled * (1 - pooled) * spread)) * tests > FALSE_CHANGES
    ):
        return None
    return "up" if difference > 0 else "down"
