"""Cuts each case into the few excerpts that a result may quote."""

from collections.abc import Sequence

import msgspec
import numpy as np

from rts.arrays import Array, firsts, offsets_by, offsets_of, ranges, rows_of, sizes_of, strongest
from rts.models.terms.model import Reading
from rts.models.vectors import WordVectors
from rts.records import Review
from rts.tables import Subjects, Tokens
from rts.text.tokens import STOP

_SHORTEST, _LONGEST = 40, 200  # Characters. Only a whole case is ever shorter.
_A_CASE = 3
_MOST_CUTS = 40  # Later parts of a very long case are not quoted.
_LEAST_SUPPORT = 0.3  # What an excerpt must add to the logit of its case's label, unless it is the best
_SIGNS = {"positive": 1, "negative": -1}


class Excerpts(msgspec.Struct, frozen=True):
    """Each case's excerpts, of which there is at least one. The one that best shows its label is first."""

    offsets: Array
    texts: list[str]
    subjects: Subjects
    are_telling: Array  # bool (excerpts,): whether it says enough, and reads as its case is labelled


def excerpts_of(cases: Sequence[Review], reading: Reading, vectors: WordVectors) -> Excerpts:
    tokens = reading.tokens
    rows, starts, ends = _runs(tokens)
    # Rounded to a binary fraction, so that the sums are exact and do not depend on the other cases.
    sums = np.append(0, (np.rint(reading.contributions * 1024) / 1024).cumsum())
    support = (sums[ends] - sums[starts]) * np.array([_SIGNS.get(case.label, 0) for case in cases])[rows]
    best = strongest(rows, np.exp(support.clip(-20, 20)), _A_CASE)
    is_polar = np.array([case.label in _SIGNS for case in cases], bool)[rows[best]]
    shows_label = ~is_polar | (support[best] >= _LEAST_SUPPORT)
    kept = firsts(rows[best]) | shows_label
    best = best[kept]
    rows, starts, ends = rows[best], starts[best], ends[best]

    spans = zip(rows.tolist(), starts.tolist(), ends.tolist(), strict=True)
    texts = [_quoted(cases[row].text, tokens, start, end) for row, start, end in spans]
    held = ranges(starts, ends - starts)
    columns = (column[held] for column in msgspec.structs.astuple(tokens)[1:])
    subjects = vectors.read(Tokens(offsets_of(ends - starts), *columns))
    are_long = np.array([len(text) >= _SHORTEST for text in texts], bool)
    return Excerpts(offsets_by(rows, len(cases)), texts, subjects, shows_label[kept] & are_long)


def _runs(tokens: Tokens) -> tuple[Array, Array, Array]:
    """Cut texts into runs of whole sentences, or of words where a sentence is too long.

    Gives each run's text, first token and end token, in order. A text with no tokens gets one empty run.
    """
    # On this scale each text starts far beyond the end of the one before.
    shift = rows_of(tokens.offsets) << 32
    opens, closes = tokens.starts + shift, tokens.ends + shift
    last_stop = np.maximum.accumulate(np.arange(len(shift)) * (tokens.kinds == STOP))
    empty = (sizes_of(tokens.offsets) == 0).nonzero()[0]
    found = [(empty, tokens.offsets[empty], tokens.offsets[empty])]
    rows = sizes_of(tokens.offsets).nonzero()[0]
    starts = tokens.offsets[rows]
    for _ in range(_MOST_CUTS):
        lasts = np.maximum(closes.searchsorted(opens[starts] + _LONGEST, "right") - 1, starts)
        lasts = np.where(closes[last_stop[lasts]] - opens[starts] >= _SHORTEST, last_stop[lasts], lasts)
        is_kept = (closes[lasts] - opens[starts] >= _SHORTEST) | (starts == tokens.offsets[rows])
        found.append((rows[is_kept], starts[is_kept], lasts[is_kept] + 1))
        has_more = lasts + 1 < tokens.offsets[rows + 1]
        rows, starts = rows[has_more], lasts[has_more] + 1
    rows, starts, ends = map(np.concatenate, zip(*found, strict=True))
    order = rows.argsort(kind="stable")
    return rows[order], starts[order], ends[order]


def _quoted(text: str, tokens: Tokens, start: int, end: int) -> str:
    """The text of a run of tokens, with an ellipsis where it breaks into a sentence."""
    if len(text) <= _LONGEST or start == end:
        return " ".join(text[:_LONGEST].split())
    first = tokens.starts.item(start)
    words = " ".join(text[first : min(tokens.ends.item(end - 1), first + _LONGEST)].split())
    before = "…" if tokens.kinds.item(start - 1) != STOP else ""
    return before + words + ("…" if tokens.kinds.item(end - 1) != STOP else "")
