"""Sentiment toward a name or a thing. The encoder judges it, in every profile.

It reads windows of text around the mentions. One reading serves all the targets in a window.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
from msgspec.structs import replace

from rts.arrays import Array, sigmoid
from rts.batch import Batch
from rts.casebase.version import Version
from rts.models import heads
from rts.models.encoder import Pieces, overlapping
from rts.names import folded_name, name_of
from rts.profiles.labels import labels_of, scores_of
from rts.profiles.reading import Reader, readers_for
from rts.records import Label, Span, Target
from rts.tables import Logits

MOST_MENTIONS = 8  # Read for one target, spread evenly over all of its mentions
WINDOW_CHARACTERS = 800
# A document with many targets gets fewer mentions of each, and then narrower windows, to stay within this.
DOCUMENT_CHARACTERS, _NARROWEST = 32_000, 100
_BEFORE = (
    0.3  # The share of a window that comes before its first mention, and the least that follows its last
)
_OUTSPOKEN = 1.5  # The logit that praise in one window and complaint in another both need for `mixed`


def judge_targets(batch: Batch, version: Version) -> dict[int, list[Target]]:
    """The verdicts for each document that has targets."""
    found = {
        row: list(dict.fromkeys(tuple(spans) for spans in mentions if spans))
        for row, mentions in batch.mentions.items()
        if not batch.reasons[row] and any(mentions)
    }
    verdicts: dict[tuple[int, tuple[Span, ...]], tuple[Label, float]] = {}
    texts = batch.judged_texts
    for reader, rows in readers_for({row: batch.languages[row] for row in found}, version):
        logits = read_targets(reader, [texts[row] for row in rows], [found[row] for row in rows])
        keys = [(row, spans) for row in rows for spans in found[row]]
        verdicts.update(
            zip(keys, zip(labels_of(logits), scores_of(logits.polarity), strict=True), strict=True)
        )

    def targets(row: int) -> Iterator[Target]:
        document = batch.documents[row]
        about, asked = (
            set(map(folded_name, document.about)),
            len(document.targets) - batch.watched.get(row, 0),
        )
        for place, (target, spans) in enumerate(zip(document.targets, batch.mentions[row], strict=True)):
            unjudged: Any = ("unsupported" if batch.reasons[row] else "absent", None)
            label, score = verdicts.get((row, tuple(spans)), unjudged)
            yield Target(name_of(target), label, score, spans, folded_name(target) in about, place >= asked)

    return {row: list(targets(row)) for row in batch.mentions}


def with_verdict(targets: list[Target], label: Label, score: float | None) -> list[Target]:
    """What a document is about takes its verdict, unless the text names it with an opinion of its own."""
    return [
        replace(target, label=label, score=score)
        if target.about and target.label in ("absent", "neutral")
        else target
        for target in targets
    ]


def read_targets(reader: Reader, texts: Sequence[str], targets: Sequence[Sequence[Sequence[Span]]]) -> Logits:
    """The logits for each target of each text in turn. A target is given by its mentions."""
    chosen = [windows_for(len(text), its, reader.scale) for text, its in zip(texts, targets, strict=True)]
    read = iter(
        reader.encoder.read([text[a:b] for text, its in zip(texts, chosen, strict=True) for a, b in its])
    )
    logits = []
    for windows, its_targets in zip(chosen, targets, strict=True):
        pieces, starts = list(islice(read, len(windows))), [start for start, _ in windows]
        logits += [pooled(_by_window(spans, starts, pieces)) for spans in its_targets]
    return reader.calibrated(Logits(*np.transpose(logits)))


def windows_for(length: int, targets: Sequence[Sequence[Span]], scale: float = 1) -> list[Span]:
    """Spans of the text, in order, that hold some mentions of every target with the words around them."""
    if length <= scale * WINDOW_CHARACTERS:
        return [(0, length)]
    allowance = DOCUMENT_CHARACTERS // len(targets)
    width = min(max(allowance, _NARROWEST), WINDOW_CHARACTERS)
    most, width = min(max(allowance // width, 1), MOST_MENTIONS), int(scale * width)
    margin = int(_BEFORE * width)
    sampled = {spans[len(spans) * step // most] for spans in targets for step in range(most)}
    windows: list[Span] = []
    for start, end in sorted(sampled):
        if not windows or min(end + margin, length) > windows[-1][1]:
            first = max(min(start - margin, length - width), 0)
            windows.append((first, min(first + width, length)))
    return windows


def _by_window(spans: Sequence[Span], starts: list[int], pieces: list[Pieces]) -> Array:
    """(windows, 2): a target's polarity and opinion in each window that holds any of its mentions."""
    local: dict[int, list[Span]] = {}
    for start, end in spans:
        window = max(bisect_right(starts, start) - 1, 0)
        local.setdefault(window, []).append((start - starts[window], end - starts[window]))
    found = [pieces[window].logits[overlapping(pieces[window].spans, its)] for window, its in local.items()]
    columns = [heads.TARGET_POLARITY, heads.TARGET_OPINION]
    return np.array([logits.mean(0)[columns] for logits in found if len(logits)], np.float64).reshape(-1, 2)


def pooled(windows: Array) -> tuple[float, float, float]:
    """One opinion anywhere is an opinion, and each window's polarity counts as far as it holds one."""
    if not len(windows):  # The name stands only where nothing is read, as in a link.
        return 0.0, -np.inf, -1.0
    polarity, opinion = windows.T
    weights = sigmoid(opinion) + 1e-9
    mean, spoken = np.average(polarity, weights=weights), polarity * (opinion > 0)
    weaker_side = min(spoken.max(), -spoken.min())
    return mean, opinion.max(), min(weaker_side - _OUTSPOKEN, _OUTSPOKEN - abs(mean))
