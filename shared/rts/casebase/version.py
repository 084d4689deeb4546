"""A version: one model, one set of cases and the code that reads them, named by a hash of all three.

The parts are `model`, the NETWORKS, and for each segment (`public`, and `own` if the user has cases) its
table of cases and its postings in each index: `public`, `public.rts`, `public.paper`.
"""

from collections.abc import Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from rts import wire
from rts.casebase.embedded import EmbeddedEngine, Postings
from rts.casebase.engine import Engine, IndexName
from rts.casebase.files import digest_of
from rts.casebase.segment import Segment, Taught
from rts.errors import StoreError
from rts.models import domains
from rts.models.encoder import Encoder
from rts.models.student import Student
from rts.models.trained import Trained
from rts.models.words import Magnitudes, WordCounts

FORMAT = 3
NETWORKS = ("encoder", "student", "multilingual")  # The parts that are ONNX files
T = TypeVar("T")
# The source files, and the word lists beside them, that a result depends on
SCORING_CODE = (
    "arrays.py names.py tables.py casebase/embedded.py casebase/engine.py casebase/segment.py indexing/*.py "
    "models/*.py models/terms/*.py profiles/*.py readers/*.py stages/*.py text/*.py text/*.txt"
)


@cache
def code_digest() -> str:
    """A hash of the scoring code. With it, no changed constant or formula can hide under an old version."""
    root = Path(__file__).parents[1]
    paths = [path for pattern in SCORING_CODE.split() for path in sorted(root.glob(pattern))]
    return digest_of(b"\0".join(path.read_bytes() for path in paths))


class Manifest(msgspec.Struct, frozen=True):
    parts: dict[str, str]  # The SHA-256 of each part
    format: int
    code: str = ""  # Format 1 had none.

    @classmethod
    def listing(cls, digests: Mapping[str, str]) -> "Manifest":
        """The manifest of these parts under this release."""
        return cls(dict(sorted(digests.items())), FORMAT, code_digest())

    @property
    def is_this_release(self) -> bool:
        return (self.format, self.code) == (FORMAT, code_digest())

    @property
    def id(self) -> str:
        return digest_of(msgspec.json.encode(self, order="sorted"))[:12]


class Version:
    """Everything the five stages need. A part is checked against its hash and decoded when first used."""

    def __init__(
        self,
        parts: Mapping[str, bytes | memoryview],
        manifest: Manifest | None = None,
        engine: Engine | None = None,
    ) -> None:
        self.parts = parts
        self.manifest = manifest or Manifest.listing({name: digest_of(data) for name, data in parts.items()})
        self.id = self.manifest.id
        if not self.manifest.is_this_release:
            raise StoreError(
                f"version {self.id} was built by another release of RTS; run the same one everywhere"
            )
        self.engine = engine or EmbeddedEngine(self.postings)
        self._decoded: dict[str, Any] = {}

    def checked(self, name: str) -> bytes | memoryview:
        """A part's bytes, if they are the ones that the manifest lists."""
        if digest_of(data := self.parts[name]) != self.manifest.parts[name]:
            raise StoreError(f"part {name} of version {self.id} is damaged; run `rts casebase rebuild`")
        return data

    def _part(self, name: str, kind: type[T]) -> T:
        if name not in self._decoded:
            self._decoded[name] = wire.decode(self.checked(name), kind)
        part: T = self._decoded[name]
        return part

    @property
    def model(self) -> Trained:
        return self._part("model", Trained)

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder(self.checked("encoder"))

    @cached_property
    def student(self) -> Student:
        return Student(self.checked("student"))

    @cached_property
    def multilingual(self) -> Encoder:
        return Encoder(self.checked("multilingual"))

    @cached_property
    def segments(self) -> dict[str, Segment]:
        return {name: self._part(name, Segment) for name in ("public", "own") if name in self.manifest.parts}

    def postings(self, segment: str, index: IndexName) -> Postings:
        return self._part(f"{segment}.{index}", Postings)

    @property
    def taught(self) -> Taught | None:
        return self.segments["own"].taught if "own" in self.segments else None

    @cached_property
    def word_domain_model(self) -> domains.OpenDomainModel:
        words = self.model.words
        return domains.smoothed(words.merged(self.taught.words) if self.taught else words, self.model.vectors)

    @cached_property
    def stem_domain_model(self) -> domains.DomainModel:
        return domains.textbook(self._stems())

    @cached_property
    def magnitudes(self) -> Magnitudes:
        return Magnitudes(self._stems())

    def _stems(self) -> WordCounts:
        return self.model.stems.merged(self.taught.stems) if self.taught else self.model.stems
