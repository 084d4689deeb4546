"""Noticing that a brand's share of negative mentions has risen beyond chance.

This is a window-limited generalised likelihood ratio (GLR) test for a change point in Bernoulli trials. After
each mention, the last 8, 12, 18, ... mentions are compared with all that came before them. Both shares are
estimates, so a short history needs no special treatment. Days differ by more than chance, so counts are
scaled down to effective sample sizes, as for a beta-binomial distribution.

`python -m tests.benchmarks.alerts` measures the false alarms and the delay.
"""

import bisect
import functools
import math
from typing import NamedTuple

import msgspec

DAY_SECONDS = 86_400
WINDOWS = (8, 12, 18, 27, 40, 60, 90, 135, 200, 300, 450, 675, 1000)
# A window is compared only with a baseline of at least this many mentions.
LEAST_BASELINE = 20
# The baseline is the last four weeks, or reaches back for this many mentions, but for a year at most.
BASELINE_DAYS, BASELINE_MENTIONS, LONGEST_BASELINE_DAYS = 28, 3_000, 365
# The least standard deviation, between days, that is assumed of the log odds of a negative mention.
LEAST_DAILY_SPREAD = 0.15
# An episode ends when the mentions fit the usual odds better than this multiple of them.
RAISED_ODDS = 2.0
# The further evidence, in nats, that an episode has become worse. Its days differ more than usual ones do.
WORSENING = 2.0
# An episode that has lasted this many days and mentions is the new baseline.
SETTLED_DAYS, SETTLED_MENTIONS = 14, 500

# The mean of a chi-squared variable with one degree of freedom, without its top tenth.
_TRIMMED_CHI_SQUARED = 0.623


class Rise(msgspec.Struct, frozen=True):
    """`negative` of the last `mentions` were negative, where `usual_share` of those before them were."""

    mentions: int
    negative: int
    usual_share: float


class Day(msgspec.Struct, array_like=True):
    """`number` counts from 1970, in UTC."""

    number: int
    mentions: int = 0
    negative: int = 0


class _Past(NamedTuple):
    """The days before the latest. `size` and `negative` are effective counts, and the others are real."""

    correlation: float
    size: float
    negative: float
    mentions: int
    busiest: int


def log_likelihood_ratio(size: float, share: float, other_size: float, other_share: float) -> float:
    """For two samples of Bernoulli trials: that each has a share of its own, against one common share."""
    pooled = (size * share + other_size * other_share) / (size + other_size)
    return size * _divergence(share, pooled) + other_size * _divergence(other_share, pooled)


def threshold(window: int, monthly_mentions: float) -> float:
    """In nats. The constants were set by simulation, for about one false alarm in three months.

    The more windows of its length a month holds, the more evidence one needs. Those that would show a
    doubling within 200 mentions are favoured.
    """
    return (0.8 if 90 <= window <= 200 else 2.3) + 1.1 * math.log1p(monthly_mentions / window)


def _divergence(share: float, expected: float) -> float:
    """Kullback and Leibler's, in nats."""
    pairs = ((share, expected), (1 - share, 1 - expected))
    return sum(seen * math.log(seen / wanted) for seen, wanted in pairs if seen > 0)


def intraclass_correlation(days: list[Day]) -> float:
    """How alike two mentions of one day are, by the method of moments. The oddest tenth of days is left out,
    so that a past crisis does not hide the next.
    """
    mentions = sum(day.mentions for day in days)
    share = (sum(day.negative for day in days) + 1) / (mentions + 2)
    variance = share * (1 - share)
    least = LEAST_DAILY_SPREAD**2 * variance
    if len(days) < 10 or mentions == len(days):
        return least
    squares = sorted((day.negative - share * day.mentions) ** 2 / (day.mentions * variance) for day in days)
    kept = squares[: round(len(days) * 0.9)]
    dispersion = sum(kept) / len(kept) / _TRIMMED_CHI_SQUARED
    beyond_chance = dispersion - 1 - 2 / math.sqrt(len(days))  # Less about one standard error
    return min(max(beyond_chance / (mentions / len(days) - 1), least), 1)


