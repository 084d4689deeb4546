"""Faults from inside the workers. Python imports this at start-up when its folder is on PYTHONPATH.

A document whose `meta` is {"poison": "raise" | "kill" | "hang" | "slow", "at": FUNCTION} does that to that
stage. Two files in RTS_HOME govern the commit.
With `die-in-commit`, the next scorer dies after its first write.
With `break-commit`, the commit is wrong on purpose: that scorer deletes its entries before it appends.
"""

import os
import signal
import sys
import time
from pathlib import Path


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def poisonable(name, function):
    def stage(batch, *arguments):
        for document in batch.documents:
            if document.meta.get("at") == name and not (HOME / "cured").exists():
                poisons = {"kill": die, "hang": hang, "slow": slow, "raise": lambda d=document: int(d.text)}
                poisons[document.meta["poison"]]()
        return function(batch, *arguments)

    return stage


def hang():
    signal.signal(signal.SIGUSR1, signal.SIG_IGN)  # Deaf to the soft time limit, as a loop in C would be.
    time.sleep(3600)


def slow():
    """As on a busy machine: a little CPU, spread over much more time."""
    until = time.process_time() + 0.01
    while time.process_time() < until:
        pass
    time.sleep(0.35)


def breakable(leases):
    sound = leases.commit

    def commit(bus, lease, entries, results):
        # The request is taken before anything is written, so it goes to one scorer and to a whole commit.
        try:
            (HOME / "die-in-commit").unlink()
        except FileNotFoundError:
            return sound(bus, lease, entries, results)
        try:
            if (HOME / "break-commit").exists():
                with bus.redis() as client:
                    client.xdel("rts:intake", *entries)
            else:
                sound(bus, lease, entries, results)
        finally:
            die()

    return commit


if "worker" in sys.orig_argv and sys.orig_argv[-1] != "dispatcher":
    from rts import stages
    from rts.bus import leases

    HOME = Path(os.environ["RTS_HOME"])
    for function in stages.__all__:
        setattr(stages, function, poisonable(function, getattr(stages, function)))
    leases.commit = breakable(leases)
