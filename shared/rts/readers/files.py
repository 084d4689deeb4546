"""Picks each file's reader, and reports what cannot be read with its place."""

import collections
import itertools
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

import msgspec

from rts.errors import InputError
from rts.readers import OnError, Paths, dates, delimited, formats, jsons
from rts.readers.decoding import MAX_ROW, UNDECODED, decode_page, lines, text_blocks, too_long, undecoded
from rts.readers.items import document_from_item
from rts.readers.options import Fields, Noted, ReadOptions, Row, note
from rts.readers.position import Position
from rts.readers.sources import Source, existing, is_output, sources
from rts.records import Document

RUN_LISTED = 5


class File:
    """One file's records."""

    def __init__(self, source: Source, options: ReadOptions, on_error: OnError) -> None:
        self.source = source
        self.options = options
        self.on_error = on_error
        self.fields = options.fields
        self.plain_text = self.is_web = False
        self._cause, self._repeats = "", 0
        self._first: int | str = ""
        self._last: int | str = ""

    def report(self, where: int | str, error: Exception) -> None:
        self.on_error(InputError(f"{self.place(where)}: {error}"))

    def place(self, where: int | str) -> str:
        return f"{self.source.name}:{where}" if where else self.source.name

    def documents(self, rows: Iterator[Row] | None = None) -> Iterator[Document]:
        """`rows` are the file's own, as the caller has altered them."""
        options = self.options
        rows = dates.in_one_order(rows or self.rows(), options.fields, options.date_order, self.source)
        for where, record in self.records(rows):
            try:
                if isinstance(record, InputError):
                    raise record
                document = document_from_item(record, self.fields)
            except InputError as error:
                self._refuse(where, error)
                continue
            if self._repeats:
                self._end_run()
            yield document
        self._end_run()

    def records(self, rows: Iterator[Row]) -> Iterator[tuple[int | str, dict[str, Any] | InputError]]:
        """The rows, less what is only counted in a note at the end."""
        noted, empty = collections.Counter[str](), True
        for where, record in rows:
            if isinstance(record, Noted):
                noted[record.what] += record.count
            else:
                empty = False
                yield where, record
        for what, count in noted.items():
            note(f"{self.source.name}: {what} ({count:,})")
        if empty:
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

    def rows(self) -> Iterator[Row]:
        position = self.source.position
        try:
            for row in self._rows():
                position.rows += type(row[1]) is dict
                yield row
        except Exception as error:  # Each codec and parser has its own errors for damaged data.
            yield "", _explained(error)

    def _rows(self) -> Iterator[Row]:
        source, options = self.source, self.options
        if not (head := source.head()):
            return iter(())
        declared = formats.by_content(head, formats.FORMATS.get(source.suffix))
        kind = "xml" if options.format == "feed" and declared == "xml" else options.format or declared
        if kind == "xlsx":
            from rts.readers.workbook import workbook

            return workbook(source, options)
        if kind in ("html", "feed", "xml", "warc"):
            return self._web(kind)
        blocks = text_blocks(source, options.encoding)
        start = next(blocks, "")
        blocks = itertools.chain([start], blocks)
        kind = options.format or formats.by_text(source, start, kind, options)
        if kind in ("csv", "tsv"):
            if kind == "tsv":
                options = msgspec.structs.replace(options, delimiter="\t")
            return delimited.delimited(source.name, start, blocks, options)
        if kind in ("json", "jsonl"):
            return (jsons.json_values if kind == "json" else jsons.json_lines)(blocks, options.fields)
        self.fields, self.plain_text = Fields(), True
        return _lines(blocks) if kind == "lines" else self._whole(blocks, kind)

    def _file_name(self) -> str:
        return self.source.member or PurePosixPath(self.source.name).name

    def _whole(self, blocks: Iterator[str], kind: str) -> Iterator[Row]:
        text = ""
        for block in blocks:
            if len(text := text + block) > MAX_ROW:
                raise too_long()
        if UNDECODED in text:
            raise undecoded()
        if kind == "markdown":
            from rts.readers.markdown import post

            yield "", post(text) | {"file": self._file_name()}
        else:
            yield "", {"text": text.strip(), "file": self._file_name()}

    def _web(self, kind: str) -> Iterator[Row]:
        from rts.readers import feeds, web

        source, encoding = self.source, self.options.encoding
        if kind == "xml":
            return feeds.items(source.whole(feeds.MAX_FEED_BYTES), source.name, encoding, self.fields)
        self.fields, self.is_web = Fields(keep=self.fields.keep), True
        if kind == "warc":
            return web.warc(source, encoding)
        if kind == "feed":
            entries = list(feeds.feed(source.whole(feeds.MAX_FEED_BYTES), source.name, encoding))
            source.position.announce(len(entries))
            return iter(entries)
        html = decode_page(source.whole(MAX_ROW), source.name, encoding)
        return (("", record) for record in web.page(html, {"file": self._file_name()}))


def _lines(blocks: Iterator[str]) -> Iterator[Row]:
    for number, line in lines(blocks):
        if isinstance(line, InputError):
            yield number, line
        elif line := line.strip():
            yield number, undecoded() if UNDECODED in line else {"text": line}


def _explained(error: Exception) -> InputError:
    if isinstance(error, InputError):
        return error
    if isinstance(error, OSError) and error.strerror:
        return InputError(f"{error.strerror}; check the path and its permissions")
    cause = " ".join(str(error).split())[:200] or type(error).__name__
    return InputError(f"damaged or cut short ({cause}); get a whole copy, or set --input-format")


def files(
    paths: Paths, options: ReadOptions, on_error: OnError, position: Position | None = None
) -> Iterator[File]:
    """Checks the paths now, and opens them when iterated."""
    names = existing(paths)
    outputs = [name for name in names if is_output(name, options.output)]
    if outputs and outputs == names:
        raise InputError(f"{names[0]}: this is also where the results go; write them to another file")
    for name in outputs:
        note(f"{name}: not read, since it is where the results go")
    inputs, position = [name for name in names if name not in outputs], position or Position()
    return (file for name in inputs for file in _files(name, options, on_error, position))


def _files(name: str, options: ReadOptions, on_error: OnError, position: Position) -> Iterator[File]:
    found = skipped = 0
    example = ""
    for source in sources(name, options.output, position):
        if isinstance(source, tuple):
            on_error(InputError(f"{source[0]}: {_explained(source[1])}"))
        elif source.member is not None and not options.format and not formats.is_readable(source):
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


def documents(
    paths: Paths, options: ReadOptions, on_error: OnError, position: Position | None
) -> Iterator[Document]:
    opened = files(paths, options, on_error, position)
    return (document for file in opened for document in file.documents())
