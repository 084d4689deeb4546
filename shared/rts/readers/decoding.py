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

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_UTF8_AS_CP1252 = re.compile("â€|ðŸ|[ÂÃ][\xa0-\xbf]")


def undecoded() -> InputError:
    return InputError("holds bytes that are not in the file's encoding; correct them, or set --encoding")


def too_long() -> InputError:
    return InputError(f"longer than {MAX_ROW:,} characters, the limit for one row; split it")


def _sniff(source: Source, block: bytes) -> str:
    import chardet

    # The first line that is not ASCII decides, so that a damaged row further on cannot outvote the good ones.
    lines = (line for line in block.splitlines() if not line.isascii())
    sample = block if b"\0" in block[:4] else next(lines, block) + b"\n"
    found = chardet.detect(sample, include_encodings=_ENCODINGS, max_bytes=len(sample), compat_names=False)
    if found["encoding"] == "cp1252":
        note(f"{source.name}: not UTF-8, so read as Windows-1252; if that is wrong, set --encoding")
    return found["encoding"] or "utf-8"


def _decoded(source: Source, encoding: str | None) -> Iterator[str]:
    blocks = iter(lambda: source.read(BLOCK), b"")
    sniffed = encoding is None
    if encoding is None:
        for block in blocks:
            if not block.isascii() or b"\0" in block[:4]:
                encoding = _sniff(source, block)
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
        if "\n" in head.lstrip() or len(head) >= BLOCK:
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


def decode_page(data: bytes, name: str, declared: str | None) -> str:
    """A page in the charset that its server or its own markup declares."""
    import chardet

    encoding = (
        declared
        or chardet.detect(data, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=len(data) + 1)[
            "encoding"
        ]
        or "utf-8"
    )
    try:
        # As in browsers, these two names mean Windows-1252.
        encoding = "cp1252" if codecs.lookup(encoding).name in ("ascii", "iso8859-1") else encoding
        text = data.decode(encoding, "rts.mark").lstrip("\ufeff")
    except LookupError:
        raise InputError(f"declares the unknown charset {encoding[:40]!r}; set --encoding") from None
    if UNDECODED in text:
        note(f"{name}: bytes that are not {encoding} were read as U+FFFD; if that is wrong, set --encoding")
    return text.replace(UNDECODED, "\ufffd")
