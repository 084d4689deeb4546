"""How to run an OpenSearch that only its owner can reach: its folder, settings and command line."""

import itertools
import json
import os
import pwd
import secrets
import shutil
import stat
import subprocess
import sys
import tempfile
from pathlib import Path

from rts.errors import RtsError
from rts_services.stack import programs
from rts_services.stack.servers import HOST, Server

SYSTEM_DATA = Path("/var/lib/rts")
# Above the ids that `useradd` gives out, and below those that systemd lends to its services.
FIRST_SPARE_UID = 60_900

# Arguments: a user id, then a command. Supervisor can only switch to a user that has an account.
_RUN_AS = (
    "import os, sys; uid = int(sys.argv[1]); "
    "os.setgroups([]); os.setgid(uid); os.setuid(uid); os.execv(sys.argv[2], sys.argv[2:])"
)

_LOG_TO_CONSOLE = """\
appender.console.type = Console
appender.console.name = console
appender.console.layout.type = PatternLayout
appender.console.layout.pattern = [%d{ISO8601}][%-5p][%c{1.}] %m%n
rootLogger.level = info
rootLogger.appenderRef.console.ref = console
"""

_PLUGIN_DESCRIPTOR = """\
name = owner-only
description = Requires a password, and opens no transport port
version = 1
classname = rts.OwnerOnly
java.version = 21
dependencies = {opensearch: "^3.5.0"}
"""


def server(folder: Path, port: int, password: str | None, *, heap_mb: int) -> Server:
    """One node, with its data in `folder`. With no password, it answers anyone on the machine."""
    prefix = programs.installed(programs.OPENSEARCH)
    shipped, java = prefix / "libexec/opensearch", prefix / "lib/jvm"
    is_root = os.geteuid() == 0
    folder = _reachable(folder) if is_root else folder
    # The installation is shared, so each node gets a home of links to it, with its own settings and plugins.
    home = folder / "home"
    shutil.rmtree(home, ignore_errors=True)
    for path in (folder, home, home / "config", home / "plugins", home / "tmp"):
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    for name in ("agent", "bin", "lib", "modules"):
        (home / name).symlink_to(shipped / name)
    options = [
        line
        for line in (shipped / "config/jvm.options").read_text().splitlines()
        if not any(word in line for word in ("-Xm", "logs/", "HeapDump"))  # Paths inside the installation.
    ]
    (home / "config/jvm.options").write_text("\n".join([*options, f"-Xms{heap_mb}m", f"-Xmx{heap_mb}m", ""]))
    (home / "config/log4j2.properties").write_text(_LOG_TO_CONSOLE)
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
    if password:
        _compile_plugin(java, shipped / "lib", home / "plugins/owner-only")
        # Only the plugin knows these, so OpenSearch cannot start without it.
        settings |= {"rts.credentials": f"rts:{password}", "transport.type": "none"}
    (home / "config/opensearch.yml").write_text(json.dumps(settings, indent=0, ensure_ascii=False), "utf-8")
    command = [str(shipped / "bin/opensearch")]
    if is_root:  # OpenSearch refuses to run as root.
        command = [sys.executable, "-IS", "-c", _RUN_AS, str(_give_to_spare_user(folder)), *command]
    environment = {
        "OPENSEARCH_HOME": str(home),
        "OPENSEARCH_JAVA_HOME": str(java),
        "OPENSEARCH_PATH_CONF": str(home / "config"),
        "OPENSEARCH_TMPDIR": "tmp",  # Relative to its home, as its script would split a path at a space.
        "LC_ALL": "C.UTF-8",
    }
    credentials = f"rts:{password}@" if password else ""
    return Server(url=f"http://{credentials}{HOST}:{port}", command=command, environment=environment)


def _compile_plugin(java: Path, libraries: Path, folder: Path) -> None:
    folder.mkdir()
    (folder / "plugin-descriptor.properties").write_text(_PLUGIN_DESCRIPTOR)
    with tempfile.TemporaryDirectory() as classes:
        options = ["-J-XX:TieredStopAtLevel=1", "-proc:none", "-cp", f"{libraries}/*", "-d", classes]
        source = Path(__file__).with_name("OwnerOnly.java")
        done = subprocess.run([java / "bin/javac", *options, source], capture_output=True, text=True)
        if done.returncode:
            raise RtsError(
                f"cannot compile {source} ({' '.join(done.stderr.split())[:300]}); "
                "set RTS_OPENSEARCH_URL to a server of your own"
            )
        Path(shutil.make_archive(str(folder / "plugin"), "zip", classes)).rename(folder / "plugin.jar")


def _give_to_spare_user(folder: Path) -> int:
    """Give the folder to a user id that has no account. Other programs run as `nobody`, and could read it."""
    taken = {account.pw_uid for account in pwd.getpwall()}
    uid = next(uid for uid in itertools.count(FIRST_SPARE_UID) if uid not in taken)
    for path in (folder, *folder.rglob("*")):
        os.chown(path, uid, uid, follow_symlinks=False)
    return uid


def _reachable(folder: Path) -> Path:
    """`folder` if every user can pass through its parents. If not, it moves, and leaves a link."""
    if not folder.exists():
        folder.unlink(missing_ok=True)
        folder.mkdir(mode=0o700, parents=True)
    if not all(parent.stat().st_mode & stat.S_IXOTH for parent in folder.resolve().parents):
        SYSTEM_DATA.mkdir(parents=True, exist_ok=True)
        SYSTEM_DATA.chmod(0o711)
        moved = shutil.move(folder.resolve(), SYSTEM_DATA / f"opensearch-{secrets.token_hex(4)}")
        folder.unlink(missing_ok=True)
        folder.symlink_to(moved)
    return folder.resolve()
