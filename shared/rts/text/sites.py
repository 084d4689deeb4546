"""The sites that are declared to be about a name: a host with its subdomains, or the start of a URL."""

import contextlib
import re
from collections import defaultdict
from collections.abc import Iterable
from urllib.parse import unquote, urlsplit

from rts.errors import InputError

_SCHEME = re.compile(r"(?:[a-z][a-z0-9+.-]*:)?//")


def _split(url: str) -> tuple[str, str]:
    """The host, and the path with the query. Both are empty for what is no URL."""
    url = url.strip().lower()
    with contextlib.suppress(ValueError):
        parts = urlsplit(url if _SCHEME.match(url) else f"//{url}")
        host = (parts.hostname or "").rstrip(".").encode("idna").decode().removeprefix("www.")
        query = f"?{parts.query}" if parts.query else ""
        return host, unquote(parts.path.rstrip("/") + query).lower()
    return "", ""


def check_site(site: str) -> None:
    if not re.fullmatch(r"[\w.:-]+", _split(site)[0]) or "*" in site or "#" in site:
        raise InputError(
            f"the site {site[:100]!r} must be a host or the start of a URL, with no * or #, "
            "as in reviews.example/brands/acme"
        )


class Sites:
    """Looks a URL up by its host, so the number of sites hardly matters."""

    def __init__(self, sites_of_names: Iterable[Iterable[str]]) -> None:
        self._by_host: defaultdict[str, list[tuple[str, int]]] = defaultdict(list)
        for index, sites in enumerate(sites_of_names):
            for host, start in map(_split, sites):
                self._by_host[host].append((start, index))

    def about(self, url: str | None) -> set[int]:
        """The indices of the names that have a site with this URL."""
        if not (url and self._by_host):
            return set()
        host, rest = _split(url)
        labels = host.split(".")
        sites = (site for at in range(len(labels)) for site in self._by_host.get(".".join(labels[at:]), ()))
        return {index for start, index in sites if rest.startswith(start) and _ends_whole(start, rest)}


def _ends_whole(start: str, rest: str) -> bool:
    """The start /acme covers /acme/2 and /acme.html, but not /acme-rival. The start /acme- covers that."""
    return not start[-1:].isalnum() or bool(re.match(r"$|[/?&;]|\.(?:html?|php|aspx?)\b", rest[len(start) :]))
