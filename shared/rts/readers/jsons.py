"""JSON and JSON Lines, a value at a time."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from rts.errors import InputError
from rts.readers.decoding import MAX_ROW, UNDECODED, lines, too_long, undecoded
from rts.readers.fields import layout_of
from rts.readers.items import bad_json, parse_json
from rts.readers.nested import rows, search
from rts.readers.options import Fields, Noted, Row
from rts.readers.sources import BLOCK

_FILLER = re.compile(r"(?:[\s,\ufeff\x1a\x1e]+|//[^\n]*\n|```\w*)*+")
_TOO_LARGE = Noted("passed over values that are not records, in an object too large to be read whole")
_raw_decode = json.JSONDecoder(strict=False).raw_decode


def json_lines(blocks: Iterable[str], fields: Fields) -> Iterator[Row]:
    for number, line in lines(blocks):
        if isinstance(line, InputError):
            yield number, line
        elif UNDECODED in line:
            yield number, undecoded()
        elif (line := line.strip(" \t\r\xa0\x1e\ufeff,")) and not line.startswith(("#", "//", "```")):
            try:
                value = parse_json(line)
            except InputError as error:
                yield number, error
                continue
            usual = type(value) is dict and type(value.get("text")) is str and not fields.named
            if usual and not layout_of(tuple(value), fields).nested:
                yield number, value
            else:
                yield from rows(number, value, fields)


class _Window:
    """The part of a JSON text that is being read. Unlike an event parser, it knows lines and can resume."""

    def __init__(self, blocks: Iterable[str]) -> None:
        self.blocks = iter(blocks)
        self.text = ""
        self.at = 0
        self.line = 1
        self.indent: str | None = ""  # what precedes the position on its line, if only white space

    def more(self) -> bool:
        """Take a block, or for a long value as much again as is held, so that decoding stays linear."""
        pieces = [self.text[self.at :]]
        wanted = len(pieces[0]) - BLOCK
        for block in self.blocks:
            pieces.append(block)
            if (wanted := wanted - len(block)) <= 0:
                break
        self.text, self.at = "".join(pieces), 0
        return len(pieces) > 1

    def move(self, to: int) -> None:
        passed, self.at = self.text[self.at : to], to
        self.line += passed.count("\n")
        _, newline, tail = passed.rpartition("\n")
        before = "" if newline else self.indent
        self.indent = None if before is None or tail.strip() or len(before) > 200 else before + tail

    def peek(self) -> str:
        """The next character that matters, or "" at the end."""
        while True:
            self.move(_FILLER.match(self.text, self.at).end())  # type: ignore[union-attr]
            if self.at < len(self.text) or not self.more():
                return self.text[self.at : self.at + 1]

    def value(self) -> Any:
        """The next value; OverflowError if it is longer than a row may be."""
        while True:
            try:
                value, end = _raw_decode(self.text, self.at)
            except json.JSONDecodeError as error:
                # A value that is only cut off fails in a string, or within an escape's length of the end.
                cut = error.msg.startswith("Unterminated") or error.pos > len(self.text) - 12
                if cut and len(self.text) - self.at > MAX_ROW:
                    raise OverflowError from None
                lines_in = self.text.count("\n", self.at, error.pos)
                if not (cut and self.more()):
                    error.lineno = self.line + lines_in
                    raise
                continue
            if isinstance(value, int | float) and end > len(self.text) - 3:
                end -= self.at
                if self.more():
                    continue  # The number may go on in the next block.
            damaged = self.text.find(UNDECODED, self.at, end) >= 0
            self.move(end)
            return undecoded() if damaged else value

    def resume(self) -> bool:
        """Go to the next object that starts a line at this one's indentation."""
        if self.indent is None:
            return False
        marker = f"\n{self.indent}{{"
        while (found := self.text.find(marker, self.at)) < 0:
            self.move(max(self.at, len(self.text) - len(marker)))
            if not self.more():
                return False
        self.move(found + 1)
        return True


def json_values(blocks: Iterable[str], fields: Fields) -> Iterator[Row]:
    """Arrays are read an item at a time, and so is an object that is too large to be a record."""
    window = _Window(blocks)
    inside: list[str] = []
    count = 0
    while char := window.peek():
        if inside and char == inside[-1]:
            inside.pop()
            window.move(window.at + 1)
            continue
        if char == "[" or (char == ":" and inside[-1:] == ["}"]):
            inside += ["]"] * (char == "[")
            window.move(window.at + 1)
            continue
        count += 1
        where = window.line if window.indent is not None else f"{window.line} (item {count})"
        try:
            value = window.value()
        except (OverflowError, ValueError, RecursionError) as error:
            if isinstance(error, OverflowError) and char == "{":
                inside.append("}")
                window.move(window.at + 1)
                continue
            line = getattr(error, "lineno", window.line)
            problem = too_long() if isinstance(error, OverflowError) else bad_json(error)
            if window.resume():
                yield line, problem
                continue
            yield line, InputError(f"{problem} (nothing after it was read)")
            return
        if isinstance(value, InputError):
            yield where, value
        elif "}" not in inside or (inside[-1] == "]" and isinstance(value, dict)) or search(value, fields):
            yield from rows(where, value, fields)
        elif isinstance(value, dict) or (isinstance(value, str) and inside[-1] == "]"):
            yield where, _TOO_LARGE
    if inside:
        yield window.line, InputError("the JSON ends before its closing bracket; the file may be cut short")
