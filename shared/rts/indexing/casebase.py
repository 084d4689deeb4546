"""The case base in RTS_HOME, as commands use it: its current version, and the changes that make a new one."""

import sys
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from msgspec.structs import replace

from rts import wire
from rts.casebase import bundle, own
from rts.casebase.files import digest_of
from rts.casebase.store import FORMAT, Pointer, Sources, Store
from rts.casebase.version import NETWORKS, Manifest, Version
from rts.errors import InputError, StoreError
from rts.models.trained import Trained
from rts.records import Review, check_topic_part


class CaseBase:
    """A change that fails or is cancelled leaves everything as it was."""

    def __init__(self, home: Path, progress: Callable[[int, int], None] | None = None) -> None:
        """`progress` is told how many new cases have been encoded, and of how many."""
        self._store, self._progress = Store(home), progress

    def current_id(self) -> str:
        return self._up_to_date().manifest.id

    def current(self) -> Version:
        try:
            return self._store.open(self._up_to_date().manifest)
        except FileNotFoundError:
            with self._store.locked():  # A writer may have replaced the version meanwhile.
                return self._open(self._store.pointer().manifest)

    def fetched(self) -> bool:
        return bool(self._store.pointer().sources.public)

    def public_reviews(self) -> list[Review]:
        """The fetched reviews and sentences, or the starter cases."""
        return self._public_reviews(self._store.pointer().sources.public)

    def own_cases(self) -> list[Review]:
        return self._store.own.read()

    def install_public(self, reviews: Sequence[Review]) -> None:
        with self._store.locked():
            self._switch(public=self._store.parts.put(wire.encode(reviews)))

    def install_model(self, model: Trained, **networks: bytes | memoryview) -> None:
        """Of the NETWORKS, one that is not given is the bundled one."""
        with self._store.locked():
            put = self._store.parts.put
            digests = {name: put(networks[name]) if name in networks else "" for name in NETWORKS}
            self._switch(None, reuse=True, model=put(wire.encode(model)), **digests)

    def add(self, reviews: Sequence[Review]) -> int:
        """Add cases, and say how many are new. A text that is already a case takes the new label."""
        for domain in {review.domain for review in reviews}:
            check_topic_part("domain", domain)
        with self._store.locked():
            cases = {own.identity(case): case for case in self.own_cases()}
            before = len(cases)
            for case in reviews:
                cases.pop(identity := own.identity(case), None)  # The latest label comes last.
                cases[identity] = replace(case, kind="reviews")
            own.check_limits(cases.values())
            self._switch(list(cases.values()))
            return len(cases) - before

    def remove(
        self, domain: str | None = None, *, ids: Collection[str] = (), texts: Collection[str] = ()
    ) -> int:
        """Remove the user's cases that have one of these ids or texts, and say how many there were.

        A `domain` narrows the choice. With neither ids nor texts, all of its cases go.
        """
        if domain is None and not ids and not texts:
            raise InputError("say which cases to remove, by their domain, id or text")
        named, worded = set(ids), set(map(own.fingerprint, texts))

        def is_chosen(case: Review) -> bool:
            is_listed = case.id in named or own.fingerprint(case.text) in worded
            return domain in (None, case.domain) and (is_listed or not (ids or texts))

        with self._store.locked():
            cases = self.own_cases()
            kept = [case for case in cases if not is_chosen(case)]
            if len(kept) == len(cases):
                raise InputError("you have added no such cases; `rts casebase list` shows your domains")
            self._switch(kept)
            return len(cases) - len(kept)

    def rebuild(self) -> None:
        with self._store.locked():
            self._switch(reuse=False)

    def _wanted(self, built: Sources) -> Sources:
        """What a version should be built from now. A model trained here gives way to a new release's."""
        kept = built if built.release == bundle.release() else Sources(bundle.release(), public=built.public)
        return replace(kept, own=self._store.own.digest())

    def _is_stale(self, pointer: Pointer) -> bool:
        return pointer.sources != self._wanted(pointer.sources) or not pointer.manifest.is_this_release

    def _up_to_date(self) -> Pointer:
        if self._is_stale(pointer := self._store.pointer()):
            with self._store.locked():
                if self._is_stale(pointer := self._store.pointer()):
                    print("rts: the index is older than RTS or your cases; rebuilding it", file=sys.stderr)
                    pointer = self._switch()
        return pointer

    def _open(self, manifest: Manifest) -> Version:
        try:
            return self._store.open(manifest)
        except FileNotFoundError as error:
            raise StoreError(f"{error.filename} is missing; run `rts casebase rebuild`") from None

    def _public_reviews(self, digest: str) -> list[Review]:
        if not digest:
            return bundle.starter_cases()
        return wire.decode(self._store.source(digest, "rts casebase fetch"), list[Review])

    def _switch(
        self, new_cases: list[Review] | None = None, *, reuse: bool = True, **changes: str
    ) -> Pointer:
        """Build what the changed sources need, and only then point to it. The caller holds the lock."""
        old = self._store.pointer()
        sources = replace(self._wanted(old.sources), **changes)
        same_models = replace(sources, own="", public="") == replace(old.sources, own="", public="")
        earlier = self._open(old.manifest) if reuse and same_models and old.manifest.is_this_release else None
        base = (
            _without_own(earlier)
            if earlier and sources.public == old.sources.public
            else self._build_base(sources)
        )
        digests = dict(base.manifest.parts)
        if cases := self.own_cases() if new_cases is None else new_cases:
            from rts.indexing.teaching import own_parts

            parts = own_parts(base, cases, earlier.taught if earlier else None, self._progress)
            digests |= {name: self._store.parts.put(data) for name, data in parts.items()}
        encoded = None if new_cases is None else own.encode(new_cases)
        if encoded is not None:
            sources = replace(sources, own=digest_of(encoded))
        pointer = Pointer(FORMAT, sources, Manifest.listing(digests))
        self._store.commit(pointer, encoded)
        return pointer

    def _build_base(self, sources: Sources) -> Version:
        """The version without the user's cases."""
        from rts.indexing.segments import build_version

        shipped, source = bundle.version(), self._store.source
        if not sources.model and not sources.public:
            return shipped
        model = wire.decode(source(sources.model, "rts train"), Trained) if sources.model else shipped.model
        networks = {
            name: source(
                digest, "rts train --multilingual" if name == "multilingual" else "rts train --encoder"
            )
            for name in NETWORKS
            if (digest := getattr(sources, name))
        }
        base = build_version(model, self._public_reviews(sources.public), **networks)
        for name, digest in base.manifest.parts.items():
            if digest != shipped.manifest.parts.get(name):
                self._store.parts.put(base.parts[name])
        return base


def _without_own(version: Version) -> Version:
    digests = {name: digest for name, digest in version.manifest.parts.items() if not name.startswith("own")}
    return Version({name: version.parts[name] for name in digests}, Manifest.listing(digests))
