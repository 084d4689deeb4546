"""Bytes as text and as lines. Bytes that do not decode are marked, so that only their row is refused."""

import codecs
import itertools
import re
from collections.abc import Iterable, Iterator

from rts.errors import InputError
from rts.readers.options import note
from rts.readers.sources import BLOCK, Source
from rts.records import MAX_DOCUMENT_BYTES

MAX_ROW = MAX_DOCUMENT_BYTES

# Stands for bytes that did not decode. No decoder gives a lone surrogate, so it is never a user's text.
UNDECODED = "\udfff"
codecs.register_error("rts.mark", lambda error: (UNDECODED, error.end))

_DECLARED = re.compile(
    rb"""(?i)<(?:meta\s[^<>]{0,200}charset|\?xml\s[^<>]{0,50}encoding)\s*=\s*["']?([\w-]+)"""
)
_LATIN = re.compile(r"(us-)?ascii|iso[-_]?8859-1|latin-?1", re.IGNORECASE)


def undecoded() -> InputError:
    return InputError(
        "bytes outside the file's encoding; correct them, or set --encoding, as in utf-8 or latin-1"
    )


def not_text() -> InputError:
    return InputError("not a text file; save it as text, CSV or JSON, or set --encoding")


def too_long() -> InputError:
    return InputError(f"longer than {MAX_ROW:,} characters, the limit for one row; split it")


def _encoding(name: str, data: bytes, declared: str | None = None) -> str:
    """UTF-8 if that explains most of the bytes, else the declared encoding, else what chardet finds."""
    if b"\0" not in data[:4] and not data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = data.decode(errors="replace")
        if data.isascii() or 2 * text.count("\ufffd") < len(text) - len(text.encode("ascii", "ignore")):
            return "utf-8"
        if declared:
            return "cp1252" if _LATIN.fullmatch(declared) else declared  # as in browsers
    import chardet

    found = chardet.detect(data, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True)
    if not (encoding := found["encoding"]):
        raise not_text()
    if encoding.lower().startswith("utf"):
        return encoding
    # English with a few accents gives chardet too little to go on.
    if found["confidence"] < 0.25 and not re.search(rb"[\x80-\xff]{4}", data):
        encoding = "Windows-1252"
    note(f"{name}: not UTF-8, so read as {encoding}; if that is wrong, set --encoding")
    return encoding


def _decoded(source: Source, encoding: str | None) -> Iterator[str]:
    """The encoding is found from the first block that is not ASCII."""
    blocks = iter(lambda: source.read(BLOCK), b"")
    if encoding is None:
        for block in blocks:
            if not block.isascii() or b"\0" in block[:4]:
                if not block[-1:].isascii():  # Its last character may go on in the next block.
                    block += next(blocks, b"")
                encoding = _encoding(source.name, block)
                blocks = itertools.chain([block], blocks)
                break
            yield block.decode("ascii")
    yield from codecs.iterdecode(blocks, encoding or "ascii", "rts.mark")


def text_blocks(source: Source, encoding: str | None) -> Iterator[str]:
    """The text as it arrives, with "\\n" ending its lines. The first block holds a whole line if it can."""
    blocks = _decoded(source, encoding)
    head = ""
    for block in blocks:
        head += block
        if "\n" in head.lstrip() or len(head) >= 16 * BLOCK:
            break
    head = head.lstrip("\ufeff")
    if head.count("\0") > max(2, len(head) // 100):
        raise not_text()
    # A lone carriage return ends a line only in a file whose first line ends that way.
    old_mac = re.match(r"[^\r\n]*\r+[^\r\n]", head) or "\n" not in head
    held = ""
    for block in itertools.chain([head], blocks):
        if held or "\r" in block:
            block = held + block
            block, held = (block[:-1], "\r") if block.endswith("\r") else (block, "")
            block = block.replace("\r\r\n", "\n").replace("\r\n", "\n")
            block = block.replace("\r", "\n") if old_mac else block
        if block:
            yield block


def lines(blocks: Iterable[str]) -> Iterator[tuple[int, str | InputError]]:
    """Numbered lines without their ends. One past the limit is refused at once, then skipped unstored."""
    number, size = 1, 0
    pieces: list[str] = []
    for block in blocks:
        *ended, rest = block.split("\n")
        if ended:
            ended[0] = "".join([*pieces, ended[0]])
            skipped = int(size > MAX_ROW)
            yield from enumerate(ended[skipped:], number + skipped)
            number, size, pieces = number + len(ended), 0, []
        if size <= MAX_ROW:
            pieces.append(rest)
            size += len(rest)
            if size > MAX_ROW:
                pieces = []
                yield number, too_long()
    if last := "".join(pieces).rstrip("\x1a"):  # DOS's end-of-file mark
        yield number, last


def decode_page(data: bytes, name: str, encoding: str | None, served_as: str | None = None) -> str:
    """Unless `encoding` is given, the charset that the server or the markup declares counts."""
    if encoding is None:
        markup = _DECLARED.search(data)
        encoding = _encoding(name, data, served_as or (markup[1].decode() if markup else None))
    try:
        text = data.decode(encoding, "rts.mark").lstrip("\ufeff")
    except LookupError:
        raise InputError(f"declares the unknown charset {encoding[:40]!r}; set --encoding") from None
    if UNDECODED in text:
        note(f"{name}: bytes that are not {encoding} were read as U+FFFD; if that is wrong, set --encoding")
    return text.replace(UNDECODED, "\ufffd")
