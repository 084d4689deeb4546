"""Aspects: the things that a text praises or faults. The encoder finds them, in every profile.

One head marks their word pieces, and the target heads judge them in the same reading.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from rts.arrays import Array
from rts.batch import Batch
from rts.casebase.version import Version
from rts.models import heads
from rts.models.encoder import Pieces, overlapping
from rts.models.masking import PLACEHOLDERS
from rts.profiles.labels import labels_of, scores_of
from rts.profiles.reading import Reader, readers_for
from rts.profiles.windows import spread_windows
from rts.records import Aspect, Label, Span, Target
from rts.tables import Logits
from rts.text.sentences import sentence_around

MOST_WINDOWS = 8  # Read of one text
# The aspect logit above which a word is marked. It had the best mean F1 on the held-out part of the corpora.
MARKED = -1.0
_LONGEST_TERM = 60  # Characters
_NAME_REACH = 600  # Characters. A name does not account for an aspect that is further away.

_WORD = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]|[^\W_\u3040-\u30ff\u4e00-\u9fff]+(?:[-'’][^\W_]+)*")
# A term keeps this word, by which reports tell the thing reviewed ("this hotel") from its parts.
_DEMONSTRATIVE = re.compile(r"\b(?:this|these) \Z", re.IGNORECASE)
# The multilingual encoder often marks an article too, which would split a theme in two.
_ARTICLES = {
    "de": "d(?:er|ie|as|en|em|es) ",
    "es": "(?:el|la|los|las) ",
    "fr": "(?:le|la|les) |l['’]",
    "it": "(?:il|lo|la|i|gli|le) |l['’]",
    "nl": "(?:de|het) ",
    "pt": "[oa]s? ",
}
_CLAUSE_BREAK = re.compile(r";|\b(?:but|while|whereas|although|though|however|unlike)\b", re.IGNORECASE)


class Reviewed(NamedTuple):
    """A text in which to find aspects."""

    text: str
    judged: str  # As the encoder reads it, with names hidden
    targets: Sequence[Target]
    language: str | None = None


def find_aspects(
    batch: Batch, version: Version, targets: Mapping[int, Sequence[Target]]
) -> dict[int, list[Aspect]]:
    """The aspects of each document that asks for them."""
    asking = [row for row, document in enumerate(batch.documents) if document.aspects]
    rows = [row for row in asking if not batch.reasons[row]]
    texts, judged = batch.texts, batch.judged_texts
    documents = [
        Reviewed(texts[row], judged[row], targets.get(row, ()), batch.languages[row]) for row in rows
    ]
    found = read_aspects(documents, version)
    return {row: [] for row in asking} | dict(zip(rows, found, strict=True))


def read_aspects(documents: Sequence[Reviewed], version: Version) -> list[list[Aspect]]:
    """Each text's aspects, in the order in which it has them."""
    found: dict[int, list[Aspect]] = {}
    for reader, rows in readers_for({row: each.language for row, each in enumerate(documents)}, version):
        found |= dict(zip(rows, _read([documents[row] for row in rows], reader), strict=True))
    return [found[row] for row in range(len(documents))]


def _read(documents: Sequence[Reviewed], reader: Reader) -> list[list[Aspect]]:
    chosen = [windows_of(document, reader.scale) for document in documents]
    passages = [document.judged[a:b] for document, its in zip(documents, chosen, strict=True) for a, b in its]
    read = iter(reader.encoder.read(passages))
    found = []
    for document, windows in zip(documents, chosen, strict=True):
        aspects = []
        for (start, end), pieces in zip(windows, islice(read, len(windows)), strict=True):
            for (first, last), label, score in _judged(document.judged[start:end], pieces, reader):
                span = _with_demonstrative(document.text, (start + first, start + last))
                span = _without_article(document.text, span, document.language)
                said_of = target_of(document.text, span, label, document.targets)
                aspects.append(Aspect(document.text[slice(*span)], span, label, score, said_of))
        found.append(aspects)
    return found


def windows_of(document: Reviewed, scale: float = 1) -> list[Span]:
    """Of a long text, those that mention most targets come first."""
    mentions = (start for target in document.targets for start, _ in target.spans)
    return spread_windows(document.text, scale, MOST_WINDOWS, mentions)


def marked_phrases(passage: str, pieces: Pieces) -> list[Span]:
    """Runs of whole words that the aspect head marks, with at most a space between them."""
    marks = pieces.logits[:, heads.ASPECT]
    phrases: list[Span] = []
    if marks.max() <= MARKED or not (words := [word.span() for word in _WORD.finditer(passage)]):
        return phrases
    starts, ends = np.transpose(words)
    inside: Array = (pieces.spans[:, :1] < ends) & (pieces.spans[:, 1:] > starts)  # bool (pieces, words)
    for number in ((marks - MARKED) @ inside > 0).nonzero()[0]:
        start, end = words[number]
        if passage[start] in PLACEHOLDERS and end == start + 1:  # A hidden name is a target, not an aspect.
            continue
        if phrases and passage[phrases[-1][1] : start] in ("", " "):
            start = phrases.pop()[0]
        phrases.append((start, end))
    return [(start, end) for start, end in phrases if end - start <= _LONGEST_TERM]


def _judged(passage: str, pieces: Pieces, reader: Reader) -> Iterator[tuple[Span, Label, float]]:
    """The marked phrases on which the passage gives an opinion."""
    if not (spans := marked_phrases(passage, pieces)):
        return
    means = np.array([pieces.logits[overlapping(pieces.spans, [span])].mean(0) for span in spans], np.float64)
    never_mixed = np.full(len(spans), -1.0)
    logits = Logits(means[:, heads.TARGET_POLARITY], means[:, heads.TARGET_OPINION], never_mixed)
    logits = reader.calibrated(logits)
    verdicts = zip(spans, labels_of(logits), scores_of(logits.polarity), strict=True)
    yield from (verdict for verdict in verdicts if verdict[1] != "neutral")


def _with_demonstrative(text: str, span: Span) -> Span:
    before = _DEMONSTRATIVE.search(text, max(span[0] - len("these "), 0), span[0])
    return (before.start(), span[1]) if before else span


def _without_article(text: str, span: Span, language: str | None) -> Span:
    pattern = _ARTICLES.get(language or "en")
    article = re.match(f"(?:{pattern})(?=.)", text[slice(*span)], re.IGNORECASE) if pattern else None
    return (span[0] + article.end(), span[1]) if article else span


def target_of(text: str, span: Span, label: Label, targets: Sequence[Target]) -> str | None:
    """The target that an aspect is said of.

    That is the nearest one in its own clause on which the text has an opinion. Failing that it is the one
    that the document is declared to be about, or else the one named last, if the verdict on that one agrees:
    in "Acme was superb. The hotel was filthy", the hotel is not Acme's.
    """
    declared = [target.name for target in targets if target.about]
    near = [
        (max(start - span[1], span[0] - end), start, end, target)
        for target in targets
        for start, end in target.spans
        if span[0] - _NAME_REACH < end and start < span[1] + _NAME_REACH
    ]
    if near:
        near.sort(key=lambda mention: mention[0])
        first, last = sentence_around(text, span)
        for _, start, end, target in near:
            between = min(end, span[1]), max(start, span[0])
            same_clause = first <= start and end <= last and not _CLAUSE_BREAK.search(text, *between)
            if same_clause and target.label != "neutral":
                return target.name
        *_, target = next((mention for mention in near if mention[1] < span[0]), near[0])
        if target.label in (label, "mixed") and len(declared) != 1:
            return target.name
    return declared[0] if len(declared) == 1 else None
