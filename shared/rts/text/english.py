"""Recognises plain English by its common words, for a whole batch at once.

english.txt lists about 14,000 words, commonest first, in lower case and without apostrophes. Nothing builds
it: edit it in place. Its words were counted in 19 samples: the English tweets of SemEval 2013 to 2016, and up
to 2,000 rows of each training corpus but attractions, beer, edmunds, ice-cream, quickbooks and tweeteval.
They are the ASCII words that occur in four samples or more, ranked by the sum of the square roots of their
frequencies. Three kinds were left out:

- Single letters, and words that are capitalised over 70 % of the time, except "i", "im" and "ive".
- Words of up to three letters that are over twice as common in a foreign sample. Those samples were Cardiff
  NLP's XLM-T tweets in six languages, and the Indonesian rows of attractions.
- Words that make over 0.07 % of a foreign sample and are over ten times as common there.

"ok", "lol", "omg", "wtf", "hot", "fan" and "hey" were exempt from the last two rules.
"""

import re
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import numpy as np

from rts.arrays import Array, offsets_of, ranges, sizes_of, total
from rts.tables import Tokens
from rts.text.foreign_words import only_foreign_words
from rts.text.tokens import STOP, WORD, hash_spans, keys_of

# A text is judged by fewer than this many of its tokens, spread over all of it.
_SAMPLES = 48
# A word weighs as many letters as it has, up to this many. An unknown name or hashtag weighs a part of that.
_MOST_LETTERS, _NAME_WEIGHT = 5, 0.2
# The share of a text's weight that must be in common words
_TEXT_SHARE = 0.55
# The same for each half, with some weight to spare. In a text with its translation, one half is foreign.
_HALF_SHARE, _HALF_SPARE = 0.7, 3
# A text with this share of everyday words of other languages is not plain, however many words look English.
FOREIGN_SHARE = 0.12

_OTHER_SCRIPT = re.compile(r"[^\x00-\u036f\W]")
# Among this many of the commonest words, one with such an ending is also known with an apostrophe before it.
_CONTRACTED_WORDS, _ENDING = 2_000, re.compile(rb"(?:[dmst]|ll|re|ve)$", re.MULTILINE)
_SLOT_SHIFT = 12  # The bits of a key that remain after this shift are its slot in the table.
_LOWER_CASE = 0x20  # The bit that is set in ASCII's small letters and clear in its capitals


def plainly_english(texts: Sequence[str], tokens: Tokens) -> Array:
    """bool (texts,): whether a text is in common English words from start to end. False proves nothing."""
    sample, halves = _sample(tokens)
    rows = halves // 2
    common, foreign, weights = _weigh(texts, tokens, sample, rows)
    # float64 (texts, 2): the weight in each half of each text
    english = total(halves, weights * common, 2 * len(texts)).reshape(-1, 2)
    whole = total(halves, weights, 2 * len(texts)).reshape(-1, 2)
    plain: Array = english.sum(1) > _TEXT_SHARE * whole.sum(1)
    plain &= (english + _HALF_SPARE >= _HALF_SHARE * whole).all(1)
    plain &= total(rows, foreign - FOREIGN_SHARE, len(texts)) < 0
    # A few characters of another script can say a lot, and the sample may miss them.
    plain &= ~np.fromiter(map(has_other_script, texts), bool)
    return plain


def has_other_script(text: str) -> bool:
    """Whether a text has letters beyond the main Latin blocks of Unicode."""
    return not text.isascii() and bool(_OTHER_SCRIPT.search(text))


@cache
def common_words() -> list[bytes]:
    """The words of english.txt, commonest first."""
    return files("rts.text").joinpath("english.txt").read_bytes().split()


def _sample(tokens: Tokens) -> tuple[Array, Array]:
    """The indices of the sampled words, and the half that each is in: 2i or 2i + 1 for text i. Both int64."""
    counts = sizes_of(tokens.offsets)
    steps = counts // _SAMPLES + 1
    counts //= steps
    rows = np.arange(len(counts)).repeat(counts)
    places, steps = ranges(np.zeros_like(counts), counts), steps[rows]
    # The place within each step varies, or a repeated sentence could be judged by just one of its words.
    sample = tokens.offsets[rows] + places * steps + places * places % steps
    halves = 2 * rows + (2 * places + 1 >= counts[rows])
    words = (tokens.kinds[sample] == WORD).nonzero()[0]
    return sample[words], halves[words]


def _weigh(texts: Sequence[str], tokens: Tokens, sample: Array, rows: Array) -> tuple[Array, Array, Array]:
    """Whether each sampled word is common in English, whether it is only in another language, and its weight.

    The words are read from the texts, since the tokens' keys hide case and depend on the options of `split`.
    """
    encoded = [text.replace("’", "'").encode("ascii", "replace") for text in texts]
    codes = np.frombuffer(b" ".join([*encoded, b""]), np.uint8)
    starts = tokens.starts[sample]
    sizes = tokens.ends[sample] - starts
    starts = starts + offsets_of([len(text) + 1 for text in texts])[rows]
    keys = hash_spans(codes | _LOWER_CASE, starts, sizes)
    common = _table().take(keys >> _SLOT_SHIFT) == keys

    first, second = codes[starts], codes[starts + 1]
    capitalised = (first >= ord("A")) & (first <= ord("Z")) & (second >= ord("a"))
    # A capital that starts a sentence is no sign of a name. A text's first word also follows a stop.
    named = (capitalised & (tokens.kinds[sample - 1] != STOP)) | (codes[starts - 1] == ord("#"))
    weights = np.minimum(sizes, _MOST_LETTERS) * (first > ord("9"))  # Numbers weigh nothing.
    foreign = (_foreign_table().take(keys >> _SLOT_SHIFT) == keys) & ~common & ~named
    return common, foreign, weights * np.where(named & ~common, _NAME_WEIGHT, 1)


@cache
def _table() -> Array:
    words = common_words()
    contracted = _ENDING.sub(rb"'\g<0>", b"\n".join(words[:_CONTRACTED_WORDS])).split()
    return _slotted([*words[:_CONTRACTED_WORDS], *contracted, *words[_CONTRACTED_WORDS:]])


@cache
def _foreign_table() -> Array:
    return _slotted([word.encode() for word in only_foreign_words() if word.isascii()])


def _slotted(words: list[bytes]) -> Array:
    """uint32: the words' keys, each in its slot. Of two that share a slot, the earlier stays."""
    keys = keys_of(words)[::-1].copy()
    table = np.zeros(1 << 32 - _SLOT_SHIFT, np.uint32)
    table[keys >> _SLOT_SHIFT] = keys
    return table
