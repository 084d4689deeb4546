"""Folds text to one byte a character, called its code, so that offsets survive and NumPy can do the rest.

Folding drops case and accents, reduces punctuation to a few marks, and replaces markup with what it means.
"""

import html
import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from rts.arrays import Array, offsets_of

# Control characters fold to a space, which leaves their codes free for other meanings.
SKIP = 1  # Passed over without ending a word, as a combining accent or a soft hyphen is
GLAD, UPSET = 2, 3  # A positive or a negative emoji or emoticon
POINT = 4  # The point in "2.5" or the colon in "10:30", which is part of the number
# The letters that the codes from FIRST_LIGATURE on stand for
FIRST_LIGATURE, LIGATURES = (
    16,
    ("ae", "oe", "ss", "ff", "fi", "fl", "ffi", "ffl", "st", "ij", "dz", "lj", "nj"),
)
SPACE = ord(" ")
STOPS = b".!?\n"
_MARKS = ".!?\n,$\"'"  # The punctuation that keeps its own code

GLAD_EMOJI = (
    "😀😃😄😁😆😊🙂☺😍🥰😘😗😙😚😋😎🤩🥳🤗😇😌😻😺😸❤♥🧡💛💚💙💜🤍🤎🩷🩵💕💞💓💗💖💘💝❣"
    "👍👌👏🙌🫶💪🤘🎉🎊🥂🏆🥇💯🔥✨🌟🤤"
)
UPSET_EMOJI = "😞😔😟😕🙁☹😣😖😫😩😢😥😰😨😓😤😠😡🤬👿😾😿😒🙄😑😬🫤🤢🤮🤦💔👎🖕💩🤡🗑💢🥱😧😦"
# Characters that are read as one of the marks
_ALIKE = {
    **dict.fromkeys(";…。•", "."),
    **dict.fromkeys(":()—\u2013", ","),
    **dict.fromkeys("’‘`´ʼ\x92", "'"),
    **dict.fromkeys("“”", '"'),
    **dict.fromkeys("£€", "$"),
    "\u2029": "\n",
}
_INVISIBLE = ("Mn", "Me", "Cf")  # The Unicode categories of combining marks and formatting characters
_SKIN_TONES = "🏻🏼🏽🏾🏿"
# Ligatures that Unicode takes for letters of their own, and so does not decompose
_UNDECOMPOSED = str.maketrans({"æ": "ae", "œ": "oe"})

# Before one of these, "<3" means "less than three".
_UNITS = (
    "sec second min minute h hr hour day night wk week mo month yr year time use star point dollar buck euro "
    "pound lb oz kg g mm cm m km mile inch inches ft feet gb mb fps mph mpg percent people"
)

# What follows the "<" of an HTML tag. A tag of several words needs an attribute, so "<a lot more>" is prose.
TAG = r"/?[a-zA-Z][a-zA-Z0-9]*(?:\s[^<>=]{0,200}=[^<>]{0,2000})?\s?/?>"

# Each kind of markup: the character that starts it, and a pattern for the rest, which may look behind that
# character. The first kind that matches wins. Repeats that can fail are bounded, to keep the search linear.
_MARKUP_KINDS = {
    "block_tag": ("<", r"/?(?i:p|br|div|li|h[1-6]|tr|td)\b[^<>]{0,2000}>"),
    "tag": ("<", TAG),
    "heart": ("<", rf"3(?:33+)?(?![\w%]|[.,:/-]\d| (?i:{_UNITS.replace(' ', '|')})[sS]?\b)"),
    "broken_heart": ("<", r"/3(?!\w)"),
    "entity": ("&", r"(?:amp;)?(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z]{2,8});"),
    "http": (":", r"(?<=http:)//[^\s<>]*"),
    "https": (":", r"(?<=https:)//[^\s<>]*"),
    "smile": (":;=", r"(?:-?\)+|(?:-|(?<!\w.))D+(?![+-]))(?![\w\"'])"),  # Not "Grade:D"
    "frown": (":;=", r"(?:['-]?\(+|(?<=\s:)-?/(?!\S))(?![\w\"'$£€(])"),  # Not "Price:($5)"
    "point": (".:", r"(?<=\d.)(?=\d)|(?<=\s\.)(?=\d)"),
    "thousands": (",", r"(?<=\d,)(?=\d{3}\b)"),
    "title": (".", r"(?<=\b[MD]r\.)|(?<=\bMs\.)|(?<=\bMrs\.)|(?<=\bvs\.)"),
    "handle": ("@", r"(?<!\w@)\w+"),
    "wrapped_line": ("\n", r"(?=[a-z])"),
    "split_not": ("'’", r"(?<=\w n.)t\b"),  # "do n't"
    "split_clitic": ("'", r"(?<=\w ')(?:s|ve|re|ll|d|m)\b"),  # "it 's"
}
# The kinds that stand for one code
_MARKUP_CODES = {
    "block_tag": ord("\n"),
    "heart": GLAD,
    "smile": GLAD,
    "broken_heart": UPSET,
    "frown": UPSET,
    "point": POINT,
    "thousands": SKIP,
}


