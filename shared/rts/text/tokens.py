"""Splits texts into tokens. A token's key is a 32-bit hash of its folded spelling."""

import itertools
import re
from collections.abc import Iterable, Sequence

import msgspec
import numpy as np

from rts.arrays import Array, concatenate, firsts, offsets_of
from rts.text.characters import GLAD, SKIP, SPACE, STOPS, UPSET, fold

FORMAT = 1  # Part of every version: raise it when a text's keys change.

WORD, STOP, PAUSE, FACE, SIGN = 1, 2, 3, 4, 5
_APOSTROPHE = ord("'")
_KINDS = np.full(256, WORD, np.uint8)
_KINDS[[SPACE, SKIP]] = 0
_KINDS[list(STOPS)] = STOP
_KINDS[ord(",")] = PAUSE
_KINDS[[GLAD, UPSET]] = FACE
_KINDS[list(b'$"')] = SIGN

# An apostrophe is dropped, so "dont" is "don't", except before these: "I'll" is not "ill".
_KEEPS_APOSTROPHE = np.zeros(256, bool)
_KEEPS_APOSTROPHE[list(b"lrd")] = True
_MASKS = np.array([(1 << 8 * size) - 1 for size in range(9)], np.uint64)
_ODD = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F], np.uint64)
_RUN = re.compile(rb"([a-z])\1{2,}")


class Tokens(msgspec.Struct, frozen=True):
    """The tokens of a batch. Each text that has any ends in a STOP, and no STOP follows another."""

    offsets: Array
    keys: Array
    kinds: Array
    starts: Array
    ends: Array
    breaks: Array  # Whether a STOP also ends a paragraph


def _hash(codes: Array, starts: Array, sizes: Array) -> Array:
    """Hash the first 16 bytes of each token, read as two machine words."""
    padded = np.concatenate([codes, np.zeros(16, np.uint8)])
    words: Array = np.ndarray(len(codes) + 9, "<u8", padded, strides=(1,))
    mixed = (words[starts] & _MASKS.take(sizes, mode="clip")) * _ODD[0]
    mixed ^= mixed >> 29
    mixed += words[starts + 8] & _MASKS.take(sizes - 8, mode="clip")
    mixed *= _ODD[1]
    keys: Array = (mixed >> 32).astype(np.uint32)
    return keys


def keys_of(spellings: Iterable[bytes]) -> Array:
    """The keys of words that are already folded."""
    spellings = list(spellings)
    sizes = np.array([len(spelling) for spelling in spellings], np.int64)
    return _hash(np.frombuffer(b"".join(spellings), np.uint8), offsets_of(sizes)[:-1], sizes)


def vocabulary(words: str, *, stem: bool = False) -> Array:
    """The sorted keys of the words in a string."""
    tokens = split([words], stem=stem)
    # np.unique would import numpy.ma, which slows a cold start.
    return np.array(sorted(set(tokens.keys[tokens.kinds == WORD].tolist())), np.uint32)


def combine(first: Array, second: Array) -> Array:
    """The key of a pair of keys."""
    mixed: Array = first * np.uint32(0x9E3779B1)
    mixed ^= mixed >> 15
    mixed += second
    return mixed


def split(texts: Sequence[str], *, stem: bool = False, known: Array | None = None) -> Tokens:
    """Tokenize. `stem` applies Porter's stemmer; `known`, a sorted table of keys, settles stretched words."""
    codes, bases = fold(texts)
    marks = (codes == _APOSTROPHE).nonzero()[0]
    before, after = codes[marks - 1], codes[marks + 1]
    inside = (_KINDS[after] == WORD) & ((_KINDS[before] == WORD) | (before == SKIP))
    codes[marks[~(inside & _KEEPS_APOSTROPHE[after])]] = SKIP
    codes[marks[(before == SPACE) | (after == SPACE)]] = SPACE
    origins = (codes != SKIP).nonzero()[0]
    codes = codes[origins]

    line_ends = (codes == ord("\n")).nonzero()[0]
    codes[line_ends] = ord(".")

    kinds = _KINDS.take(codes)
    edges = firsts(kinds).nonzero()[0]
    runs = (kinds[edges] != 0).nonzero()[0]
    starts, ends = edges[runs], edges.take(runs + 1, mode="clip")
    kinds = kinds[starts]
    repeated = kinds == STOP
    repeated[1:] &= kinds[:-1] == STOP
    kept = (~repeated).nonzero()[0]
    starts, ends, kinds = starts[kept], ends[kept], kinds[kept]
    # A run of marks counts as its first, so a final full stop or a tenth emoji changes nothing.
    ends = np.where(kinds == WORD, ends, starts + 1)
    breaks = np.zeros(len(kinds) + 1, bool)
    breaks[starts.searchsorted(line_ends, "right")] = True

    keys = _hash(codes, starts, ends - starts)
    if stem:
        keys = _stem(codes.tobytes(), starts, ends, keys)
    elif known is not None:
        _shrink(codes, starts, ends, keys, known)
    starts, ends = origins[starts], origins[ends]
    offsets = starts.searchsorted(bases)
    base = bases[:-1].repeat(offsets[1:] - offsets[:-1])
    return Tokens(
        offsets, keys, kinds, (starts - base).astype(np.int32), (ends - base).astype(np.int32), breaks[1:]
    )


def split_all(texts: Sequence[str], *, stem: bool = False, known: Array | None = None) -> Tokens:
    """Tokenize a whole corpus, a part at a time to save memory."""
    starts = range(0, len(texts) or 1, 4_000)
    return concatenate([split(texts[start : start + 4_000], stem=stem, known=known) for start in starts])


def _stem(folded: bytes, starts: Array, ends: Array, keys: Array) -> Array:
    import Stemmer

    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    words = [folded[a:b].decode("latin-1") for a, b in zip(starts[first], ends[first], strict=True)]
    stems = Stemmer.Stemmer("porter", 0).stemWords(words)
    stemmed: Array = keys_of(stem.encode("latin-1") for stem in stems)[inverse]
    return stemmed


def _shrink(codes: Array, starts: Array, ends: Array, keys: Array, known: Array) -> None:
    """Give "looove" and "gooood" the keys of the longest known words that they stretch."""
    same = codes[1:] == codes[:-1]
    triples = (same[1:] & same[:-1] & (codes[2:] >= ord("a")) & (codes[2:] <= ord("z"))).nonzero()[0]
    if not len(triples):
        return
    stretched = starts.searchsorted(triples, "right") - 1
    settled: dict[bytes, int] = {}
    for token in stretched[firsts(stretched)].tolist():
        word = _RUN.sub(rb"\1\1\1", codes[starts[token] : ends[token]].tobytes())[:32]
        if word not in settled:
            parts = _RUN.split(word)
            choices = [(part * 2, part) if index % 2 else (part,) for index, part in enumerate(parts[:7])]
            candidates = keys_of(map(b"".join, itertools.product(*choices)))
            found = candidates[known.take(known.searchsorted(candidates), mode="clip") == candidates]
            settled[word] = found[0] if len(found) else candidates[0]
        keys[token] = settled[word]
