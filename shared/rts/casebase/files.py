"""Files that are written whole or not at all, and parts kept under their own hashes."""

import hashlib
import mmap
import os
import tempfile
from collections.abc import Collection
from pathlib import Path


def write_atomically(path: Path, data: bytes | memoryview) -> None:
    """After a crash or a power cut, `path` holds its old bytes or the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".writing-") as folder:
        draft = Path(folder) / path.name
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    if os.name == "posix":
        directory = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(directory)
        finally:
            os.close(directory)


def mapped(path: Path) -> memoryview:
    """A file's bytes, read on demand. They stay readable if the file is deleted."""
    with path.open("rb") as file:
        return memoryview(
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if path.stat().st_size else b""
        )


class PartFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def put(self, data: bytes | memoryview) -> str:
        digest = hashlib.sha256(data).hexdigest()
        write_atomically(self.path / digest, data)
        return digest

    def get(self, digest: str) -> memoryview:
        return mapped(self.path / digest)

    def keep_only(self, digests: Collection[str]) -> None:
        for path in self.path.glob("[0-9a-f]*"):
            if path.name not in digests:
                path.unlink(missing_ok=True)