class Baseline(msgspec.Struct, dict=True):
    """Counts by day, oldest first. `recent` has a byte for each of the last mentions, 1 if it is negative."""

    days: list[Day] = []
    recent: bytearray = bytearray()

    @property
    def mentions(self) -> int:
        return self._past.mentions + self.days[-1].mentions if self.days else 0

    @property
    def daily_mentions(self) -> float:
        return self.mentions / max(self.days[-1].number - self.days[0].number, 1)

    def count(self, negative: bool, time: float) -> None:
        """Count a mention of any date, but leave it out of the windows."""
        number = int(time // DAY_SECONDS)
        place = len(self.days) - 1
        if not self.days or self.days[place].number != number:
            place = bisect.bisect_left(self.days, number, key=lambda day: day.number)
            if place == len(self.days) or self.days[place].number != number:
                self.days.insert(place, Day(number))
            self.__dict__.pop("_past", None)
        self.days[place].mentions += 1
        self.days[place].negative += negative

    def observe(self, negative: bool, time: float, margin: float = 0) -> Rise | None:
        """Count a new mention. Returns the window that most exceeds its threshold, if by over `margin`."""
        is_new_day = not self.days or time // DAY_SECONDS > self.days[-1].number
        self.count(negative, time)
        if is_new_day:
            self._drop_old_days()
        self.recent.append(negative)
        del self.recent[: -WINDOWS[-1]]
        return self._strongest_rise(margin) if negative else None

    def _drop_old_days(self) -> None:
        mentions = 0
        for kept, day in enumerate(reversed(self.days)):
            age = self.days[-1].number - day.number
            if age > (BASELINE_DAYS if mentions >= BASELINE_MENTIONS else LONGEST_BASELINE_DAYS):
                del self.days[:-kept], self.recent[: -(mentions - 1) or None]
                break
            mentions += day.mentions

    @functools.cached_property
    def _past(self) -> _Past:
        days = self.days[:-1]
        correlation = intraclass_correlation(days or self.days)
        weighted = [(day, 1 / (1 + correlation * (day.mentions - 1))) for day in days]
        return _Past(
            correlation,
            size=sum(day.mentions * weight for day, weight in weighted),
            negative=sum(day.negative * weight for day, weight in weighted),
            mentions=sum(day.mentions for day in days),
            busiest=max((day.mentions for day in days), default=0),
        )

    def _strongest_rise(self, margin: float) -> Rise | None:
        past, today = self._past, self.days[-1]
        busiest = max(past.busiest, today.mentions)

        def weight(in_one_day: int) -> float:
            return 1 / (1 + past.correlation * (in_one_day - 1))

        all_size = past.size + today.mentions * weight(today.mentions)
        all_negative = past.negative + today.negative * weight(today.mentions)
        # A window is taken out of the baseline at the least weight that its mentions can have there.
        least_weight = weight(busiest)
        longest, monthly = min(len(self.recent), self.mentions - LEAST_BASELINE), 30 * self.daily_mentions
        strongest, rise = margin, None
        for window in WINDOWS[: bisect.bisect(WINDOWS, longest)]:
            negative = self.recent.count(1, -window)
            usual_size = all_size - window * least_weight
            usual_share = max(all_negative - negative * least_weight, 0) / usual_size
            if negative / window > usual_share:
                size = window * weight(min(window, busiest))
                evidence = log_likelihood_ratio(size, negative / window, usual_size, usual_share)
                if (excess := evidence - threshold(window, monthly)) > strongest:
                    strongest, rise = excess, Rise(window, negative, usual_share)
        return rise


class Episode(msgspec.Struct):
    """The time since an alarm. Its mentions are kept apart, so that they do not raise the usual share."""

    began: float
    usual_share: float
    mentions: Baseline = msgspec.field(default_factory=Baseline)
    calm: float = 0

    def is_over(self, negative: bool, daily_mentions: float) -> bool:
        """Page's CUSUM, of the log likelihood ratio of the usual odds to raised odds."""
        # At a usual share near zero, no run of good mentions would be evidence of anything.
        share = max(self.usual_share, 0.05)
        step = math.log1p(share * (RAISED_ODDS - 1)) - negative * math.log(RAISED_ODDS)
        self.calm = max(self.calm + step, 0)
        return self.calm > 2 + math.log1p(daily_mentions / 10)


class Detector(msgspec.Struct):
    """One brand's test. It gives one alarm for an episode, and another only if that worsens after a day."""

    usual: Baseline = msgspec.field(default_factory=Baseline)
    episode: Episode | None = None

    def observe(self, negative: bool, time: float) -> Rise | None:
        """Take the next mention, which came at `time` (Unix time)."""
        episode = self.episode
        if episode is None:
            rise = self.usual.observe(negative, time)
            if rise:
                self.usual.recent.clear()
                self.episode = Episode(time, rise.usual_share)
            return rise
        rise = episode.mentions.observe(negative, time, WORSENING)
        days = (time - episode.began) / DAY_SECONDS
        if rise and days >= 1:
            self.episode = Episode(time, episode.usual_share)
            return rise
        if episode.is_over(negative, self.usual.daily_mentions):
            self.episode = None
        elif days >= SETTLED_DAYS and episode.mentions.mentions >= SETTLED_MENTIONS:
            self.usual, self.episode = episode.mentions, None
        return None
