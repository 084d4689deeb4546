"""Splits texts into tokens. A token's key is a 32-bit hash of its folded spelling.

A whole batch is split at once, as one array of the codes that `characters.fold` gives. The models
know words only by their keys, so a change in how text becomes keys calls for training them again.
"""

import itertools
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from rts.arrays import Array, concatenate, firsts, leading, offsets_of, rows_of, sizes_of, strongest
from rts.tables import Tokens
from rts.text.characters import FIRST_LIGATURE, GLAD, LIGATURES, SKIP, SPACE, STOPS, UPSET, fold

# The kinds of token: a word or number, a sentence's end, a comma or the like, an emoji, and $ or a quote.
WORD, STOP, PAUSE, FACE, SIGN = 1, 2, 3, 4, 5
_NO_TOKEN = 0
# uint8 (256,): the kind of token that each code belongs to
_KINDS = np.full(256, WORD, np.uint8)
_KINDS[[SPACE, SKIP]] = _NO_TOKEN
_KINDS[list(STOPS)] = STOP
_KINDS[ord(",")] = PAUSE
_KINDS[[GLAD, UPSET]] = FACE
_KINDS[list(b'$"')] = SIGN

# bool (256,): an apostrophe is dropped, so "dont" is "don't", except before these: "I'll" is not "ill".
_KEEPS_APOSTROPHE = np.zeros(256, bool)
_KEEPS_APOSTROPHE[list(b"lrd")] = True

_LIGATURE_LETTERS = np.array(LIGATURES, "S")  # bytes (ligatures,), padded with zeros to one length
_MOST_FACES = 3  # How many emoji of one sign count in a run

_HASHED_CODES = 16  # A key depends on this many of a token's codes.
# uint64 (9,): element n keeps the first n bytes of a little-endian 64-bit number.
_BYTE_MASKS = np.array([(1 << 8 * size) - 1 for size in range(9)], np.uint64)
# Odd multipliers with well-mixed bits: 2**64 over the golden ratio, and xxHash's second 64-bit prime.
_GOLDEN_64, _PRIME_64 = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xC2B2AE3D27D4EB4F)
_GOLDEN_32 = np.uint32(0x9E3779B1)  # A prime near 2**32 over the golden ratio

_STRETCH = re.compile(rb"([a-z])\1{2,}+")  # Possessive, so that a long run needs no memory to backtrack
# Only the start of a stretched word is looked at, so that it has at most 2**3 candidate spellings.
_STRETCHED_LETTERS, _STRETCHES = 32, 3

# Splitting needs up to 100 bytes for each code, so long input is split in blocks of about this many.
_BLOCK_CODES = 1 << 19
_BLOCK_TEXTS = 4_000  # How many texts of a corpus are folded at a time


class _Block(NamedTuple):
    """The columns of Tokens for some of the codes. `starts` and `ends` count from the start of the batch."""

    keys: Array
    kinds: Array
    starts: Array
    ends: Array
    breaks: Array


def split(texts: Sequence[str], *, stem: bool = False, known: Array | None = None) -> Tokens:
    """Tokenize. `stem` applies Porter's stemmer; `known`, a sorted table of keys, settles stretched words."""
    codes, text_starts = fold(texts)
    _drop_apostrophes(codes)
    blocks = [_split_block(codes[a:b], a, stem, known) for a, b in itertools.pairwise(_block_edges(codes))]
    keys, kinds, starts, ends, breaks = (
        blocks[0] if len(blocks) == 1 else map(np.concatenate, zip(*blocks, strict=True))
    )

    text_starts = text_starts.astype(np.int32)
    offsets = starts.searchsorted(text_starts)
    own_text_starts = text_starts[:-1].repeat(sizes_of(offsets))
    starts -= own_text_starts
    ends -= own_text_starts
    return Tokens(offsets, keys, kinds, starts, ends, breaks)


def split_all(texts: Sequence[str], *, stem: bool = False, known: Array | None = None) -> Tokens:
    """Tokenize a whole corpus, a part at a time to save memory."""
    starts = range(0, len(texts) or 1, _BLOCK_TEXTS)
    return concatenate([split(texts[at : at + _BLOCK_TEXTS], stem=stem, known=known) for at in starts])


def vocabulary(words: str, *, stem: bool = False) -> Array:
    """uint32: the sorted keys of the words in a string."""
    tokens = split([words], stem=stem)
    # np.unique would import numpy.ma, which slows a cold start.
    return np.array(sorted(set(tokens.keys[tokens.kinds == WORD].tolist())), np.uint32)


