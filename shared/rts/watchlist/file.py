"""A home's copy of the watch list, which is all there is of it until the home reaches a stack."""

from contextlib import AbstractContextManager
from functools import lru_cache
from pathlib import Path

import msgspec

from rts.casebase.files import make_private_folder, write_atomically, writing
from rts.errors import StoreError
from rts.watchlist.edits import Names

FORMAT = 1
NAME = "watch.json"


class _Header(msgspec.Struct, frozen=True):
    format: int = FORMAT


class Copy(_Header, frozen=True, kw_only=True):
    """`synced` is the list as a stack last had it. Where `names` differ, a change has yet to be sent."""

    names: Names = ()
    synced: Names = ()


def saved(home: Path) -> Names:
    return read(home).names


def read(home: Path) -> Copy:
    try:
        return _decode((home / NAME).read_bytes(), home / NAME)
    except (FileNotFoundError, NotADirectoryError):
        return Copy()


@lru_cache(maxsize=1)
def _decode(data: bytes, path: Path) -> Copy:
    try:
        if (format := msgspec.json.decode(data, type=_Header).format) > FORMAT:
            raise StoreError(f"{path} has format {format}; this release reads {FORMAT}. Upgrade RTS")
        return msgspec.json.decode(data, type=Copy)
    except ValueError as error:
        raise StoreError(
            f"{path} is damaged ({error}); restore it, or delete it to take a stack's list"
        ) from None


def write(home: Path, copy: Copy) -> None:
    write_atomically({home / NAME: msgspec.json.encode(copy) + b"\n"})


def locked(home: Path) -> AbstractContextManager[object]:
    """Holds off other processes, and other threads, from a read to the write that depends on it."""
    from filelock import FileLock

    with writing(home):
        make_private_folder(home)
        return FileLock(home / "watch.lock", mode=0o600).acquire()
