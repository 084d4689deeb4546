"""Everything that the models learn from, and the part of it that is kept back to calibrate them."""

import random
import zlib
from collections.abc import Sequence
from pathlib import Path

from rts.casebase import corpora
from rts.casebase.corpora.clean import clean_text
from rts.casebase.corpora.parse import rows
from rts.records import Review
from rts.settings import Settings
from rts.training import written
from rts.training.examples import Example, example_of
from rts.training.targets import read_targets

SOURCES = Path(__file__).with_name("sources.json")
FOREIGN_SOURCES = Path(__file__).with_name("foreign_sources.json")
# The CRC-32 of each text that a test set of docs/accuracy.md also holds. Most are as short as "Love it".
_EXCLUDED = Path(__file__).with_name("excluded.txt")

# A model can tell its sources apart by their style, and so looks better on them than on anything new. These
# sources are kept back whole, and one text in this many from each of the others.
HELD_OUT_SOURCES = frozenset(
    {"reviews/music", "reviews/sports", "reviews/video_games", "review_sentences", "tweeteval", "tsa_md"}
)
_HELD_OUT_ONE_IN = 20
PROSE_SOURCES = ("written/prose", "written/articles", "written/technical")  # Paragraphs with no opinion


def load(reviews: list[Review], settings: Settings, seed: int) -> list[Example]:
    """The public `reviews`, the corpora that only training needs, and the model-written texts."""
    examples = [example_of(review) for review in reviews + corpora.load(settings, SOURCES)]
    sources, folder = corpora.fetch(settings, SOURCES)
    for source in sources:
        if source.kind == "targets":
            examples += read_targets(source, folder)
    return _without_excluded(examples + written.texts(random.Random(seed)))


def load_foreign(settings: Settings, seed: int) -> list[Example]:
    """The public and the model-written texts in other languages than English."""
    sources, folder = corpora.fetch(settings, FOREIGN_SOURCES)
    examples = [
        Example(text=clean_text(row.fields, source), source=source.name, label=row.label)
        for source in sources
        for row in rows(source, folder)
    ]
    return _without_excluded(examples + written.foreign_texts(random.Random(seed)))


def _without_excluded(examples: list[Example]) -> list[Example]:
    excluded = set(_EXCLUDED.read_text(encoding="utf-8").split())
    return [example for example in examples if f"{_checksum(example):08x}" not in excluded]


def split(examples: Sequence[Example]) -> tuple[list[Example], list[Example]]:
    """Those to learn from, and those held out. A text that two sources hold falls on one side."""
    held_out = {example.text for example in examples if example.source in HELD_OUT_SOURCES}
    sides: tuple[list[Example], list[Example]] = ([], [])
    for example in examples:
        drawn = _checksum(example) % _HELD_OUT_ONE_IN == 0
        sides[drawn or example.text in held_out].append(example)
    return sides


def _checksum(example: Example) -> int:
    return zlib.crc32(example.text.encode())
