"""The first stage: reduces pages to their main text, finds the watched names, and splits text into terms."""

import functools

from rts import stages
from rts.batch import Batch
from rts.bus.connection import Bus
from rts.bus.watched import StoredList
from rts.casebase.version import Version
from rts.settings import Settings
from rts_services.pipeline import worker


def main(settings: Settings) -> None:
    # It connects on first use, which is in the pool's child.
    watch_list = functools.cache(lambda: StoredList(Bus(settings, timeout=10)))

    def tokenize(batch: Batch, version: Version) -> Batch:
        return stages.tokenize(batch, version, watch_list().read().names)

    worker.run("tokenizer", tokenize, settings)
