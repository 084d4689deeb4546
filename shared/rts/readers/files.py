"""Picks each file's reader, and reports what cannot be read with its place."""

import itertools
import re
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath
from typing import Any, TypeVar

import msgspec

from rts.errors import InputError
from rts.readers import OnError, Paths, delimited, jsons
from rts.readers.decoding import MAX_ROW, UNDECODED, lines, text_blocks, too_long, undecoded
from rts.readers.items import document_from_item
from rts.readers.options import Fields, ReadOptions, Row, note
from rts.readers.sources import Source, existing, is_output, sources
from rts.records import Document

_SUFFIXES = {
    "jsonl": ".jsonl .ndjson .jl .jsonlines",
    "json": ".json",
    "csv": ".csv .tsv .tab .psv",
    "xlsx": ".xlsx .xlsm .xlsb .xls .ods",
    "text": ".md .markdown",
    "txt": ".txt .text",
    "html": ".html .htm .xhtml .shtml .php .asp .aspx .jsp",
    "feed": ".rss .atom .xml .rdf",
    "warc": ".warc .wet",
}
FORMATS = {suffix: kind for kind, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
RUN_LISTED = 5
_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

T = TypeVar("T")


class File:
    """One file's records."""

    def __init__(self, source: Source, options: ReadOptions, on_error: OnError) -> None:
        self.source = source
        self.options = options
        self.on_error = on_error
        self.fields = options.fields
        self.plain_text = False
        self._cause, self._repeats = "", 0
        self._first: int | str = ""
        self._last: int | str = ""

    def report(self, where: int | str, error: Exception) -> None:
        self.on_error(_located(f"{self.source.name}:{where}" if where else self.source.name, error))

    def convert(self, make: Callable[[dict[str, Any], Fields], T]) -> Iterator[T]:
        """Each record as `make` turns it out."""
        where = None
        for where, record in self._guarded():
            if isinstance(record, Exception):
                self._refuse(where, record)
                continue
            try:
                made = make(record, self.fields)
            except InputError as error:
                self._refuse(where, error)
                continue
            if self._repeats:
                self._end_run()
            yield made
        self._end_run()
        if where is None:
            note(f"{self.source.name}: holds no documents")

    def _refuse(self, where: int | str, error: Exception) -> None:
        """A long run of rows with one fault, such as a missing column, is reported as a range."""
        if str(error) != self._cause:
            self._end_run()
        self._cause, self._last = str(error), where
        self._repeats += 1
        if self._repeats <= RUN_LISTED:
            self.report(where, error)
        elif self._repeats == RUN_LISTED + 1:
            self._first = where

    def _end_run(self) -> None:
        unlisted, self._repeats = self._repeats - RUN_LISTED, 0
        if unlisted == 1:
            self.report(self._last, InputError(self._cause))
        elif unlisted > 1:
            self.report(
                f"{self._first} to {self._last}", InputError(f"{unlisted:,} more rows: {self._cause}")
            )

    def _guarded(self) -> Iterator[tuple[int | str, dict[str, Any] | Exception]]:
        try:
            yield from self._rows()
        except Exception as error:  # Each codec and parser has its own errors for damaged data.
            yield "", error

    def _rows(self) -> Iterator[Row]:
        source, options = self.source, self.options
        if not (head := source.head()):
            return iter(())
        kind = options.format or _by_content(head, FORMATS.get(source.suffix))
        if kind == "xlsx":
            from rts.readers.workbook import workbook

            return workbook(source, options)
        if kind in ("html", "feed", "warc"):
            self.fields = Fields(keep=options.fields.keep)
            return self._web(kind)
        blocks = text_blocks(source, options.encoding)
        start = next(blocks, "")
        blocks = itertools.chain([start], blocks)
        kind = options.format or self._by_text(start, kind)
        if kind in ("csv", "tsv"):
            if kind == "tsv":
                options = msgspec.structs.replace(options, delimiter="\t")
            return delimited.delimited(source.name, start, blocks, options)
        if kind in ("json", "jsonl"):
            return (jsons.json_values if kind == "json" else jsons.json_lines)(blocks, options.fields)
        self.fields, self.plain_text = Fields(), True
        return _lines(blocks) if kind == "lines" else self._whole(blocks)

    def _by_text(self, head: str, kind: str | None) -> str:
        start = head.lstrip()
        if kind == "jsonl":
            return "json" if re.match(r"\[\s*\{|[\[{][ \t]*\n", start) else kind
        if kind == "json" or (kind in (None, "txt") and re.match(r'\{\s*["}]|\[\s*[{"\]]|[\[{]\s*$', start)):
            return "jsonl" if re.match(r"\{[^\n]*\}[ \t]*\n|\{[^\n]+\n+\{", start) else "json"
        if kind in ("csv", "text"):
            return kind
        options, member = self.options, self.source.member
        told = member is None and (options.columns or options.delimiter or options.fields.named)
        top = start.split("\n", 10)[:10]
        if 2 * sum(line.startswith('{"') for line in top) >= max(sum(map(bool, top)), 1):
            return "jsonl"  # whose first line is damaged
        if told or delimited.is_table(head, options):
            return "csv"
        if member is not None:
            return "text"
        if re.search(r"\S\n\n+\S", head):
            note(f"{self.source.name}: each line is one document; to read it whole, set --input-format text")
        return "lines"

    def _file_name(self) -> str:
        return self.source.member or PurePosixPath(self.source.name).name

    def _whole(self, blocks: Iterator[str]) -> Iterator[Row]:
        text = ""
        for block in blocks:
            if len(text := text + block) > MAX_ROW:
                raise too_long()
        yield "", undecoded() if UNDECODED in text else {"text": text.strip(), "file": self._file_name()}

    def _web(self, kind: str) -> Iterator[Row]:
        from rts.readers import web

        source, encoding = self.source, self.options.encoding
        if kind == "warc":
            yield from web.warc(source, encoding)
        elif kind == "feed":
            yield from web.feed(source.whole(web.MAX_FEED_BYTES), source.name, encoding)
        else:
            yield "", web.page(source.whole(MAX_ROW), source.name, encoding) | {"file": self._file_name()}


def _by_content(head: bytes, named: str | None) -> str | None:
    """The format that the first bytes declare, else the one that the name does."""
    if head.startswith(_WORKBOOK):
        return "xlsx"
    if re.match(rb"WARC/\d", head):
        return "warc"
    start = head[:4096].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").lower()
    if named not in ("csv", "text") and start.startswith(b"<"):
        if root := re.search(rb"<(?:\w+:)?(rss|feed|rdf|html|!doctype html|head|body)[\s>]", start):
            return "feed" if root[1] in (b"rss", b"feed", b"rdf") else "html"
        if named is None and start.startswith(b"<?xml"):
            return "feed"
    return "csv" if named == "xlsx" else named  # Web applications export CSV under that name.


def _lines(blocks: Iterator[str]) -> Iterator[Row]:
    for number, line in lines(blocks):
        if isinstance(line, InputError):
            yield number, line
        elif line := line.strip():
            yield number, undecoded() if UNDECODED in line else {"text": line}


def _located(place: str, error: Exception) -> InputError:
    if isinstance(error, InputError):
        return InputError(f"{place}: {error}")
    if isinstance(error, OSError) and error.strerror:
        return InputError(f"{place}: {error.strerror}; check the path and its permissions")
    cause = " ".join(str(error).split())[:200] or type(error).__name__
    return InputError(f"{place}: damaged or cut short ({cause}); get a whole copy, or set --input-format")


def files(paths: Paths, options: ReadOptions, on_error: OnError) -> Iterator[File]:
    """Checks the paths now, and opens them when iterated."""
    names = existing(paths)
    outputs = [name for name in names if is_output(name, options.output)]
    if outputs and outputs == names:
        raise InputError(f"{names[0]}: this is also where the results go; write them to another file")
    for name in outputs:
        note(f"{name}: not read, since it is where the results go")
    return (file for name in names if name not in outputs for file in _files(name, options, on_error))


def _files(name: str, options: ReadOptions, on_error: OnError) -> Iterator[File]:
    found = skipped = 0
    example = ""
    for source in sources(name, options.output):
        if isinstance(source, tuple):
            on_error(_located(*source))
        elif source.member is not None and not options.format and not _is_readable(source):
            skipped, example = skipped + 1, example or source.member
            continue
        else:
            yield File(source, options, on_error)
        found += 1
    if not found:
        on_error(
            InputError(f"{name}: holds no file in a known format; to read its files, set --input-format")
        )
    elif skipped:
        note(f"{name}: passed over {skipped:,} of its files, in no known format, such as {example}")


def _is_readable(source: Source) -> bool:
    """A site's mirror has pages with any name, beside its images and scripts."""
    if source.suffix in FORMATS and source.suffix != ".xml":
        return True
    head = source.head()
    return _by_content(head, None) in ("html", "warc") or bool(
        re.search(rb"<(rss|feed|rdf:RDF)[\s>]", head[:4096])
    )


def documents(paths: Paths, options: ReadOptions, on_error: OnError) -> Iterator[Document]:
    opened = files(paths, options, on_error)
    return (document for file in opened for document in file.convert(document_from_item))
