"""Telling English from other languages. Text is refused only on good evidence."""

import re

import pycld2

# pycld2 raises on control characters, surrogates and non-characters.
_REJECTED = re.compile(
    "[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufdd0-\ufdef"
    + "".join(chr(plane << 16 | last) for plane in range(17) for last in (0xFFFE, 0xFFFF))
    + "]"
)
# Unknown, and what slang and names are taken for: Scots, Pig Latin and Klingon.
_ENGLISH = frozenset({"en", "un", "sco", "zzp", "tlh"})
_NAMES = {"zh-Hant": "Chinese", "nn": "Norwegian"}

# Below this many bytes of Latin letters, "Waffle Cone Ice Cream" is Danish.
_FEWEST_BYTES = 25
# Below this many bytes, one name in another script can be most of an English text.
_SHORT_BYTES = 100


def foreign_language(text: str) -> str | None:
    """The language's name if the text is surely not mainly English, else None. Never raises."""
    try:
        reliable, size, found = pycld2.detect(text, isPlainText=True, hintLanguage="en", bestEffort=True)
    except (pycld2.error, ValueError):
        legal, replaced = _REJECTED.subn(" ", text)
        return foreign_language(legal) if replaced else None
    name, code, _, _ = found[0]
    if code in _ENGLISH or not reliable:
        return None
    # `size` counts the letters' UTF-8 bytes, so it is well above the length only in another script.
    if size < _FEWEST_BYTES and size < 1.5 * len(text) + 2:
        return None
    percent = sum(share for _, other, share, _ in found if other not in _ENGLISH)
    if percent <= (70 if size < _SHORT_BYTES else 50):
        return None
    return _NAMES.get(code) or str(name).removeprefix("X_").replace("_", " ").title()
