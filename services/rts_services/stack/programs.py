"""The conda-forge builds of Redis and OpenSearch, installed once and shared by every RTS_HOME."""

import asyncio
import os
import shutil
import sys
from pathlib import Path

import filelock
import platformdirs

from rts.errors import UnavailableError

REDIS = "redis-server=8"
OPENSEARCH = "opensearch=3.5"


def installed(spec: str) -> Path:
    """The folder that holds this package, which is downloaded if this is its first use."""
    # Root's own cache is closed to the unprivileged user that OpenSearch insists on.
    cache = platformdirs.site_cache_path if os.geteuid() == 0 else platformdirs.user_cache_path
    prefix = cache("rts") / "servers" / spec.replace("=", "-")
    done = prefix / ".complete"
    if done.exists():
        return prefix
    umask = os.umask(0o022)
    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(f"{prefix}.lock"):
            if not done.exists():
                shutil.rmtree(prefix, ignore_errors=True)
                asyncio.run(_install(spec, prefix))
                done.touch()
    finally:
        os.umask(umask)
    return prefix


async def _install(spec: str, prefix: Path) -> None:
    import rattler

    name = spec.partition("=")[0]
    downloads = Path(f"{prefix}.downloads")
    try:
        records = await rattler.solve(
            ["conda-forge"], [spec], virtual_packages=rattler.VirtualPackage.detect()
        )
        megabytes = sum(record.size or 0 for record in records) / 1e6
        print(f"Downloading {name} from conda-forge ({megabytes:.0f} MB) to {prefix}", file=sys.stderr)
        await rattler.install(records, prefix, cache_dir=downloads, show_progress=sys.stderr.isatty())
    except Exception as error:  # rattler's errors have no base class of their own.
        variable = "RTS_REDIS_URL" if spec == REDIS else "RTS_OPENSEARCH_URL"
        raise UnavailableError(
            f"cannot install {name} from conda-forge ({' '.join(str(error).split())}); "
            f"check the network, or set {variable} to a server of your own"
        ) from None
    shutil.rmtree(downloads)
    if spec == OPENSEARCH:
        (prefix / "libexec/opensearch/plugins").mkdir(exist_ok=True)