def keys_of(spellings: Iterable[bytes]) -> Array:
    """uint32 (spellings,): the keys of words that are already folded."""
    spellings = list(spellings)
    sizes = np.array([len(spelling) for spelling in spellings], np.int64)
    return hash_spans(np.frombuffer(b"".join(spellings), np.uint8), offsets_of(sizes)[:-1], sizes)


def combine(first: Array, second: Array) -> Array:
    """The key of each pair of keys. All three arrays are uint32, of one shape."""
    mixed: Array = first * _GOLDEN_32
    mixed ^= mixed >> 15  # A product's high bits are its best mixed, so they are folded into the low ones.
    mixed += second
    return mixed


def _drop_apostrophes(codes: Array) -> None:
    """In place: keep the apostrophes that tell words apart, skip others, and blank those beside a space."""
    places = (codes == ord("'")).nonzero()[0]
    before, after = codes[places - 1], codes[places + 1]
    in_word = (_KINDS[after] == WORD) & ((_KINDS[before] == WORD) | (before == SKIP))
    codes[places[~(in_word & _KEEPS_APOSTROPHE[after])]] = SKIP
    codes[places[(before == SPACE) | (after == SPACE)]] = SPACE


def _block_edges(codes: Array) -> list[int]:
    """From 0 to the end, places to cut at which a token starts that does not depend on the one before it."""
    edges, reach = [0], _BLOCK_CODES // 128 + 1  # A place is nearly always near, so few codes are looked at.
    for at in range(_BLOCK_CODES, len(codes), reach):
        if at >= edges[-1] + _BLOCK_CODES:
            near = codes[at - 1 : at + reach]
            before, kinds = _KINDS[near[:-1]], _KINDS[near[1:]]
            can_cut = (kinds != before) & (near[:-1] != SKIP) & np.isin(kinds, (WORD, PAUSE, SIGN))
            if can_cut.any():
                edges.append(at + int(can_cut.argmax()))
    return [*edges, len(codes)]


def _split_block(codes: Array, offset: int, stem: bool, known: Array | None) -> _Block:
    """The tokens of the codes that start at `offset` in the batch."""
    codes, origins = _spell_out(codes)
    line_ends = (codes == ord("\n")).nonzero()[0]
    codes[line_ends] = ord(".")
    starts, ends, kinds = _find_tokens(codes)

    keys = hash_spans(codes, starts, ends - starts)
    if stem:
        keys = _stem(codes.tobytes(), starts, ends, keys)
    elif known is not None:
        _shrink_stretched(codes, starts, ends, keys, known)
    starts_in_batch, ends_in_batch = ((origins[edge] + offset).astype(np.int32) for edge in (starts, ends))
    return _Block(keys, kinds, starts_in_batch, ends_in_batch, _paragraph_breaks(starts, line_ends))


def _spell_out(codes: Array) -> tuple[Array, Array]:
    """The codes, less skipped ones and with ligatures as letters, and the place that each came from, int64.

    A space is added, so that every token has a code after it.
    """
    codes = np.concatenate([codes, np.array([SPACE], np.uint8)])
    origins = (codes != SKIP).nonzero()[0]
    codes = codes[origins]
    ligatures = ((codes >= FIRST_LIGATURE) & (codes < SPACE)).nonzero()[0]
    if not len(ligatures):
        return codes, origins
    letters = _LIGATURE_LETTERS[codes[ligatures] - FIRST_LIGATURE]
    sizes = np.ones(len(codes), np.uint8)
    sizes[ligatures] = np.strings.str_len(letters)
    codes = codes.repeat(sizes)
    codes[(sizes > 1).repeat(sizes)] = np.frombuffer(letters.tobytes().replace(b"\0", b""), np.uint8)
    return codes, origins.repeat(sizes)


def _find_tokens(codes: Array) -> tuple[Array, Array, Array]:
    """Each token's start and end in the codes, int64, and its kind, uint8.

    A token is a run of codes of one kind, except that each face is a token of its own.
    """
    code_kinds = _KINDS.take(codes)
    edges = (firsts(code_kinds) | (code_kinds == FACE)).nonzero()[0]
    runs = (code_kinds[edges] != _NO_TOKEN).nonzero()[0]
    starts, ends = edges[runs], edges[runs + 1]
    kinds = code_kinds[starts]

    kept = (~(_repeated_stops(kinds) | _surplus_faces(kinds, codes[starts]))).nonzero()[0]
    starts, ends, kinds = starts[kept], ends[kept], kinds[kept]
    # A run of marks counts as its first, so "good!!!" is "good!".
    return starts, np.where(kinds == WORD, ends, starts + 1), kinds


