"""What went in, what came out, and every way in which the two can fail to match."""

from collections import Counter, defaultdict

import msgspec

from rts import Classifier
from rts.bus import dead
from tests.faults.reader import digest


class Ledger:
    def __init__(self, log):
        self.valid = {}  # id -> document
        self.poison = []  # a mark that the dead letter's bytes must hold
        self.versions = {}  # id -> Version with the embedded engine
        self.killed_readers = set()
        self.rows, self.seen = [], set()
        log.touch()
        self._log, self._read = log, 0

    def catch_up(self):
        with self._log.open("rb") as log:
            log.seek(self._read)
            lines = log.read().rpartition(b"\n")
        self._read += len(lines[0]) + len(lines[1])
        rows = msgspec.json.Decoder().decode_lines(lines[0])
        self.rows += rows
        self.seen.update(row[2] for row in rows)
        return self.seen

    def discrepancies(self, stack):
        """Each kind of error, with its instances. Empty if the contract held."""
        self.catch_up()
        readers, results = defaultdict(list), {}
        for reader, position, *result in self.rows:
            readers[position].append(reader)
            results[position] = result
        counts = Counter(id for id, _, _ in results.values())
        letters = list(dead.letters(stack.bus))
        status = stack.status()
        totals = status.totals
        found = {
            "lost": [id for id in self.valid if not counts[id]],
            "scored twice": [id for id, count in counts.items() if count > 1],
            "never published": [id for id in counts if id not in self.valid],
            "missed by the subscriber": [n for n in range(1, totals.scored + 1) if n not in results],
            "delivered again though acknowledged": [
                position
                for position, pids in readers.items()
                if len(set(pids)) < len(pids) or not self.killed_readers.issuperset(pids[:-1])
            ],
            "poison without exactly one dead letter": [
                mark for mark in self.poison if sum(mark in letter.body for letter in letters) != 1
            ],
            "valid dead letter": [
                letter.cause for letter in letters if not any(mark in letter.body for mark in self.poison)
            ],
            "different verdict": self._different(results.values()),
            "totals that do not add up": [totals] * (totals.accepted != totals.scored + totals.buried),
            "bytes left in an empty intake": [status.memory.intake] * bool(status.memory.intake),
        }
        return {kind: instances for kind, instances in found.items() if instances}

    def _different(self, results):
        """Every field of every result must be what the embedded engine gives under the same version."""
        by_version = defaultdict(dict)
        for id, version, got in results:
            if id in self.valid:
                by_version[version][id] = got
        different = []
        for version, got in by_version.items():
            expected = Classifier(version=self.versions[version]).score_many(self.valid[id] for id in got)
            different += [result.id for result in expected if digest(result) != got[result.id]]
        return different
