"""`make faults`: publish through seeded random faults, and account for every document."""

import argparse
import contextlib
import itertools
import random
import statistics
import sys
import tempfile
from collections import defaultdict

from tests import servers
from tests.faults.catalogue import FAULTS, QUICK, SLOW
from tests.faults.trial import Trial

RECOVERY_SECONDS = 30
# Small enough for a crawler to fill, and for results to be trimmed all through the run.
REDIS_MB = 64


def schedule(count, seed, only):
    """Rounds of every quick fault, and each slow one once, in random order."""
    if only:
        return list(itertools.islice(itertools.cycle(only), count))
    shuffler = random.Random(seed)
    names = list(SLOW)
    while len(names) < count:
        names += shuffler.sample(list(QUICK), len(QUICK))
    return shuffler.sample(names[:count], count)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=100_000)
    parser.add_argument("--faults", type=int, default=len(SLOW) + 3 * len(QUICK))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", action="append", choices=FAULTS, metavar="FAULT", help="may be repeated")
    parser.add_argument("--break-commit", action="store_true", help="show that this check can fail")
    parser.add_argument("--home", help="keep the logs in this new folder")
    options = parser.parse_args()
    names = schedule(options.faults, options.seed, options.only)
    recoveries = defaultdict(list)
    with contextlib.ExitStack() as opened:
        home = options.home or opened.enter_context(tempfile.TemporaryDirectory(prefix="rts-faults-"))
        opensearch = opened.enter_context(servers.local_opensearch())
        trial = Trial(home, opensearch, seed=options.seed, outage_seconds=60, redis_memory_mb=REDIS_MB)
        opened.enter_context(trial)
        if options.break_commit:
            (trial.home / "break-commit").touch()
        for number, name in enumerate(names, 1):
            recoveries[name].append(trial.inject(FAULTS[name], -(-options.documents // len(names))))
            print(f"{number:>4}  {name:<46}{recoveries[name][-1]:>6.1f} s", file=sys.stderr)
        wrong = trial.settle()
        totals, ledger = trial.stack.status().totals, trial.ledger

    print(f"\n{'fault':<46}{'times':>6}{'slowest recovery':>18}")
    for name in filter(recoveries.get, FAULTS):
        print(f"{name:<46}{len(recoveries[name]):>6}{max(recoveries[name]):>16.1f} s")
    seconds = [one for each in recoveries.values() for one in each]
    print(
        f"\n{len(names)} faults; recovery median {statistics.median(seconds):.1f} s, max {max(seconds):.1f} s"
    )
    print(f"{len(ledger.valid):,} valid documents, {len(ledger.poison)} poison; {totals}")
    print(f"{len(ledger.rows) - len({row[1] for row in ledger.rows}):,} results delivered again after a kill")
    if slow := [name for name, each in recoveries.items() if max(each) > RECOVERY_SECONDS]:
        wrong[f"recovery over {RECOVERY_SECONDS} s"] = slow
    for kind, instances in wrong.items():
        print(f"FAILED  {kind}: {len(instances):,}, such as {instances[:5]}")
    if not wrong:
        print("Every document is accounted for.")
    return int(bool(wrong))


if __name__ == "__main__":
    sys.exit(main())
