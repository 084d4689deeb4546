"""Settings: one typed object, read from RTS_* environment variables."""

import os
import re
import shlex
from pathlib import Path
from typing import Annotated, Literal, Self

import msgspec
import platformdirs

from rts.errors import InputError, UnavailableError

Count = Annotated[int, msgspec.Meta(ge=1)]
Port = Annotated[int, msgspec.Meta(ge=1, le=65_535)]
URLS = ("redis_url", "broker_url", "opensearch_url")


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    """Each field `name` is set by the variable RTS_NAME. docs/running.md explains them."""

    home: Path = msgspec.field(default_factory=lambda: platformdirs.user_data_path("rts"))
    redis_url: str | None = None
    broker_url: str | None = None
    opensearch_url: str | None = None
    corpus_url: str | None = None

    lists: str = "none"
    kombu_queues: str = "rts.documents"
    repeat_seconds: Annotated[int, msgspec.Meta(ge=0)] = 300
    redis_memory_mb: Annotated[int, msgspec.Meta(ge=16)] = 1024
    opensearch_memory_mb: Annotated[int, msgspec.Meta(ge=256)] = 1024
    batch_documents: Annotated[int, msgspec.Meta(ge=1, le=5_000)] = 256
    stage_seconds: Count = 15
    min_retrievers: Count = 1
    max_retrievers: Count = 4
    max_workers: Count = msgspec.field(default_factory=lambda: min(_usable_cores(), 8))

    log_level: Literal["debug", "info", "warning", "error"] = "info"
    monitor_host: str = "127.0.0.1"
    monitor_port: Port | None = None
    gateway_host: str = "127.0.0.1"
    gateway_port: Port = 8470
    gateway_token: str | None = None
    archive_days: Annotated[float, msgspec.Meta(gt=0)] = 30
    alert_networks: str = ""

    @classmethod
    def from_env(cls) -> Self:
        given = {}
        for field in msgspec.structs.fields(cls):
            if text := os.getenv(variable := f"RTS_{field.name.upper()}"):
                value = Path(text).expanduser().absolute() if field.type is Path else text
                try:
                    given[field.name] = msgspec.convert(value, field.type, strict=False)
                except msgspec.ValidationError as error:
                    raise InputError(f"{variable} is wrong: {error}") from None
        return cls(**given)

    def to_env(self) -> dict[str, str]:
        values = msgspec.structs.asdict(self)
        return {f"RTS_{name.upper()}": str(value) for name, value in values.items() if value is not None}

    def worker_range(self, stage: str) -> tuple[int, int]:
        """The fewest and the most workers that `rts up` runs of a stage."""
        return (self.min_retrievers, self.max_retrievers) if stage == "retriever" else (1, self.max_workers)

    @property
    def urls_file(self) -> Path:
        """Where `rts up` leaves its servers' URLs, as lines that a shell can source."""
        return self.home / "stack" / "urls.env"

    def located(self) -> Self:
        """These settings, with the servers of this home's `rts up` if no Redis is named."""
        if self.redis_url or not self.urls_file.exists():
            return self
        words = shlex.split(self.urls_file.read_text(encoding="utf-8"))
        left = dict(word.split("=", 1) for word in words if "=" in word)
        urls = {name: getattr(self, name) or left.get(f"RTS_{name.upper()}") for name in URLS}
        return msgspec.structs.replace(self, **urls)

    def url(self, server: Literal["redis", "broker", "opensearch"]) -> str:
        """A server's URL, as set or as `rts up` left it. With no broker of its own, Celery shares Redis."""
        found = self.located()
        url: str | None = getattr(found, f"{server}_url")
        if url:
            return url
        if server == "broker":
            return self.url("redis")
        raise UnavailableError(
            f"no `rts up` has run in {self.home}; start one, or set RTS_{server.upper()}_URL"
        )

    def __repr__(self) -> str:
        shown = {name: masked(value) for name, value in self.to_env().items()}
        return f"Settings({shown | {'RTS_GATEWAY_TOKEN': '***'}})"


def masked(text: str) -> str:
    """`text` with the credentials of every URL in it hidden."""
    return re.sub(r"(?<=://).*(?=@)|(?<=password=)[^&\s]+", "***", text)
