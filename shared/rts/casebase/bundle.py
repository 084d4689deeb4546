"""The version that ships in the wheel: the trained model with the model-written starter cases."""

from pathlib import Path

import msgspec

from rts.casebase.files import mapped, write_atomically
from rts.casebase.version import Manifest, Version
from rts.records import Review, label_of

FOLDER = Path(__file__).parents[1] / "model" / "bundled"


def manifest() -> Manifest:
    return msgspec.json.decode((FOLDER / "manifest.json").read_bytes(), type=Manifest)


def version() -> Version:
    listed = manifest()
    return Version({name: mapped(FOLDER / f"{name}.msgpack") for name in listed.parts}, listed)


def write(built: Version, folder: Path) -> None:
    for name, data in built.parts.items():
        write_atomically(folder / f"{name}.msgpack", data)
    write_atomically(
        folder / "manifest.json", msgspec.json.format(msgspec.json.encode(built.manifest)) + b"\n"
    )


def starter_cases() -> list[Review]:
    rows = msgspec.json.Decoder().decode_lines(Path(__file__).with_name("starter.jsonl").read_bytes())
    return [Review(**row, label=label_of(row["rating"])) for row in rows]
