"""The subscriber of a fault run, as a process that can be killed: `python -m tests.faults.reader LOG`.

It logs each result before it acknowledges it. While the file LOG.die exists, it dies between the two.
"""

import hashlib
import os
import signal
import sys
from pathlib import Path

import msgspec

from rts import Subscriber


def digest(result):
    return hashlib.sha256(msgspec.json.encode(result)).hexdigest()[:16]


def main(path):
    die, pid = Path(f"{path}.die"), os.getpid()
    with Subscriber(name="ledger") as subscriber, Path(path).open("ab", buffering=0) as log:
        while True:
            deliveries = subscriber.read()
            rows = [[pid, d.position, d.result.id, d.result.model, digest(d.result)] for d in deliveries]
            log.write(msgspec.json.Encoder().encode_lines(rows))
            if die.exists():
                die.unlink()
                os.kill(pid, signal.SIGKILL)
            subscriber.ack(deliveries)


if __name__ == "__main__":
    main(sys.argv[1])
