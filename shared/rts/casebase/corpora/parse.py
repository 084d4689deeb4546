"""A source's files, read into labelled rows. Only the fields that the manifest lists are looked at."""

import csv
import gzip
import io
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import msgspec
from python_calamine import CalamineError, CalamineWorkbook

from rts.casebase.corpora.manifest import File, Polarity, Source
from rts.errors import InputError
from rts.records import label_of

Record = Mapping[str, Any]
_MISDESCRIBED = (ValueError, LookupError, csv.Error, gzip.BadGzipFile, zipfile.BadZipFile, CalamineError)


class Row(NamedTuple):
    """`label` is None where the row has no usable rating or label, or the manifest leaves it out."""

    fields: list[str]
    label: Polarity | None
    rating: float | None


def rows(source: Source, folder: Path) -> Iterator[Row]:
    """Every row of the source, usable or not, in the manifest's order of files."""
    for file in source.files:
        try:
            found = [_row(record, source, file) for record in records(source, file, folder)]
        except _MISDESCRIBED as error:
            raise InputError(
                f"{file.path} is not as the manifest describes {source.name} "
                f"({type(error).__name__}: {error}); correct the manifest"
            ) from None
        if not any(row.label for row in found):
            raise InputError(
                f"no row of {file.path} has a rating or label; correct {source.name} in the manifest"
            )
        yield from found


def _row(record: Record, source: Source, file: File) -> Row:
    fields = [text for name in source.text if isinstance(text := record[name], str)]
    if any(record[name] != value for name, value in source.only.items()):
        return Row(fields, None, None)
    if source.scale:
        rating = _stars(record.get(source.rating), *source.scale)
        return Row(fields, None if rating is None else label_of(rating), rating)
    return Row(fields, file.label or source.labels.get(str(record.get(source.label))), None)


def _stars(value: Any, low: float, high: float) -> float | None:
    try:
        given = float(value)
    except (TypeError, ValueError):
        return None
    # Rounded, so that a rating exactly on a label's boundary does not fall either way by float error.
    return round(1 + 4 * (given - low) / (high - low), 3) if low <= given <= high else None


def records(source: Source, file: File, folder: Path) -> Iterable[Record]:
    """The fields of each row of one file."""
    data = _unwrap(folder / source.place(file))
    if source.format == "xml":
        return ({"element": element} for element in ElementTree.fromstring(data))
    if source.format == "xlsx":
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        header, *table = book.get_sheet_by_index(0, load_merged_cells=False).to_python()
        return (dict(zip(map(str, header), cells, strict=True)) for cells in table)
    text = data.decode(source.encoding)
    if source.format == "csv":
        return csv.DictReader(io.StringIO(text, newline=""))
    if source.format == "jsonl":
        return msgspec.json.Decoder(dict[str, Any]).decode_lines(text)
    if source.format == "json":
        return _nested(msgspec.json.decode(text), source.text[0])
    match = re.compile(source.pattern).fullmatch
    lines = [found.groupdict() if (found := match(line)) else {"text": ""} for line in _lines(text)]
    if file.labels_file:
        labels = _lines(_unwrap(folder / source.place(file.labels_file)).decode(source.encoding))
        return [{**record, source.label: label} for record, label in zip(lines, labels, strict=True)]
    return lines


def _unwrap(path: Path) -> bytes:
    if path.suffix == ".zip":
        with zipfile.ZipFile(path) as archive:
            return archive.read(max(archive.infolist(), key=lambda member: member.file_size))
    return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()


def _lines(text: str) -> list[str]:
    """Not `splitlines`: it also breaks at separators inside texts, which would shift the labels."""
    return [line.removesuffix("\r") for line in text.removesuffix("\n").split("\n")]


def _nested(node: Any, key: str) -> Iterator[Record]:
    if isinstance(node, dict) and key in node:
        yield node
    elif isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from _nested(child, key)