def _repeated_stops(kinds: Array) -> Array:
    """bool (tokens,): the stops that end no sentence, because they come first or follow another stop."""
    repeated: Array = kinds == STOP
    repeated[1:] &= kinds[:-1] == STOP
    return repeated


def _surplus_faces(kinds: Array, first_codes: Array) -> Array:
    """bool (tokens,): the faces that do not count. A run counts as the first few of its commoner sign."""
    surplus: Array = kinds == FACE
    faces = surplus.nonzero()[0]
    if not len(faces):
        return surplus
    runs = firsts(faces - np.arange(len(faces))).cumsum()  # int64 (faces,): neighbours share a number.
    signs = np.where(first_codes[faces] == GLAD, 1, -1)
    balances = np.bincount(runs, signs)[runs]
    for sign in (1, -1):
        counting = ((signs == sign) & (balances * sign >= 0)).nonzero()[0]
        surplus[faces[counting[leading(runs[counting], _MOST_FACES)]]] = False
    return surplus


def _paragraph_breaks(starts: Array, line_ends: Array) -> Array:
    """bool (tokens,): whether the token is the last to start at or before some line's end."""
    breaks = np.zeros(len(starts) + 1, bool)  # The extra first element takes line ends before any token.
    breaks[starts.searchsorted(line_ends, "right")] = True
    return breaks[1:]


def hash_spans(codes: Array, starts: Array, sizes: Array) -> Array:
    """uint32 (tokens,): a multiply-and-shift hash of each token's first 16 codes, eight at a time."""
    padded = np.concatenate([codes, np.zeros(_HASHED_CODES, np.uint8)])
    # Overlapping views: element i is the eight codes from i on.
    eights: Array = np.ndarray(len(codes) + 9, "<u8", padded, strides=(1,))
    mixed = (eights[starts] & _BYTE_MASKS.take(sizes, mode="clip")) * _GOLDEN_64
    mixed ^= mixed >> 29
    long = (sizes > 8).nonzero()[0]
    mixed[long] += eights[starts[long] + 8] & _BYTE_MASKS.take(sizes[long] - 8, mode="clip")
    mixed *= _PRIME_64
    keys: Array = (mixed >> 32).astype(np.uint32)
    return keys


def _stem(folded: bytes, starts: Array, ends: Array, keys: Array) -> Array:
    """uint32 (tokens,): the keys of the tokens' Porter stems. A word that recurs is stemmed once."""
    import Stemmer

    # Long words that start alike share a key but not a stem, so each gets a negative number of its own.
    identities = np.where(ends - starts < _HASHED_CODES, keys, -1 - starts)
    _, first, inverse = np.unique(identities, return_index=True, return_inverse=True)
    words = [folded[a:b].decode("latin-1") for a, b in zip(starts[first], ends[first], strict=True)]
    stems = Stemmer.Stemmer("porter", 0).stemWords(words)
    stemmed: Array = keys_of(stem.encode("latin-1") for stem in stems)[inverse]
    return stemmed


def _shrink_stretched(codes: Array, starts: Array, ends: Array, keys: Array, known: Array) -> None:
    """In place: give "looove" and "gooood" the keys of the longest known words that they stretch."""
    same = codes[1:] == codes[:-1]
    triples = (same[1:] & same[:-1] & (codes[2:] >= ord("a")) & (codes[2:] <= ord("z"))).nonzero()[0]
    if not len(triples):
        return
    stretched = starts.searchsorted(triples, "right") - 1
    tokens = stretched[firsts(stretched)]
    words = [
        _STRETCH.sub(rb"\1\1\1", codes[start:end].tobytes())[:_STRETCHED_LETTERS]
        for start, end in zip(starts[tokens].tolist(), ends[tokens].tolist(), strict=True)
    ]
    spellings = {word: _unstretched(word) for word in dict.fromkeys(words)}
    candidates = keys_of(itertools.chain.from_iterable(spellings.values()))
    owners = rows_of(offsets_of([len(its) for its in spellings.values()]))
    # The first known spelling wins, or else the longest.
    is_known = known.take(known.searchsorted(candidates), mode="clip") == candidates
    settled = dict(zip(spellings, candidates[strongest(owners, is_known, 1)].tolist(), strict=True))
    keys[tokens] = [settled[word] for word in words]


def _unstretched(word: bytes) -> list[bytes]:
    """The word with each stretch as two letters and as one, longest first."""
    parts = _STRETCH.split(word)[: 2 * _STRETCHES + 1]  # Plain parts alternate with stretched letters.
    choices = [(part * 2, part) if index % 2 else (part,) for index, part in enumerate(parts)]
    return list(map(b"".join, itertools.product(*choices)))
