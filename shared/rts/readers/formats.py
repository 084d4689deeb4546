"""Which format a file is in, by its name and its first bytes."""

import re

from rts.errors import InputError
from rts.readers import delimited
from rts.readers.options import ReadOptions, note
from rts.readers.sources import Source

_SUFFIXES = {
    "jsonl": ".jsonl .ndjson .jl .jsonlines",
    "json": ".json",
    "csv": ".csv .tsv .tab .psv",
    "xlsx": ".xlsx .xlsm .xlsb .xls .ods",
    "markdown": ".md .markdown",
    "txt": ".txt .text",
    "html": ".html .htm .xhtml .shtml .php .asp .aspx .jsp",
    "feed": ".rss .atom .xml .rdf",
    "warc": ".warc .wet",
}
FORMATS = {suffix: kind for kind, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}

_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_ROOT = re.compile(rb"(?s)(?:\s+|<\?.*?\?>|<!--.*?-->)*+<(?:!doctype\s+)?(?:\w+:)?([\w-]+)")
# Formats that are written in plain characters, but whose lines are not texts.
_NOT_READ = {
    "a PDF or PostScript file": r"%PDF-|%!PS",
    "an RTF file": r"\{\\rtf",
    "e-mail": r"(From \S+ .*\d{4}|(?i:from|received|return-path|delivered-to|mime-version): .*(@|\d\.\d)).*\n"
    r"([\w-]+:|[ \t])",
    "a calendar or an address book": r"BEGIN:V(CALENDAR|CARD)",
}


def by_content(head: bytes, named: str | None) -> str | None:
    """The format that the first bytes declare, else the one that the name does."""
    if head.startswith(_WORKBOOK):
        return "xlsx"
    if re.match(rb"WARC/\d", head):
        return "warc"
    start = head[:4096].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").lower()
    if named not in ("csv", "markdown") and (root := _ROOT.match(start)):
        # A feed may come after a server's warnings, and an item may have a field called `body`.
        if root[1] not in (b"html", b"items") and re.search(rb"<(\w+:)?(rss|feed|rdf)[\s>]", start):
            return "feed"
        xml = named == "feed" or (start.startswith(b"<?xml") and named != "html")
        if root[1] == b"items" or (xml and root[1] != b"html"):
            return "xml"
        if re.search(rb"<(html|!doctype html|head|body)[\s>]", start):
            return "html"
    return "csv" if named == "xlsx" else named  # Web applications export CSV under that name.


def by_text(source: Source, head: str, named: str | None, options: ReadOptions) -> str:
    """The format of a file that `by_content` leaves open, from the start of its text."""
    start = head.lstrip()
    for what, signature in _NOT_READ.items():
        if re.match(signature, start):
            raise InputError(f"{what}, which RTS does not read; save its text as plain text or CSV")
    if named == "jsonl":
        return "json" if re.match(r"\[\s*\{|[\[{][ \t]*\n", start) else named
    if named == "json" or (named in (None, "txt") and re.match(r'\{\s*["}]|\[\s*[{"\]]|[\[{]\s*$', start)):
        return "jsonl" if re.match(r"\{[^\n]*\}[ \t]*\n|\{[^\n]+\n+\{", start) else "json"
    if named in ("csv", "markdown"):
        return named
    told = source.member is None and (options.columns or options.delimiter or options.fields.named)
    top = start.split("\n", 10)[:10]
    if 2 * sum(line.startswith('{"') for line in top) >= max(sum(map(bool, top)), 1):
        return "jsonl"  # whose first line is damaged
    if told or delimited.is_table(head, options):
        return "csv"
    if source.member is not None:
        return "text"
    if named is None and (kind := _media_type(source.suffix)):
        raise InputError(f"{kind}, which RTS does not read; if each line is a text, set --input-format lines")
    if re.search(r"\S\n\n+\S", head):
        note(f"{source.name}: each line is one document; to read it whole, set --input-format text")
    return "lines"


def _media_type(suffix: str) -> str | None:
    """What a suffix is known to stand for, other than plain text."""
    import mimetypes

    kind = mimetypes.MimeTypes().types_map[True].get(suffix)
    return None if kind in ("text/plain", "application/octet-stream") else kind


def is_readable(source: Source) -> bool:
    """For a file that was not named. A site's mirror has pages with any name, beside images and scripts."""
    if source.suffix in FORMATS and source.suffix != ".xml":
        return True
    head = source.head()
    kind = by_content(head, None)
    return kind in ("html", "warc", "feed") or (kind == "xml" and b"<items>" in head[:4096])
