"""The trained model. It holds aggregate statistics only: no review can be read back from it."""

import msgspec

from rts.model.terms import TermModel
from rts.model.words import WordCounts
from rts.records import Profile


class Model(msgspec.Struct, frozen=True):
    terms: TermModel
    words: dict[Profile, WordCounts]
