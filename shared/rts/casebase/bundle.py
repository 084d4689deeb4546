"""The version that ships in the wheel: the trained models with the model-written starter cases."""

from pathlib import Path

import msgspec

from rts.casebase.files import digest_of, mapped
from rts.casebase.version import NETWORKS, Manifest, Version
from rts.records import Review, label_of

FOLDER = Path(__file__).parents[1] / "models" / "bundled"


def manifest() -> Manifest:
    return Manifest.listing(msgspec.json.decode((FOLDER / "parts.json").read_bytes(), type=dict[str, str]))


def release() -> str:
    """A hash of the bundled models."""
    parts = manifest().parts
    return digest_of(" ".join(parts[name] for name in ("model", *NETWORKS)).encode())


def version() -> Version:
    listed = manifest()
    return Version({name: mapped(FOLDER / _file_name(name)) for name in listed.parts}, listed)


def write(built: Version, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in built.parts.items():
        # A part may be a view of the very file that it replaces.
        (draft := folder / f"{name}.new").write_bytes(data)
        draft.replace(folder / _file_name(name))
    (folder / "parts.json").write_bytes(
        msgspec.json.format(msgspec.json.encode(built.manifest.parts)) + b"\n"
    )


def _file_name(part: str) -> str:
    return f"{part}.onnx" if part in NETWORKS else f"{part}.msgpack"


def starter_cases() -> list[Review]:
    rows = msgspec.json.Decoder().decode_lines(Path(__file__).with_name("starter.jsonl").read_bytes())
    return [Review(**row, label=label_of(row["rating"])) for row in rows]
