"""The tables that stages and models hand to each other.

Each holds flat arrays for a whole batch. Where a table has `offsets` (int64, one more than there are texts),
text i owns the entries `offsets[i]:offsets[i + 1]` of every other array.
"""

import msgspec
import numpy as np

from rts.arrays import Array, offsets_by, offsets_of, rows_of, sizes_of


class Tokens(msgspec.Struct, frozen=True):
    """The tokens of a batch. Each text that has any ends in a STOP, and no STOP follows another."""

    offsets: Array
    keys: Array  # uint32
    kinds: Array  # uint8: one of the kinds in text/tokens.py
    starts: Array  # int32: the token's first character in its own text
    ends: Array  # int32: the character after its last
    breaks: Array  # bool: whether a STOP also ends a paragraph


class Terms(msgspec.Struct, frozen=True):
    """Each text's strongest phrases, strongest first."""

    offsets: Array
    keys: Array  # uint32: what the phrase is searched for by
    starts: Array  # int32: its span in the text
    ends: Array
    weights: Array  # float: negative for a complaint


class Sentences(msgspec.Struct, frozen=True):
    """Each text's sentences, in order, as the term model sees them."""

    offsets: Array
    starts: Array  # int32: its span in the text. The last may end one past the text.
    ends: Array
    sizes: Array  # int32: in tokens
    breaks: Array  # bool: whether it ends a paragraph
    weights: Array  # float32: what it adds to the text's logit
    evidence: Array  # float32: above zero where it reads as opinion

    def text_lengths(self) -> Array:
        """int64 (texts,), in tokens."""
        return sizes_of(offsets_of(self.sizes)[self.offsets])


class Logits(msgspec.Struct, frozen=True):
    """What a model makes of some texts. Each array is float64 (texts,)."""

    polarity: Array  # Log odds of positive against negative
    opinion: Array  # Log odds that the writer gives an opinion at all
    mixed: Array  # Above zero where the text speaks for both sides


class Bags(msgspec.Struct, frozen=True):
    """The distinct terms of each query or case."""

    offsets: Array
    keys: Array  # uint32
    weights: Array  # uint8, from 1

    def where(self, kept: Array) -> "Bags":
        """The same rows with only some of their terms."""
        offsets = offsets_by(rows_of(self.offsets)[kept], len(self.offsets) - 1)
        return Bags(offsets, self.keys[kept], self.weights[kept])


class Subjects(msgspec.Struct, frozen=True):
    """What each text is about."""

    words: Bags  # Those that say most of it, weightiest first
    vectors: Array  # int8 (texts, dimensions): like texts have like vectors


class Queries(msgspec.Struct, frozen=True):
    """A bag a document, each asking for `limit` cases that hold all of its terms, or any one."""

    bags: Bags
    limit: int
    match_all: bool = False

    def minimum_match(self) -> Array:
        sizes = sizes_of(self.bags.offsets)
        return sizes if self.match_all else np.minimum(sizes, 1)


class Hits(msgspec.Struct, frozen=True):
    """Each query's cases, best first."""

    offsets: Array
    cases: Array  # int32: the case's number in its segment
    scores: Array  # int32
