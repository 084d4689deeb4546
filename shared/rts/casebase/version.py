"""A version: one model and one set of cases, immutable, named by a hash of its parts.

The parts are `model`, and for each segment (`public`, and `own` if the user has cases) its table of cases and
its postings in each profile: `public`, `public.rts`, `public.paper`.
"""

import hashlib
from collections.abc import Mapping
from functools import cached_property
from typing import Any, TypeVar

import msgspec
import numpy as np

from rts import wire
from rts.arrays import Array
from rts.casebase.embedded import EmbeddedEngine, Postings
from rts.casebase.engine import Engine
from rts.casebase.segment import Segment
from rts.errors import StoreError
from rts.model.model import Model
from rts.model.words import DomainModel, Magnitudes, WordCounts
from rts.records import Profile
from rts.text import tokens

FORMAT = 1
T = TypeVar("T")


class Manifest(msgspec.Struct, frozen=True):
    """The SHA-256 of each part."""

    parts: dict[str, str]
    format: int
    tokenizer: int

    @classmethod
    def of(cls, parts: Mapping[str, bytes | memoryview]) -> "Manifest":
        digests = {name: hashlib.sha256(parts[name]).hexdigest() for name in sorted(parts)}
        return cls(digests, FORMAT, tokens.FORMAT)

    @property
    def id(self) -> str:
        return hashlib.sha256(msgspec.json.encode(self, order="sorted")).hexdigest()[:12]


class Version:
    """Everything the five stages need. Parts are decoded when first used."""

    def __init__(
        self,
        parts: Mapping[str, bytes | memoryview],
        manifest: Manifest | None = None,
        engine: Engine | None = None,
    ) -> None:
        self.parts = parts
        self.manifest = manifest or Manifest.of(parts)
        self.id = self.manifest.id
        if (self.manifest.format, self.manifest.tokenizer) != (FORMAT, tokens.FORMAT):
            raise StoreError(
                f"version {self.id} was built by another release of RTS; run the same one everywhere"
            )
        self.engine = engine or EmbeddedEngine(self.postings)
        self._decoded: dict[str, Any] = {}
        self._domain_models: dict[Profile, DomainModel] = {}

    def _part(self, name: str, kind: type[T]) -> T:
        if name not in self._decoded:
            try:
                self._decoded[name] = wire.decode(self.parts[name], kind)
            except msgspec.DecodeError as error:
                raise StoreError(
                    f"part {name} of version {self.id} is damaged ({error}); run `rts casebase rebuild`"
                ) from None
        part: T = self._decoded[name]
        return part

    @property
    def model(self) -> Model:
        return self._part("model", Model)

    @cached_property
    def segments(self) -> dict[str, Segment]:
        return {name: self._part(name, Segment) for name in ("public", "own") if name in self.manifest.parts}

    def postings(self, segment: str, profile: Profile) -> Postings:
        return self._part(f"{segment}.{profile}", Postings)

    def words(self, profile: Profile) -> WordCounts:
        """The model's word counts together with those of the user's cases."""
        counts = self.model.words[profile]
        for segment in self.segments.values():
            if segment.lessons:
                counts = counts.merged(segment.lessons.words[profile])
        return counts

    def domain_model(self, profile: Profile) -> DomainModel:
        if profile not in self._domain_models:
            self._domain_models[profile] = DomainModel(self.words(profile), profile)
        return self._domain_models[profile]

    @cached_property
    def magnitudes(self) -> Magnitudes:
        return Magnitudes(self.words("paper"))

    @cached_property
    def domains(self) -> list[str]:
        """The known domains: the model's, then the user's new ones."""
        own = [name for segment in self.segments.values() if segment.lessons for name in segment.domain_names]
        return list(dict.fromkeys(self.model.words["rts"].domains + own))

    @cached_property
    def domain_columns(self) -> dict[str, Array]:
        """For each segment, where its domains stand in `domains`."""
        return {
            name: np.array([self.domains.index(domain) for domain in segment.domain_names], np.int64)
            for name, segment in self.segments.items()
        }
