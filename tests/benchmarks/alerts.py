"""False alarms and delays of the alerts' detector, on simulated brands.

    python -m tests.benchmarks.alerts [--spread 0.15] [--seed 1] [--effort 1]

A day has a Poisson number of mentions, around a mean that itself varies, with busy and quiet hours. The log
odds of a negative mention vary from day to day, normally, with the standard deviation `--spread`. The
detector starts empty, and is told none of this. After four weeks its false alarms are counted. At random
moments a copy of it is given mentions whose negative share has doubled, to time the alarm. A doubling that
starts while a false alarm's episode is open counts like any other.
"""

import argparse
import math
import random
import statistics
from typing import NamedTuple

import msgspec
import numpy as np
from scipy.special import expit, logit
from scipy.stats import binom, norm

from rts.alerts.detector import DAY_SECONDS, Detector

SHARES = (0.05, 0.1, 0.15, 0.2, 0.3)
VOLUMES = (3, 30, 300, 3000)
LEARNING_DAYS, MONTH_DAYS = 28, 30
WITHIN, LONGEST = 200, 1_000
EPISODE_DAYS = 3


class Brand(NamedTuple):
    share: float
    volume: float
    spread: float


class Measured(NamedTuple):
    """`delays` are in mentions, and infinite past LONGEST. `episodes` holds each one's number of alarms."""

    months: float
    false_alarms: int
    delays: list[float]
    episodes: list[int]


def days(brand, rng, first=0):
    """Without end: each day's number, its negative share, and the times of its mentions."""
    for number in range(first, 10**9):
        odds = brand.share / (1 - brand.share) * math.exp(rng.gauss(0, brand.spread))
        mean, part, times = brand.volume * rng.gammavariate(10, 0.1), 0, []
        while (part := part + rng.expovariate(mean)) < 1:
            times.append((number + part - math.sin(2 * math.pi * part) / 10) * DAY_SECONDS)
        yield number, odds / (1 + odds), times


def doubled(brand, rng, number, share, times):
    """The rest of a day and the days after it, as mentions with twice the chance of being negative."""
    later = days(brand, rng, number + 1)
    while True:
        yield from ((rng.random() < 2 * share, time) for time in times)
        _, share, times = next(later)


def copy_of(detector):
    """Through its stored form, as across a restart."""
    return msgspec.msgpack.decode(msgspec.msgpack.encode(detector), type=Detector)


def delay(detector, mentions):
    alarms = (count for count in range(1, LONGEST + 1) if detector.observe(*next(mentions)))
    return next(alarms, math.inf)


def alarms_in_episode(detector, mentions):
    """The first, and those in EPISODE_DAYS after it, or in WITHIN mentions if they take longer."""
    alarms, (_, start) = 1, next(mentions)
    for count, (negative, time) in enumerate(mentions):
        if count >= WITHIN and time > start + EPISODE_DAYS * DAY_SECONDS:
            return alarms
        alarms += bool(detector.observe(negative, time))


def best_possible(brand):
    """The share of doublings that the best test could catch within WITHIN mentions (Neyman and Pearson).

    It is told the usual share, the spread and where the doubling would start. A month holds many runs of that
    length, and with one false alarm among them it has the size that is used here.
    """
    size = min(WITHIN / (MONTH_DAYS * brand.volume), 1)
    spread = brand.spread / math.sqrt(max(WITHIN / brand.volume, 1))
    shares = expit(logit(brand.share) + spread * norm.ppf(np.linspace(0.0001, 0.9999, 5_000)))
    counts = np.arange(WITHIN, -2, -1)[:, None]
    usual, doubled = (binom.sf(counts, WITHIN, np.minimum(each, 1)).mean(1) for each in (shares, 2 * shares))
    return np.interp(size, usual, doubled)


def simulate(brand, rng, *, runs, months, doublings):
    """`doublings` is how many are tried in a month, on average. Every tenth is played out as an episode."""
    false_alarms, delays, episodes = 0, [], []
    chance = doublings / (MONTH_DAYS * brand.volume)
    for _ in range(runs):
        detector = Detector()
        for number, share, times in days(brand, rng):
            if number == LEARNING_DAYS + months * MONTH_DAYS:
                break
            is_counted = number >= LEARNING_DAYS
            for place, time in enumerate(times):
                if is_counted and rng.random() < chance:
                    copy, mentions = copy_of(detector), doubled(brand, rng, number, share, times[place:])
                    delays.append(delay(copy, mentions))
                    if len(delays) % 10 == 0 and delays[-1] <= LONGEST:
                        episodes.append(alarms_in_episode(copy, mentions))
                if detector.observe(rng.random() < share, time):
                    false_alarms += is_counted
    return Measured(runs * months, false_alarms, delays, episodes)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--spread", type=float, default=0.15)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--effort", type=float, default=1, help="multiplies the number of brands simulated")
    parser.add_argument("--shares", type=float, nargs="+", default=SHARES)
    parser.add_argument("--volumes", type=int, nargs="+", default=VOLUMES)
    options = parser.parse_args()
    print(
        "| usual share | mentions a day | months | false alarms a month | doublings | median delay ", end=""
    )
    print(f"| caught within {WITHIN} | best possible | within {LONGEST:,} | alarms an episode |")
    print("|" + "--:|" * 10)
    for share in options.shares:
        for volume in options.volumes:
            runs = math.ceil(options.effort * min(max(6_000 / volume, 6), 100))
            rng = random.Random(f"{options.seed} {share} {volume}")
            brand = Brand(share, volume, options.spread)
            found = simulate(brand, rng, runs=runs, months=4, doublings=options.effort * 100 / runs)
            caught = [
                sum(each <= most for each in found.delays) / len(found.delays) for most in (WITHIN, LONGEST)
            ]
            print(
                f"| {share:.0%} | {volume:,} | {found.months} | {found.false_alarms / found.months:.2f} "
                f"| {len(found.delays)} | {statistics.median(found.delays):.0f} | {caught[0]:.0%} "
                f"| {best_possible(brand):.0%} | {caught[1]:.0%} | {statistics.mean(found.episodes):.2f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
