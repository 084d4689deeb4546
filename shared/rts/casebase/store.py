"""The case base in RTS_HOME.

Three sources make a version: the model, the public reviews and the user's cases. Its parts are written
whole, and then one pointer is replaced. The pointer names the sources that it was built from, so after an
upgrade, or a crash between writing the cases and the pointer, the next reader sees that and rebuilds it.
"""

import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import msgspec
from msgspec.structs import replace

from rts import wire
from rts.casebase import bundle
from rts.casebase.files import PartFolder, write_atomically
from rts.casebase.own import MAX_CASES, MAX_DOMAINS, OwnCases
from rts.casebase.version import Manifest, Version
from rts.errors import InputError, StoreError
from rts.model.model import Model
from rts.records import Review, check_topic_part

FORMAT = 1


class Sources(msgspec.Struct, frozen=True):
    """Hashes. An empty one means the bundled model, the starter cases, or no cases of the user's."""

    release: str
    model: str = ""
    public: str = ""
    own: str = ""


class _Pointer(msgspec.Struct, frozen=True):
    format: int
    sources: Sources
    manifest: Manifest


class Store:
    def __init__(self, home: Path) -> None:
        self.own = OwnCases(home / "cases.jsonl")
        self._folder = home / "casebase"
        self._path = self._folder / "current.json"
        self._parts = PartFolder(self._folder / "parts")

    def current_id(self) -> str:
        return self._settled().manifest.id

    def current(self) -> Version:
        try:
            return self._open(self._settled())
        except FileNotFoundError:
            pass
        with self._locked():  # A writer may have replaced the version meanwhile.
            try:
                return self._open(self._pointer())
            except FileNotFoundError as error:
                raise StoreError(f"{error.filename} is missing; run `rts casebase rebuild`") from None

    def fetched(self) -> bool:
        return bool(self._pointer().sources.public)

    def public_reviews(self) -> list[Review]:
        """The fetched reviews and sentences, or the starter cases."""
        return self._public_reviews(self._pointer().sources.public)

    def install_public(self, reviews: Sequence[Review]) -> None:
        with self._locked():
            self._switch(public=self._parts.put(wire.encode(reviews)))

    def install_model(self, model: Model) -> None:
        with self._locked():
            self._switch(model=self._parts.put(wire.encode(model)))

    def add(self, reviews: Sequence[Review]) -> int:
        """Add cases, and say how many are new. A text that its domain already holds takes the new label."""
        for domain in {review.domain for review in reviews}:
            check_topic_part("domain", domain)
        with self._locked():
            cases = {(case.domain, case.text): case for case in self.own.read()}
            before = len(cases)
            cases |= {(case.domain, case.text): replace(case, kind="reviews") for case in reviews}
            if len(cases) > MAX_CASES:
                raise InputError(
                    f"that makes {len(cases):,} cases; the limit is {MAX_CASES:,}, so add a sample"
                )
            if (domains := len({domain for domain, _ in cases})) > MAX_DOMAINS:
                raise InputError(
                    f"that makes {domains:,} domains; the limit is {MAX_DOMAINS}, so use --domain"
                )
            self.own.write(cases.values())
            self._switch()
            return len(cases) - before

    def remove(self, domain: str) -> int:
        """Remove the user's cases of one domain, and say how many there were."""
        with self._locked():
            cases = self.own.read()
            kept = [case for case in cases if case.domain != domain]
            if len(kept) == len(cases):
                raise InputError(
                    f"you have added no cases to {domain!r}; `rts casebase list` shows your domains"
                )
            self.own.write(kept)
            self._switch()
            return len(cases) - len(kept)

    def rebuild(self) -> None:
        with self._locked():
            self._switch(reuse=False)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        from filelock import FileLock

        self._folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self._folder / "lock"):
            yield

    def _pointer(self) -> _Pointer:
        try:
            data = self._path.read_bytes()
        except FileNotFoundError:
            shipped = bundle.manifest()
            return _Pointer(FORMAT, Sources(shipped.id), shipped)
        try:
            if msgspec.json.decode(data)["format"] > FORMAT:
                raise StoreError(f"{self._path} was written by a newer release of RTS; upgrade to use it")
            return msgspec.json.decode(data, type=_Pointer)
        except (ValueError, KeyError, TypeError):
            raise StoreError(
                f"{self._path} is damaged; delete it and fetch again (your own cases are safe)"
            ) from None

    def _wanted(self, built: Sources) -> Sources:
        release = bundle.manifest().id
        # A new release brings its own model, from the same manifest; one trained here gives way to it.
        return Sources(
            release, built.model if built.release == release else "", built.public, self.own.digest()
        )

    def _settled(self) -> _Pointer:
        pointer = self._pointer()
        if pointer.sources != self._wanted(pointer.sources):
            with self._locked():
                pointer = self._pointer()
                if pointer.sources != self._wanted(pointer.sources):
                    print(
                        "rts: the index is older than the model or your cases; rebuilding it", file=sys.stderr
                    )
                    pointer = self._switch()
        return pointer

    def _open(self, pointer: _Pointer, own: bool = True) -> Version:
        shipped = bundle.version()
        bundled = {digest: shipped.parts[name] for name, digest in shipped.manifest.parts.items()}
        listed = {
            name: digest
            for name, digest in pointer.manifest.parts.items()
            if own or not name.startswith("own")
        }
        parts = {name: bundled.get(digest) or self._parts.get(digest) for name, digest in listed.items()}
        return Version(parts, replace(pointer.manifest, parts=listed))

    def _public_reviews(self, digest: str) -> list[Review]:
        try:
            return wire.decode(self._parts.get(digest), list[Review]) if digest else bundle.starter_cases()
        except (FileNotFoundError, msgspec.DecodeError):
            raise StoreError("the public reviews are missing or damaged; run `rts casebase fetch`") from None

    def _switch(self, *, reuse: bool = True, **changes: str) -> _Pointer:
        """Build what the changed sources need, and point to it. The caller holds the lock."""
        from rts.casebase.indexing import build_version

        old = self._pointer()
        sources = replace(self._wanted(old.sources), **changes)
        if not sources.model and not sources.public:
            base = bundle.version()
        elif reuse and not changes and sources.release == old.sources.release:
            base = self._open(old, own=False)
        else:
            model = (
                wire.decode(self._parts.get(sources.model), Model)
                if sources.model
                else bundle.version().model
            )
            base = build_version(model, self._public_reviews(sources.public))
            for data in base.parts.values():
                self._parts.put(data)
        digests = dict(base.manifest.parts)
        if cases := self.own.read():
            from rts.casebase.teaching import own_parts

            digests |= {name: self._parts.put(data) for name, data in own_parts(base, cases).items()}
        pointer = _Pointer(FORMAT, sources, replace(base.manifest, parts=digests))
        write_atomically(self._path, msgspec.json.encode(pointer))
        self._parts.keep_only({*digests.values(), sources.model, sources.public})
        for abandoned in self._folder.rglob(".writing-*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        return pointer