def _compile_markup() -> re.Pattern[str]:
    """One pattern for all kinds. Its leading set of characters lets the engine skip plain text quickly."""
    branches: dict[str, list[str]] = {}
    for kind, (starts, rest) in _MARKUP_KINDS.items():
        branches.setdefault(starts, []).append(f"(?P<{kind}>{rest})")
    choices = "|".join(f"(?<=[{starts}])(?:{'|'.join(kinds)})" for starts, kinds in branches.items())
    # Most marks follow three small letters. No kind starts so, and they are passed over at once.
    return re.compile(f"[{''.join(branches)}](?<![a-z]{{3}}[.,'’])(?:{choices})")


_MARKUP = _compile_markup()
# uint8 (code points,): each character's code, filled in when it is first met. Zero means not met yet.
_CODES = np.zeros(0x110000, np.uint8)


def fold(texts: Sequence[str]) -> tuple[Array, Array]:
    """The texts' codes, uint8 (characters,), and where each text starts in them, int64 (texts + 1,).

    Each text is closed by a line break and a space, so that it ends a sentence and a word.
    """
    codes = _codes_of("\n ".join([*texts, ""]))
    offsets = offsets_of([len(text) + 2 for text in texts])
    view = codes.data  # Writing a few bytes is much quicker through a memoryview than through NumPy.
    for text, offset in zip(texts, offsets.tolist(), strict=False):
        for match in _MARKUP.finditer(text):
            _replace_markup(match, view, offset)
    return codes, offsets


def _codes_of(text: str) -> Array:
    """uint8 (characters,): each character's code."""
    points = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")
    codes = _CODES.take(points)
    if not codes.all():
        for point in set(points[codes == 0].data):
            _CODES[point] = _code_of(chr(point))
        codes = _CODES.take(points)
    return codes


def _code_of(character: str) -> int:
    character = _ALIKE.get(character, character)
    if character in GLAD_EMOJI:
        return GLAD
    if character in UPSET_EMOJI:
        return UPSET
    if unicodedata.category(character) in _INVISIBLE or character in _SKIN_TONES:
        return SKIP
    letters = unicodedata.normalize("NFKD", character.casefold()).translate(_UNDECOMPOSED)
    if letters in LIGATURES and character.isalpha():
        return FIRST_LIGATURE + LIGATURES.index(letters)
    plain = unicodedata.normalize("NFKD", character)[0].lower()[0]
    if plain in _MARKS:
        return ord(plain)
    if not character.isalnum() or not plain.isalnum():
        return SPACE
    # Other scripts share the upper 128 codes. Their words only need to differ from English ones.
    return ord(plain) if plain.isascii() else 128 + ord(plain) % 128


def _replace_markup(match: re.Match[str], codes: memoryview, offset: int) -> None:
    """Overwrite one piece of markup with what it means, at the same length. Its text starts at `offset`."""
    start, end, kind = offset + match.start(), offset + match.end(), match.lastgroup or ""
    if kind == "split_not":
        codes[start - 2] = SKIP  # The space before the "n"
    elif kind == "split_clitic":
        codes[start - 1] = SKIP  # The space before the apostrophe
    elif kind == "entity":
        character = html.unescape(html.unescape(match[0])) or " "  # Feeds often escape twice.
        codes[start:end] = _padded(_code_of(character[0]), end - start)
    elif kind in _MARKUP_CODES:
        codes[start:end] = _padded(_MARKUP_CODES[kind], end - start)
    else:
        if kind in ("http", "https"):
            start -= len(kind)  # The match starts at the colon.
        codes[start:end] = b" " * (end - start)


def _padded(code: int, size: int) -> bytes:
    return bytes([code]).ljust(size, bytes([SKIP]))
