"""Bounds the memory that an enormous text takes: the term model needs about 270 bytes for each token."""

import numpy as np
from msgspec.structs import astuple, replace

from rts.arrays import Array, offsets_of, sizes_of
from rts.models.terms.model import TermModel
from rts.tables import Tokens
from rts.text.tokens import STOP

SECTION_TOKENS, MOST_SECTIONS = 100_000, 15  # Together, about 7 MB of English


def bounded(model: TermModel, tokens: Tokens) -> Tokens:
    """A text with too many sections keeps those that hold most opinion. All are read to find them."""
    too_long = (sizes_of(tokens.offsets) > SECTION_TOKENS * MOST_SECTIONS).nonzero()[0]
    if not len(too_long):
        return tokens
    tokens, kept = replace(tokens, kinds=tokens.kinds.copy()), np.ones(len(tokens.keys), bool)
    for row in too_long:
        first, last = tokens.offsets[row : row + 2]
        sections = [slice(at, min(at + SECTION_TOKENS, last)) for at in range(first, last, SECTION_TOKENS)]
        opinions = []
        for section in sections:
            tokens.kinds[section.stop - 1] = STOP
            alone = _subset(tokens, section, np.array([0, section.stop - section.start]))
            opinions.append(model.read(alone).logits.opinion[0])
        for dropped in np.argsort(opinions, kind="stable")[:-MOST_SECTIONS]:
            kept[sections[dropped]] = False
    return _subset(tokens, kept, offsets_of(kept)[tokens.offsets])


def _subset(tokens: Tokens, which: Array | slice, offsets: Array) -> Tokens:
    return Tokens(offsets, *(column[which] for column in astuple(tokens)[1:]))
