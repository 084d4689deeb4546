"""How to run Redis and OpenSearch on loopback: their settings files and command lines."""

import json
import os
import pwd
import random
import shutil
import socket
import stat
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from rts_services.stack import programs

HOST = "127.0.0.1"
UNPRIVILEGED = "nobody"
SYSTEM_DATA = Path("/var/lib/rts")


@dataclass(frozen=True, kw_only=True)
class Server:
    url: str
    command: list[str]
    environment: dict[str, str] = field(default_factory=dict)
    user: str | None = None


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


def opensearch(folder: Path, port: int, *, heap_mb: int) -> Server:
    """OpenSearch refuses to run as root, so for root it runs as `nobody`, in a folder that user can reach."""
    prefix = programs.installed(programs.OPENSEARCH)
    shipped = prefix / "libexec/opensearch"
    user = UNPRIVILEGED if os.geteuid() == 0 else None
    folder = _reachable(folder) if user else folder
    config = folder / "config"
    shutil.rmtree(config, ignore_errors=True)
    for path in (folder, config, folder / "tmp"):
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    options = [
        line
        for line in (shipped / "config/jvm.options").read_text().splitlines()
        if not any(word in line for word in ("-Xm", "logs/", "HeapDump"))  # Paths inside the installation.
    ]
    (config / "jvm.options").write_text("\n".join([*options, f"-Xms{heap_mb}m", f"-Xmx{heap_mb}m", ""]))
    (config / "log4j2.properties").write_text(_LOG_TO_CONSOLE)
    settings = {
        "discovery.type": "single-node",
        "network.host": HOST,
        "http.port": port,
        "transport.port": 0,
        "path.data": str(folder / "data"),
        "path.logs": str(folder / "logs"),
        # The default turns indexes read-only on a disk that is 95 % full, however much that leaves.
        "cluster.routing.allocation.disk.threshold_enabled": False,
    }
    (config / "opensearch.yml").write_text(json.dumps(settings, indent=0, ensure_ascii=False), "utf-8")
    if user:
        account = pwd.getpwnam(user)
        for path in (*config.iterdir(), config, folder / "tmp", folder):
            os.chown(path, account.pw_uid, account.pw_gid, follow_symlinks=False)
    environment = {
        "OPENSEARCH_JAVA_HOME": str(prefix / "lib/jvm"),
        "OPENSEARCH_PATH_CONF": str(config),
        "OPENSEARCH_TMPDIR": str(folder / "tmp"),
        "LC_ALL": "C.UTF-8",
    }
    command = [str(shipped / "bin/opensearch")]
    return Server(url=f"http://{HOST}:{port}", command=command, environment=environment, user=user)


def _reachable(folder: Path) -> Path:
    """`folder` if every user can pass through its parents. If not, it becomes a link to one they can."""
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        folder.unlink(missing_ok=True)
        if not all(parent.stat().st_mode & stat.S_IXOTH for parent in folder.resolve().parents):
            SYSTEM_DATA.mkdir(parents=True, exist_ok=True)
            SYSTEM_DATA.chmod(0o711)
            folder.symlink_to(tempfile.mkdtemp(prefix="opensearch-", dir=SYSTEM_DATA))
    return folder.resolve()


_LOG_TO_CONSOLE = """\
appender.console.type = Console
appender.console.name = console
appender.console.layout.type = PatternLayout
appender.console.layout.pattern = [%d{ISO8601}][%-5p][%c{1.}] %m%n
rootLogger.level = info
rootLogger.appenderRef.console.ref = console
"""
