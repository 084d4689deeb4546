"""The sites that are declared to be about a name: a host with its subdomains, or the start of a URL."""

import contextlib
import re
from collections import defaultdict
from collections.abc import Iterable
from urllib.parse import unquote, urlsplit

from rts.errors import InputError

_LONGEST_HOST = 253
_SCHEME = re.compile(r"(?:[a-z][a-z0-9+.-]*:)?//")


def _split(url: str) -> tuple[str, str]:
    """The host, and the path with the query. Both are empty for what is no URL."""
    url = url.strip().lower()
    with contextlib.suppress(ValueError):
        parts = urlsplit(url if _SCHEME.match(url) else f"//{url}")
        host = (parts.hostname or "")[-_LONGEST_HOST:].rstrip(".").encode("idna").decode()
        query = f"?{parts.query}" if parts.query else ""
        return host.removeprefix("www."), unquote(parts.path.rstrip("/") + query).lower()
    return "", ""


def check_site(site: str) -> None:
    if not re.fullmatch(r"[\w.:-]+", _split(site)[0]) or "*" in site or "#" in site:
        raise InputError(
            f"the site {site[:100]!r} must be a host or the start of a URL, with no * or #, "
            "as in reviews.example/brands/acme"
        )


class Sites:
    """Looks up the ends of a URL's host and the starts of its path, so the number of sites hardly matters."""

    def __init__(self, sites_of_names: Iterable[Iterable[str]]) -> None:
        self._names: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
        self._lengths: defaultdict[str, set[int]] = defaultdict(set)  # Of the starts on each host
        for index, sites in enumerate(sites_of_names):
            for host, start in map(_split, sites):
                self._names[host, start].append(index)
                self._lengths[host].add(len(start))

    def about(self, url: str | None) -> set[int]:
        """The indices of the names that have a site with this URL."""
        if not (url and self._names):
            return set()
        full_host, rest = _split(url)
        labels = full_host.split(".")
        return {
            index
            for host in (".".join(labels[at:]) for at in range(len(labels)))
            for length in self._lengths.get(host, ())
            for index in self._names.get((host, rest[:length]), ())
            if _ends_whole(rest[:length], rest)
        }


def _ends_whole(start: str, rest: str) -> bool:
    """The start /acme covers /acme/2 and /acme.html, but not /acme-rival. The start /acme- covers that."""
    return not start[-1:].isalnum() or bool(re.match(r"$|[/?&;]|\.(?:html?|php|aspx?)\b", rest[len(start) :]))
