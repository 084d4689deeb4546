"""The manifest: where each public corpus is, and how to read it."""

import re
from pathlib import Path, PurePosixPath
from typing import Annotated, Literal

import msgspec

from rts.errors import InputError

VERSION = 1
BUNDLED = Path(__file__).with_name("manifest.json")

Polarity = Literal["positive", "negative", "neutral"]
Repair = Literal["bbcode", "escapes", "mojibake", "tokenisation"]


class File(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """One download. `label` covers all of its lines; `labels_file` holds one label a line."""

    path: str
    size: int
    sha256: Annotated[str, msgspec.Meta(pattern="^[0-9a-f]{64}$")]
    label: Polarity | None = None
    labels_file: "File | None" = None


class Source(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """One corpus. docs/corpora.md explains each field."""

    name: str
    domain: str
    kind: Literal["reviews", "sentences", "targets"]
    credit: str
    licence: str
    repo: str
    commit: str
    format: Literal["csv", "xlsx", "jsonl", "json", "xml", "lines"]
    files: tuple[File, ...]
    encoding: str = "utf-8"
    text: tuple[str, ...] = ("text",)
    rating: str = "rating"
    scale: tuple[float, float] | None = None
    label: str = "label"
    labels: dict[str, Polarity] = {}
    pattern: str = "(?P<text>.*)"
    only: dict[str, str] = {}
    replace: dict[str, str] = {}
    repairs: tuple[Repair, ...] = ()
    boilerplate: tuple[str, ...] = ()
    note: str = ""

    def __post_init__(self) -> None:
        if self.scale and self.scale[0] >= self.scale[1]:
            raise ValueError("`scale` must give the lowest rating, then the highest")
        for file in self.downloads:
            place = PurePosixPath(self.place(file))
            if place.is_absolute() or ".." in place.parts:
                raise ValueError(f"the path {str(place)!r} leaves the corpora folder")
        for pattern in (self.pattern, *self.boilerplate):
            try:
                re.compile(pattern)
            except re.error as error:
                raise ValueError(f"the pattern {pattern!r} does not compile: {error}") from None

    @property
    def downloads(self) -> list[File]:
        return [each for file in self.files for each in (file, file.labels_file) if each]

    def place(self, file: File) -> str:
        """The file's path below the base URL, a mirror and the local folder alike."""
        return f"{self.repo}/{self.commit}/{file.path}"


class Versioned(msgspec.Struct, frozen=True):
    version: int


class Manifest(Versioned, frozen=True):
    base_url: str
    sources: tuple[Source, ...]

    def __post_init__(self) -> None:
        if len({source.name for source in self.sources}) < len(self.sources):
            raise ValueError("two sources have the same name")


def read_manifest(path: str | Path | None = None) -> Manifest:
    """The manifest at `path`, or the bundled one."""
    path = Path(path or BUNDLED)
    try:
        data = path.read_bytes()
        if (version := msgspec.json.decode(data, type=Versioned).version) > VERSION:
            raise InputError(f"the manifest {path} has version {version}, newer than {VERSION}; upgrade RTS")
        return msgspec.json.decode(data, type=Manifest)
    except OSError as error:
        raise InputError(f"cannot read the manifest {path}: {error.strerror}; check the path") from None
    except msgspec.DecodeError as error:
        raise InputError(f"the manifest {path} is not valid: {error}") from None
