"""Turning a row's fields back into the text that its author wrote."""

import html
import re
from collections.abc import Callable, Iterable

from rts.casebase.corpora.manifest import Repair, Source

# Tags are listed by name, because reviewers also write <smile> and [sic].
_BREAK = re.compile(r"</?(?:br|p|div|li) ?/?>", re.IGNORECASE)
_TAG = re.compile(r"</?(?:a|b|i|u|em|strong|span|font|img|ul|ol)(?: \w+=[^<>]*)?>", re.IGNORECASE)
_BBCODE = re.compile(
    r"\[/?(?:[bciqu*]|h[1-3]|url|img|size|color|quote|spoiler|list|thing|geeklist)(?:=[^\]]*)?\]"
)
_ENTITY = re.compile(r"&(?:amp;)*(#?\w+;)")  # Some were escaped several times over.
_ESCAPES = re.compile(r"(?:\\u[0-9a-fA-F]{4})+")
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\u200b\ufeff\ufffd]")
_BLANK_LINES = re.compile(r"\n\n\n+")

_WINDOWS_BYTES = {
    ord(char): byte for byte in range(0x80, 0xA0) if (char := bytes([byte]).decode("cp1252", "ignore"))
}

_SPLIT_ENTITY = re.compile(r"& (?:(#) )?(\d+|amp|quot|lt|gt) ;")
_SPLIT_CLITIC = re.compile(r" '(?=(?:s|m|d|re|ve|ll)\b)")
_TREEBANK = {
    "\\/": "/", "\\*": "*",
    "-LRB-": "(", "-RRB-": ")", "-lrb-": "(", "-rrb-": ")",
    "`` ": '"', " ''": '"', "( ": "(", " )": ")", "$ ": "$", " %": "%",
    " n't": "n't", "gon na ": "gonna ", "wan na ": "wanna ", " got ta ": " gotta ",
    " , ": ", ", " . ": ". ", " ...": "...", " !": "!", " ?": "?", " ;": ";", " : ": ": ",
}  # fmt: skip
_SPLIT_STOP = re.compile(r' ([.,])(?=[")]|$)')
_SPLIT_QUOTE = re.compile(r"` (.*?) '(?!\w)")


def _detokenise(text: str) -> str:
    if "& " in text:
        text = _SPLIT_ENTITY.sub(r"&\1\2;", text)
    text = _SPLIT_CLITIC.sub("'", text)
    for split, joined in _TREEBANK.items():
        text = text.replace(split, joined)
    if "` " in text:
        text = _SPLIT_QUOTE.sub(r"'\1'", text)
    return _SPLIT_STOP.sub(r"\1", text).replace("s ' ", "s' ")


def _unescape(text: str) -> str:
    """A run of escapes is decoded as one, since an emoji is written as two surrogates."""
    return _ESCAPES.sub(
        lambda run: bytes.fromhex(run[0].replace("\\u", "")).decode("utf-16-be", "ignore"), text
    )


def _redecode(text: str) -> str:
    """Undo a reading of UTF-8 as Windows-1252. What is left of a damaged character is dropped."""
    return text.translate(_WINDOWS_BYTES).encode("latin-1", "ignore").decode("utf-8", "ignore")


_REPAIRS: dict[Repair, Callable[[str], str]] = {
    "bbcode": lambda text: _BBCODE.sub("", text),
    "escapes": _unescape,
    "mojibake": _redecode,
    "tokenisation": _detokenise,
}


def clean_text(fields: Iterable[str], source: Source) -> str:
    """The fields, each repaired as the source declares, joined by a blank line."""
    return "\n\n".join(text for field in fields if (text := _clean_field(field, source)))


def _clean_field(text: str, source: Source) -> str:
    for wrong, right in source.replace.items():
        text = text.replace(wrong, right)
    for repair in source.repairs:
        text = _REPAIRS[repair](text)
    if "<" in text:
        text = _TAG.sub("", _BREAK.sub("\n", text))
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape("&" + entity[1]), text)
    for pattern in source.boilerplate:
        text = re.sub(pattern, "", text)
    if not text.isprintable():
        lines = _INVISIBLE.sub("", text).splitlines()
        text = _BLANK_LINES.sub("\n\n", "\n".join(" ".join(line.split()) for line in lines))
    elif "  " in text:
        text = " ".join(text.split())
    return text.strip()
