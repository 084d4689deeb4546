"""Servers on loopback: their ports and private files, and how to run Redis."""

import json
import random
import socket
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from rts_services.stack import programs

HOST = "127.0.0.1"


@dataclass(frozen=True, kw_only=True)
class Server:
    url: str
    command: list[str]
    environment: dict[str, str] = field(default_factory=dict)


def is_free(port: int, host: str = HOST) -> bool:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError:
        return False
    return True


def free_port() -> int:
    """A port below the range of outgoing connections, so that it stays free while its server restarts."""
    while not is_free(port := random.SystemRandom().randrange(12_000, 32_000)):
        pass
    return port


def write_private(path: Path, text: str) -> None:
    """Replace a file in one step, with one that only its owner can read."""
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=path.parent, delete=False) as file:
        file.write(text)
    Path(file.name).replace(path)


def redis(folder: Path, port: int, password: str, *, durable: bool, memory_mb: int = 0) -> Server:
    """A durable Redis writes each command to disk before it answers; the other kind keeps nothing."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    lines = [
        f"bind {HOST}",
        f"port {port}",
        f"requirepass {password}",
        f"dir {json.dumps(str(folder), ensure_ascii=False)}",
        'save ""',
        f"appendonly {'yes' if durable else 'no'}",
        "appendfsync always",
        f"maxmemory {memory_mb}mb",
        "maxmemory-policy noeviction",
    ]
    write_private(folder / "redis.conf", "\n".join(lines) + "\n")
    program = programs.installed(programs.REDIS) / "bin/redis-server"
    return Server(
        url=f"redis://default:{password}@{HOST}:{port}/0",
        command=[str(program), str(folder / "redis.conf")],
        environment={"LC_ALL": "C"},
    )
