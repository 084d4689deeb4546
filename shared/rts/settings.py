"""Settings: one typed object, read from RTS_* environment variables."""

import os
from pathlib import Path
from typing import Self

import msgspec
import platformdirs

from rts.errors import InputError


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    """Each field `name` is set by the variable RTS_NAME."""

    home: Path = msgspec.field(default_factory=lambda: platformdirs.user_data_path("rts"))
    redis_url: str | None = None
    broker_url: str | None = None
    opensearch_url: str | None = None
    corpus_url: str | None = None

    @classmethod
    def from_env(cls) -> Self:
        given = {name: value for name in cls.__struct_fields__ if (value := os.getenv(f"RTS_{name.upper()}"))}
        try:
            return msgspec.convert(
                given, cls, strict=False, dec_hook=lambda _, path: Path(path).expanduser().absolute()
            )
        except msgspec.ValidationError as error:
            raise InputError(f"an RTS_* variable is wrong: {error}") from None
