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

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_META_CHARSET = re.compile(rb"""<meta\s[^<>]{0,200}charset\s*=\s*["']?([\w-]+)""", re.IGNORECASE)
_LATIN = re.compile(r"(us-)?ascii|iso[-_]?8859-1|latin-?1", re.IGNORECASE)
_UTF8_AS_CP1252 = re.compile("â€|ðŸ|[ÂÃ][\xa0-\xbf]")


def undecoded() -> InputError:
    return InputError(
        "bytes outside the file's encoding; correct them, or set --encoding, as in utf-8 or latin-1"
    )


def too_long() -> InputError:
    return InputError(f"longer than {MAX_ROW:,} characters, the limit for one row; split it")


def _sniff(name: str, data: bytes, declared: str | None = None) -> str:
    """A Unicode encoding if the bytes are in one, else the declared one, else Windows-1252."""
    import chardet

    # The first line that is not ASCII decides, so that a damaged row further on cannot outvote the good ones.
    lines = (line for line in data.splitlines() if not line.isascii())
    sample = data if b"\0" in data[:4] else next(lines, data) + b"\n"
    found = chardet.detect(
        sample, include_encodings=_UNICODE, no_match_encoding=None, max_bytes=len(sample) + 1
    )
    if not (encoding := found["encoding"] or declared) and b"\0" not in sample:
        note(f"{name}: not UTF-8, so read as Windows-1252; if that is wrong, set --encoding")
    return encoding or "cp1252"


def _decoded(source: Source, encoding: str | None) -> Iterator[str]:
    blocks = iter(lambda: source.read(BLOCK), b"")
    sniffed = encoding is None
    if encoding is None:
        for block in blocks:
            if not block.isascii() or b"\0" in block[:4]:
                encoding = _sniff(source.name, block)
                blocks = itertools.chain([block], blocks)
                break
            yield block.decode("ascii")
    for text in codecs.iterdecode(blocks, encoding or "ascii", "rts.mark"):
        yield _UTF8_AS_CP1252.sub(UNDECODED, text) if sniffed and encoding == "cp1252" else text


def text_blocks(source: Source, encoding: str | None) -> Iterator[str]:
    """The text as it arrives, with "\\n" ending its lines. The first block holds a whole line if it can."""
    blocks = _decoded(source, encoding)
    head = ""
    for block in blocks:
        head += block
        if "\n" in head.lstrip() or len(head) >= 16 * BLOCK:
            break
    head = head.lstrip("\ufeff")
    if head.count("\0") > max(2, len(head) // 100) or head.startswith("%PDF-"):
        raise InputError("not a text file; save it as text, CSV or JSON, or set --encoding")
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
        meta = _META_CHARSET.search(data)
        declared = served_as or (meta[1].decode() if meta else None)
        # As in browsers, these names mean Windows-1252.
        declared = "cp1252" if declared and _LATIN.fullmatch(declared) else declared
        encoding = "ascii" if data.isascii() and b"\0" not in data[:4] else _sniff(name, data, declared)
    try:
        text = data.decode(encoding, "rts.mark").lstrip("\ufeff")
    except LookupError:
        raise InputError(f"declares the unknown charset {encoding[:40]!r}; set --encoding") from None
    if UNDECODED in text:
        note(f"{name}: bytes that are not {encoding} were read as U+FFFD; if that is wrong, set --encoding")
    return text.replace(UNDECODED, "\ufffd")
