"""Paths as streams of bytes: folders are walked, and compressed files and archives are opened."""

import contextlib
import importlib
import io
import itertools
import os
import re
import stat
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import IO, Any

from rts.errors import InputError
from rts.readers import Paths
from rts.readers.position import Position

BLOCK = 1 << 16
MAX_EXPANSION = 500  # Prose shrinks about 4 times and repetitive JSON about 30.
FREE_EXPANSION = 10_000_000  # bytes; below this, the ratio is not checked
MAX_NESTING = 3

_CODECS = {
    rb"\x1f\x8b": "gzip",
    rb"BZh[1-9](1AY&SY|\x17rE8P)": "bz2",
    rb"\xfd7zXZ\x00": "lzma",
    rb"\x28\xb5\x2f\xfd": "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd",
}
_WRAPPERS = {".gz", ".bz2", ".xz", ".zst", ".zip", ".tar", ".tgz"}
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "META-INF/manifest.xml"}


class Meter:
    """Counts a file's bytes as stored, to catch a decompression bomb at any depth of wrapping."""

    def __init__(self) -> None:
        self.stored = 0
        self.exceeded = False

    def check(self, expanded: int) -> None:
        if expanded > max(FREE_EXPANSION, MAX_EXPANSION * self.stored):
            self.exceeded = True
            raise InputError(
                f"expands to over {MAX_EXPANSION} times its size, which is the limit; "
                "if you trust it, unpack it first"
            )


class Source(io.RawIOBase):
    """One file's bytes. A read returns what has arrived, so a slow pipe's rows are not held back."""

    def __init__(
        self,
        name: str,
        file: IO[bytes],
        position: Position,
        *,
        member: str | None = None,
        outer: "Source | None" = None,
        weight: float = 1,
    ) -> None:
        """Each byte that is read moves `position` on by `weight`: 0 if reading it moves the outer source."""
        self.position, self.weight = position, weight
        self.name = name
        self.member = member  # its path inside a folder or an archive, if it was not named itself
        self.file = file
        self.depth: int = outer.depth + 1 if outer else 0
        self.meter: Meter = outer.meter if outer else Meter()
        self._read: Callable[[int], bytes] = getattr(file, "read1", file.read)
        self._ahead = b""
        self._total = 0
        self._copy: IO[bytes] | None = None

    @property
    def suffix(self) -> str:
        """The extension under any compression's."""
        suffixes = PurePosixPath(self.name.lower()).suffixes
        return next((suffix for suffix in reversed(suffixes) if suffix not in _WRAPPERS), "")

    def _pull(self, size: int) -> bytes:
        data = self._read(size)
        self._total += len(data)
        if self.depth:
            self.meter.check(self._total)
        return data

    def head(self) -> bytes:
        """The first bytes, without using them up."""
        while len(self._ahead) < 8 and b"\n" not in self._ahead and (data := self._pull(BLOCK)):
            self._ahead += data
        return self._ahead

    def read(self, size: int = -1) -> bytes:
        if size < 0:
            return b"".join(iter(lambda: self.read(BLOCK), b""))
        data, self._ahead = self._ahead[:size], self._ahead[size:]
        data = data or self._pull(size)
        self.position.bytes += self.weight * len(data)
        if not self.depth:
            self.meter.stored = self.tell()
        return data

    def readinto(self, buffer: Any) -> int:
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._total - len(self._ahead)

    def whole(self, limit: int) -> bytes:
        """All the bytes, for a format that cannot be read in pieces."""
        data = bytearray()
        while block := self.read(BLOCK):
            data += block
            if len(data) > limit:
                raise InputError(f"larger than {limit:,} bytes, the limit for this format; split it")
        return bytes(data)

    def seekable_file(self) -> IO[bytes]:
        """The same bytes with random access, which zip files need. Call it before any read."""
        if self.depth or not self.file.seekable():
            self.file = self._copy = tempfile.TemporaryFile()  # noqa: SIM115 (closed with the source)
            self._copy.write(self._ahead)
            self._copy.writelines(iter(lambda: self._pull(BLOCK), b""))
        if not self.depth:
            self.meter.stored = self.file.seek(0, os.SEEK_END)
        self.file.seek(0)
        return self.file

    def close(self) -> None:
        if self._copy:
            self._copy.close()
        super().close()


# An open source, or the name of what could not be opened and why.
Opened = Iterator[Source | tuple[str, Exception]]


