"""Folds text to one byte a character, so that offsets survive and NumPy can do the rest."""

import html
import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from rts.arrays import Array, offsets_of

SKIP, GLAD, UPSET, SPACE = 1, 2, 3, 32  # SKIP is passed over without ending a word.
STOPS = b".!?\n"

_GLAD = (
    "😀😃😄😁😆😊🙂☺😍🥰😘😗😙😚😋😎🤩🥳🤗😇😌😻😺😸❤♥🧡💛💚💙💜🤍🤎🩷🩵💕💞💓💗💖💘💝❣"
    "👍👌👏🙌🫶💪🤘🎉🎊🥂🏆🥇💯🔥✨🌟🤤"
)
_UPSET = "😞😔😟😕🙁☹😣😖😫😩😢😥😰😨😓😤😠😡🤬👿😾😿😒🙄😑😬🫤🤢🤮🤦💔👎🖕💩🤡🗑💢🥱😧😦"
_ALIKE = {";": ".", "…": ".", "。": ".", "•": ".", "\u2029": "\n", "£": "$", "€": "$"}
_ALIKE |= dict.fromkeys(":()—\u2013", ",") | dict.fromkeys("’‘`´ʼ\x92", "'") | dict.fromkeys("“”", '"')

# What follows the "<" of an HTML tag. A tag of several words needs an attribute, so "<a lot more>" is prose.
TAG = r"/?[a-zA-Z][a-zA-Z0-9]*(?:\s[^<>=]{0,200}=[^<>]{0,2000})?\s?/?>"

# Every branch starts from one character of the leading set, which lets the engine skip plain text quickly.
_MARKUP = re.compile(
    r"""[<&:;=@\n'’](?:
      (?<=<)(?:(?P<block>/?(?i:p|br|div|li|h[1-6]|tr|td)\b[^<>]{0,2000}>)
              |(?P<tag>TAG)
              |(?P<heart>3(?![\w.%])))
    | (?<=&)(?P<entity>(?:amp;)?(?:\#[0-9]{1,7}|\#[xX][0-9a-fA-F]{1,6}|[a-zA-Z]{2,8});)
    | (?<=http:)(?P<http>//[^\s<>]*)
    | (?<=https:)(?P<https>//[^\s<>]*)
    | (?<=[:;=])(?:(?P<smile>-?(?:\)+|D))|(?P<frown>['-]?\(+|(?<=\s:)-?/(?!\S)))(?![\w"'])
    | (?<=@)(?<!\w@)(?P<handle>\w+)
    | (?<=\n)(?P<wrap>(?=[a-z]))
    | (?<=\w\ n['’])(?P<split_not>t\b)
    | (?<=\w\ ')(?P<split_clitic>(?:s|ve|re|ll|d|m)\b)
    )""".replace("TAG", TAG),
    re.VERBOSE,
)
_STANDS_FOR = {"block": ord("\n"), "heart": GLAD, "smile": GLAD, "frown": UPSET}


def _fold_character(character: str) -> int:
    character = _ALIKE.get(character, character)
    if character in _GLAD:
        return GLAD
    if character in _UPSET:
        return UPSET
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return SKIP
    plain = unicodedata.normalize("NFKD", character)[0].lower()[0]
    if plain in ".!?\n,$\"'":
        return ord(plain)
    if not character.isalnum() or not plain.isalnum():
        return SPACE
    return ord(plain) if plain.isascii() else 128 + ord(plain) % 128


# Filled in as characters are met; zero is "not met yet".
_FOLDED = np.zeros(0x110000, np.uint8)


def fold(texts: Sequence[str]) -> tuple[Array, Array]:
    """The texts' bytes, each text closed by a line break and a space, and the offset of each text."""
    points = np.frombuffer("\n ".join([*texts, ""]).encode("utf-32-le", "surrogatepass"), "<u4")
    codes = _FOLDED.take(points)
    if not codes.all():
        for point in set(points[codes == 0].tolist()):
            _FOLDED[point] = _fold_character(chr(point))
        codes = _FOLDED.take(points)
    offsets = offsets_of([len(text) + 2 for text in texts])
    view = codes.data
    for text, base in zip(texts, offsets.tolist(), strict=False):
        for match in _MARKUP.finditer(text):
            _unmark(match, view, base)
    return codes, offsets


def _unmark(match: re.Match[str], codes: memoryview, base: int) -> None:
    """Overwrite one piece of markup with what it means, at the same length."""
    start, end, kind = base + match.start(), base + match.end(), match.lastgroup or ""
    if kind == "split_not":  # "do n't"
        codes[start - 2] = SKIP
    elif kind == "split_clitic":  # "it 's"
        codes[start - 1] = SKIP
    elif kind == "entity":
        meant = html.unescape(html.unescape(match[0])) or " "
        codes[start:end] = bytes([_fold_character(meant[0])]).ljust(end - start, bytes([SKIP]))
    elif kind in _STANDS_FOR:
        codes[start:end] = bytes([_STANDS_FOR[kind]]).ljust(end - start, bytes([SKIP]))
    else:
        start -= len(kind) if kind.startswith("http") else 0
        codes[start:end] = b" " * (end - start)
