"""Private files that are written whole or not at all, and parts kept under their own hashes."""

import hashlib
import mmap
import os
import shutil
import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from rts.errors import UnavailableError

DRAFT_PREFIX = ".writing-"


def digest_of(data: bytes | memoryview) -> str:
    return hashlib.sha256(data).hexdigest()


def make_private_folder(path: Path) -> None:
    """Create a folder, and any above it that are missing, for their owner alone."""
    for folder in [*reversed(path.parents), path]:
        if not folder.exists():
            folder.mkdir(mode=0o700, exist_ok=True)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Names the place and the cause when the disk is full or may not be written."""
    try:
        yield
    except OSError as error:
        raise UnavailableError(f"cannot write {path}: {error.strerror}; nothing was changed") from None


def write_atomically(files: Mapping[Path, bytes | memoryview]) -> None:
    """Replace each file, in order, once all their bytes are on disk. After a crash each is whole, old or new.

    A new file is private. One that exists keeps its permissions, and a symbolic link is written through.
    """
    drafts: dict[Path, Path] = {}
    try:
        for given, data in files.items():
            with writing(path := given.resolve()):
                make_private_folder(path.parent)
                with tempfile.NamedTemporaryFile(dir=path.parent, prefix=DRAFT_PREFIX, delete=False) as file:
                    drafts[path] = Path(file.name)
                    file.write(data)
                    file.flush()
                    os.fsync(file.fileno())
                if path.exists():
                    shutil.copymode(path, drafts[path])
        for path, draft in drafts.items():
            with writing(path):
                draft.replace(path)
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
    for folder in {path.parent for path in drafts}:
        _sync_folder(folder)


def _sync_folder(folder: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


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
        digest = digest_of(data)
        write_atomically({self.path / digest: data})
        return digest

    def get(self, digest: str) -> memoryview:
        return mapped(self.path / digest)

    def keep_only(self, digests: Collection[str]) -> None:
        for path in self.path.glob("[0-9a-f]*"):
            if path.name not in digests:
                path.unlink(missing_ok=True)
