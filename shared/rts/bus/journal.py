"""The journal of unfinished uploads: for each chunk that went in, the digests of its documents."""

from rts.bus.connection import Bus, as_dict
from rts.bus.intake import JOURNAL_DIGEST_BYTES


class Journal:
    """The journal as an upload finds it. It may hold millions of digests, so they are in an array."""

    def __init__(self, bus: Bus) -> None:
        self._bus, self._after = bus, "-"
        self._chunks: dict[bytes, bytes] = {}
        self._met: set[bytes] = set()
        while page := bus.run("intake.read_journal", self._after):
            self._chunks |= {id: as_dict(flat)["digests"] for id, flat in page}
            self._after = f"({page[-1][0].decode()}"
        if self._chunks:
            import numpy as np  # The journal is usually empty, and a publisher then has no need of it.

            self._sorted = np.frombuffer(bytearray().join(self._chunks.values()), f"<u{JOURNAL_DIGEST_BYTES}")
            self._sorted.sort()

    def meet(self, digest: bytes) -> bool:
        """Whether an unfinished upload sent the document with this digest."""
        if not self._chunks:
            return False
        digest = digest[:JOURNAL_DIGEST_BYTES]
        number = self._sorted.dtype.type(int.from_bytes(digest, "little"))
        at = self._sorted.searchsorted(number)
        if known := bool(at < len(self._sorted) and self._sorted[at] == number):
            self._met.add(digest)
        return known

    def close(self, run: str) -> None:
        """Delete the chunks of this run, and those of others whose every document it has met."""
        covered = [id for id, digests in self._chunks.items() if self._has_met_all(digests)]
        self._bus.run("intake.close_journal", run, self._after, rows=[covered])

    def _has_met_all(self, digests: bytes) -> bool:
        starts = range(0, len(digests), JOURNAL_DIGEST_BYTES)
        return all(digests[at : at + JOURNAL_DIGEST_BYTES] in self._met for at in starts)
