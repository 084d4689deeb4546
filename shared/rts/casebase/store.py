"""The files of the case base in RTS_HOME.

Three sources make a version: the model, the public reviews and the user's cases. Its parts are written
whole, and then one pointer is replaced. The pointer names the sources that it was built from, so after an
upgrade, or an edit of the user's cases by hand, the next reader can see that it is stale.
"""

import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from rts.casebase import bundle
from rts.casebase.files import (
    DRAFT_PREFIX,
    PartFolder,
    digest_of,
    make_private_folder,
    write_atomically,
    writing,
)
from rts.casebase.own import OwnCases
from rts.casebase.version import Manifest, Version
from rts.errors import StoreError

FORMAT = 2


class Sources(msgspec.Struct, frozen=True):
    """Hashes. An empty one means a bundled model, the starter cases, or no cases of the user's."""

    release: str  # Of the bundled models
    model: str = ""
    public: str = ""
    own: str = ""
    encoder: str = ""
    student: str = ""
    multilingual: str = ""


class Pointer(msgspec.Struct, frozen=True):
    format: int
    sources: Sources
    manifest: Manifest


class Store:
    def __init__(self, home: Path) -> None:
        self.own = OwnCases(home / "cases.jsonl")
        self._home, self._folder = home, home / "casebase"
        self._path = self._folder / "current.json"
        self.parts = PartFolder(self._folder / "parts")

    def pointer(self) -> Pointer:
        try:
            data = self._path.read_bytes()
        except FileNotFoundError:
            return Pointer(FORMAT, Sources(bundle.release()), bundle.manifest())
        try:
            if msgspec.json.decode(data)["format"] > FORMAT:
                raise StoreError(f"{self._path} was written by a newer release of RTS; upgrade to use it")
            return msgspec.json.decode(data, type=Pointer)
        except (ValueError, KeyError, TypeError):
            raise StoreError(
                f"{self._path} is damaged; delete it and fetch again (your own cases are safe)"
            ) from None

    def open(self, manifest: Manifest) -> Version:
        """Raises FileNotFoundError if a part is missing."""
        shipped = bundle.version()
        bundled = {digest: shipped.parts[name] for name, digest in shipped.manifest.parts.items()}
        parts = {
            name: bundled.get(digest) or self.parts.get(digest) for name, digest in manifest.parts.items()
        }
        return Version(parts, manifest)

    def source(self, digest: str, remedy: str) -> memoryview:
        """The fetched reviews, or a model trained here. Only the `remedy` can make these again."""
        path = self.parts.path / digest
        if not path.exists() or digest_of(data := self.parts.get(digest)) != digest:
            raise StoreError(f"{path} is missing or damaged; run `{remedy}`")
        return data

    @contextmanager
    def locked(self) -> Iterator[None]:
        """For a change. Whether it succeeds or not, what the pointer does not list is deleted afterwards."""
        from filelock import FileLock

        with writing(self._folder):
            make_private_folder(self._folder)
            lock = FileLock(self._folder / "lock").acquire()
        with lock:
            if self.pointer().format == 1:
                self._make_private()
            try:
                yield
            finally:
                kept = self.pointer()
                self.parts.keep_only({*kept.manifest.parts.values(), *msgspec.structs.astuple(kept.sources)})
                for draft in [*self._home.glob(f"{DRAFT_PREFIX}*"), *self._folder.rglob(f"{DRAFT_PREFIX}*")]:
                    if draft.is_file():
                        draft.unlink()

    def commit(self, pointer: Pointer, cases: bytes | None) -> None:
        """Switch to a version whose parts are written, and to the user's `cases` if those have changed.

        The cases go last. After a crash between the two the pointer is stale, and the old cases prevail.
        """
        files = {self._path: msgspec.json.encode(pointer)}
        write_atomically(files if cases is None else files | {self.own.path: cases})

    def _make_private(self) -> None:
        """Format 1 left these open to every user of the machine."""
        for path in (self.own.path, self._folder, self._home / "cache"):
            if path.exists():
                path.chmod(path.stat().st_mode & ~(stat.S_IRWXG | stat.S_IRWXO))
