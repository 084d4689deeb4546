"""Fetching the manifest's files. A file appears in the folder only whole, and with the right checksum."""

import sys
import time
from collections import defaultdict
from pathlib import Path
from urllib.parse import quote, urlsplit
from urllib.request import url2pathname

import pooch
import requests

from rts.casebase.corpora.manifest import File, Manifest
from rts.errors import InputError, UnavailableError

TIMEOUTS = (4, 30)  # Seconds to connect, and to wait for more bytes.
PAUSES = (0.3, 1.0)  # Seconds before each further try.


class _FileError(Exception):
    """This file cannot be had. The message is the cause, the same for every file that shares it."""


class _OriginError(_FileError):
    """No other file can be had either."""


def download_missing(manifest: Manifest, folder: Path, origin: str) -> None:
    """Bring what `folder` lacks, or holds damaged, from `origin`: a URL, a file:// URL or a folder."""
    try:
        _download(manifest, folder, _locate(origin))
    except OSError as error:
        raise UnavailableError(
            f"cannot keep the corpora in {folder}: {error.strerror}; free some space there or set RTS_HOME"
        ) from None


def _download(manifest: Manifest, folder: Path, origin: str | Path) -> None:
    wanted = [
        (source, files)
        for source in manifest.sources
        if (files := [file for file in source.downloads if not _whole(folder / source.place(file), file)])
    ]
    if not wanted:
        return
    shown = origin if isinstance(origin, Path) else _without_password(origin)
    _say(f"Fetching {_amount([file for _, files in wanted for file in files])} from {shown} into {folder}")
    pooch.get_logger().setLevel("WARNING")
    failed: dict[str, list[str]] = defaultdict(list)
    for done, (source, files) in enumerate(wanted):
        _say(f"[{done + 1}/{len(wanted)}] {source.name}: {_amount(files)}")
        try:
            for file in files:
                _fetch(origin, source.place(file), file, folder)
        except _OriginError as error:
            failed[str(error)] += [rest.name for rest, _ in wanted[done:]]
            break
        except _FileError as error:
            failed[str(error)].append(source.name)
    if failed:
        causes = "; ".join(f"{', '.join(names)} ({cause})" for cause, names in failed.items())
        raise UnavailableError(
            f"cannot fetch from {shown}: {causes}; what arrived is kept, so run this again later, "
            "or set RTS_CORPUS_URL to a mirror that has them"
        )


def _locate(origin: str) -> str | Path:
    if "://" not in origin:
        return Path(origin).expanduser().absolute()
    try:
        url = urlsplit(origin)
        if url.scheme == "file":
            return Path(url2pathname(url.netloc.removeprefix("localhost") + url.path)).absolute()
        if url.scheme in ("http", "https") and url.hostname and url.port != 0:
            return origin.rstrip("/")
    except ValueError:
        pass
    raise InputError("RTS_CORPUS_URL is not valid; give an http://, https:// or file:// URL, or a folder")


def _fetch(origin: str | Path, place: str, file: File, folder: Path) -> None:
    def write(_url: str, temporary: str, _pooch: object) -> None:
        if isinstance(origin, Path):
            Path(temporary).write_bytes(_read(origin, place))
        else:
            _get(f"{origin}/{quote(place)}", temporary)

    target = folder / place
    try:
        pooch.retrieve(place, file.sha256, fname=target.name, path=target.parent, downloader=write)
    except ValueError:
        raise _FileError("wrong checksum") from None


def _read(mirror: Path, place: str) -> bytes:
    try:
        return (mirror / place).read_bytes()
    except OSError as error:
        raise (_FileError(error.strerror) if mirror.is_dir() else _OriginError("no such folder")) from None


def _get(url: str, path: str) -> None:
    for pause in (*PAUSES, None):
        try:
            pooch.HTTPDownloader(timeout=TIMEOUTS, chunk_size=1 << 16)(url, path, None)
            return
        except requests.Timeout:
            raise _OriginError("the server does not answer") from None
        except requests.exceptions.SSLError:
            raise _OriginError("TLS failed; REQUESTS_CA_BUNDLE can name a private authority") from None
        except requests.ConnectionError:
            failure: _FileError = _OriginError("no connection to the server")
        except requests.RequestException as error:
            status = None if error.response is None else error.response.status_code
            failure = _FileError(f"HTTP {status}" if status else "the transfer broke off")
            if status and status < 500 and status != 429:
                break
        if pause is not None:
            time.sleep(pause)
    raise failure


def _whole(path: Path, file: File) -> bool:
    return path.is_file() and pooch.file_hash(path) == file.sha256


def _without_password(url: str) -> str:
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()


def _amount(files: list[File]) -> str:
    return f"{sum(file.size for file in files) / 1e6:.1f} MB in {len(files)} file{'s' * (len(files) > 1)}"


def _say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)
