"""Paths as streams of bytes: folders are walked, and compressed files and archives are opened."""

import contextlib
import importlib
import io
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
        self, name: str, file: IO[bytes], *, member: str | None = None, outer: "Source | None" = None
    ) -> None:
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


def sources(name: str, output: str | None) -> Opened:
    """The files that a path stands for. Each is open until the next is asked for."""
    if name == "-":
        # Unbuffered: a thread that waits on buffered input holds a lock that the interpreter needs to exit.
        yield from _unwrap(Source("<stdin>", getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)))
    elif Path(name).is_dir():
        yield from _walk(Path(name), Path(name), output)
    else:
        yield from _file(Path(name), None)


def _file(path: Path, member: str | None) -> Opened:
    try:
        with path.open("rb", buffering=0) as file:
            yield from _unwrap(Source(str(path), file, member=member))
    except OSError as error:
        yield str(path), error


def _hidden(member: str) -> bool:
    """Dot files, and what macOS and Office leave beside users' files."""
    return any(part.startswith((".", "~$", "__MACOSX")) for part in PurePosixPath(member).parts)


def _walk(top: Path, folder: Path, output: str | None) -> Opened:
    try:
        for path in sorted(path for path in folder.iterdir() if not _hidden(path.name)):
            if path.is_dir() and not path.is_symlink():
                yield from _walk(top, path, output)
            elif path.is_file() and not is_output(str(path), output):
                yield from _file(path, path.relative_to(top).as_posix())
    except OSError as error:
        yield str(folder), error


def is_output(name: str, output: str | None) -> bool:
    """Whether a file is `output` or standard output, as in `rts score *.jsonl > scored.jsonl`."""
    for destination in (1, output or 1):
        with contextlib.suppress(OSError):
            found = os.stat(0 if name == "-" else name)  # noqa: PTH116 (it may be a descriptor)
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
                    yield from _unwrap(Source(source.name, file, member=source.member, outer=source))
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


def _member(archive: Source, name: str, file: IO[bytes]) -> Opened:
    with file:
        if not _hidden(name):
            name = str(PurePosixPath(name))
            yield from _unwrap(Source(f"{archive.name}/{name}", file, member=name, outer=archive))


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
                    yield from _member(source, info.filename, archive.open(info))


def _tar(source: Source) -> Opened:
    import tarfile

    with tarfile.open(fileobj=io.BufferedReader(source), mode="r|") as archive:
        while info := archive.next():
            if info.isfile() and (file := archive.extractfile(info)):
                yield from _member(source, info.name, file)
            if source.meter.exceeded:
                return
            archive.members.clear()  # type: ignore[attr-defined]  # It would keep every member's header.
