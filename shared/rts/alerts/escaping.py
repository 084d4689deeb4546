"""Making a document's text and URL harmless in a chat or an e-mail.

Characters are replaced, not escaped, since each service has escapes of its own and some undo them.
"""

import re
import unicodedata
from urllib.parse import quote, urlsplit

LINK_CHARACTERS = 500

# Characters that start a mention, a link or markup in some chat, and harmless ones that look like them.
_LOOK_ALIKES = str.maketrans("<>@[]{}*_~`|\\#", "‹›＠()()∗＿∼ˋ¦∖＃")
_HIDDEN = ("Cc", "Cf", "Cs")
_ENTITY = re.compile(r"&(?=＃?\w+;)")
_WEB_PREFIX = re.compile(r"www\.", re.IGNORECASE)
_HOST = re.compile(r"[a-z0-9.-]+(:[0-9]+)?", re.IGNORECASE)


def inert(text: str, limit: int) -> str:
    """One line that cannot mention anyone, or hold markup or a link, in Slack, Teams, Discord or e-mail."""
    visible = (
        each for each in text[: 4 * limit] if each.isspace() or unicodedata.category(each) not in _HIDDEN
    )
    line = " ".join("".join(visible).split())
    line = _ENTITY.sub("＆", line.translate(_LOOK_ALIKES))
    line = _WEB_PREFIX.sub("www․", line.replace("://", ":∕∕"))
    line = line.replace("=?", "＝?")  # In a mail header, this starts encoded text (RFC 2047).
    return line if len(line) <= limit else line[: limit - 1] + "…"


def link(url: str | None) -> str | None:
    """A web address with whatever a chat could read as markup percent-encoded, or None if it is not one."""
    try:
        parts = urlsplit(url or "")
    except ValueError:
        return None
    if parts.scheme not in ("http", "https") or not _HOST.fullmatch(parts.netloc):
        return None
    encoded = quote(parts.geturl(), safe="%/:?=&#+,").replace("_", "%5F").replace("~", "%7E")
    return encoded if len(encoded) <= LINK_CHARACTERS else None