def existing(paths: Paths) -> list[str]:
    """Fail on a mistyped path before work is done on the others."""
    names = [os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    for name in names:
        if name == "-" and sys.stdin is None:
            raise InputError("standard input is closed; give a file's path")
        if name != "-" and not (name and os.path.exists(name)):  # noqa: PTH110 (Path raises on a long name)
            shown = name[:300] if name and name.isprintable() else repr(name[:300])
            if re.match(r"(https?|ftp|s3):/", name):
                raise InputError(f"{shown}: RTS fetches no URL; download it and give the file's path")
            raise InputError(f"{shown}: no such file or folder; check the path")
    return names


def position_in(paths: Paths, output: str | None = None) -> Position:
    """For following the readers through these paths. Folders are measured only if it is asked how far."""
    names = existing(paths)

    def size() -> int | None:
        folders = (_walk(Path(name), output) for name in names if name != "-" and Path(name).is_dir())
        inside = (str(path) for folder in folders for path in folder if isinstance(path, Path))
        named = (name for name in names if name == "-" or not Path(name).is_dir())
        sizes = [_size(name) for name in named if not is_output(name, output)]
        return None if None in sizes else sum(filter(None, itertools.chain(sizes, map(_size, inside))))

    return Position(size)


def _size(name: str) -> int | None:
    """None for a pipe."""
    with contextlib.suppress(OSError):
        found = _status(name)
        return found.st_size if stat.S_ISREG(found.st_mode) else None
    return None


def _status(name: str) -> os.stat_result:
    return os.fstat(0) if name == "-" else Path(name).stat()


def sources(name: str, output: str | None, position: Position) -> Opened:
    """The files that a path stands for. Each is open until the next is asked for."""
    if name == "-":
        # Unbuffered: a thread that waits on buffered input holds a lock that the interpreter needs to exit.
        position.start_file(_size(name) or 0)
        yield from _unwrap(Source("<stdin>", getattr(sys.stdin.buffer, "raw", sys.stdin.buffer), position))
    elif Path(name).is_dir():
        for found in _walk(Path(name), output):
            if isinstance(found, Path):
                yield from _file(found, found.relative_to(name).as_posix(), position)
            else:
                yield found
    else:
        yield from _file(Path(name), None, position)


def _file(path: Path, member: str | None, position: Position) -> Opened:
    position.start_file(_size(str(path)) or 0)
    try:
        with path.open("rb", buffering=0) as file:
            yield from _unwrap(Source(str(path), file, position, member=member))
    except OSError as error:
        yield str(path), error


def _hidden(member: str) -> bool:
    """Dot files, and what macOS and Office leave beside users' files."""
    return any(part.startswith((".", "~$", "__MACOSX")) for part in PurePosixPath(member).parts)


def _walk(folder: Path, output: str | None) -> Iterator[Path | tuple[str, OSError]]:
    """The files to read, and the folders that cannot be listed."""
    try:
        for path in sorted(path for path in folder.iterdir() if not _hidden(path.name)):
            if path.is_dir() and not path.is_symlink():
                yield from _walk(path, output)
            elif path.is_file() and not is_output(str(path), output):
                yield path
    except OSError as error:
        yield str(folder), error


def is_output(name: str, output: str | None) -> bool:
    """Whether a file is `output` or standard output, as in `rts score *.jsonl > scored.jsonl`."""
    for destination in (1, output or 1):
        with contextlib.suppress(OSError):
            found = _status(name)
            if stat.S_ISREG(found.st_mode) and os.path.samestat(found, os.stat(destination)):  # noqa: PTH116
                return True
    return False


def _unwrap(source: Source) -> Opened:
    try:
        with source:
            if source.depth > MAX_NESTING:
                raise InputError(
                    f"wrapped more than {MAX_NESTING} times, which is the limit; unpack it first"
                )
            head = source.head()
            if codec := next((name for magic, name in _CODECS.items() if re.match(magic, head)), None):
                unpack = importlib.import_module(codec).open
                _refuse_bomb(unpack, head)
                with unpack(source) as file:
                    yield from _unwrap(
                        Source(
                            source.name, file, source.position, member=source.member, outer=source, weight=0
                        )
                    )
            elif head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
                yield from _zip(source)
            elif head[257:263] in (b"ustar\0", b"ustar "):
                yield from _tar(source)
            else:
                yield source
    except Exception as error:  # Each codec has its own errors for damaged data, with no common base.
        yield source.name, error


def _refuse_bomb(unpack: Callable[[IO[bytes]], IO[bytes]], head: bytes) -> None:
    """Most bombs show in their first bytes. Catching them there spares millions of rows before the limit."""
    with contextlib.suppress(EOFError), unpack(io.BytesIO(head[: FREE_EXPANSION // MAX_EXPANSION])) as file:
        Meter().check(len(file.read(FREE_EXPANSION + 1)))


def _member(archive: Source, name: str, file: IO[bytes], weight: float = 0) -> Opened:
    with file:
        if not _hidden(name):
            name = str(PurePosixPath(name))
            place, position = f"{archive.name}/{name}", archive.position
            yield from _unwrap(Source(place, file, position, member=name, outer=archive, weight=weight))


def _zip(source: Source) -> Opened:
    with zipfile.ZipFile(source.seekable_file()) as archive:
        # zipfile never gives more bytes than a member declares.
        source.meter.check(sum(info.file_size for info in archive.infolist()))
        if _WORKBOOK_PARTS.intersection(archive.namelist()):
            yield source
        elif "[Content_Types].xml" in archive.namelist():
            raise InputError("an Office document that is not a workbook; save it as plain text")
        else:
            for info in sorted(archive.infolist(), key=lambda info: info.filename):
                if info.flag_bits & 1:
                    raise InputError("protected by a password; unpack it first")
                if not info.is_dir():
                    # zipfile reads the file itself, so its members stand for their part of it.
                    weight = source.weight * info.compress_size / (info.file_size or 1)
                    yield from _member(source, info.filename, archive.open(info), weight)


def _tar(source: Source) -> Opened:
    import tarfile

    with tarfile.open(fileobj=io.BufferedReader(source), mode="r|") as archive:
        while info := archive.next():
            if info.isfile() and (file := archive.extractfile(info)):
                yield from _member(source, info.name, file)
            if source.meter.exceeded:
                return
            archive.members.clear()  # type: ignore[attr-defined]  # It would keep every member's header.
