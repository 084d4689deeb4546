"""Markdown: its prose, and the fields in its front matter."""

import re
import tomllib
from typing import Any

import yaml
from markdown_it import MarkdownIt

from rts.errors import InputError
from rts.readers.page import without_tags

MAX_CHARACTERS = 1_000_000  # The parser takes a few seconds over this many.

# It starts with a key, after any comments. Otherwise the dashes are a rule.
_FRONT_MATTER = re.compile(
    r"\s*+(---|\+\+\+) *\n((?:\s*+#.*+)*+\s*+[\w\"' -]++[:=](?s:.*?)\n)(?:\1|\.\.\.) *$", re.MULTILINE
)
_CODE = re.compile(r"(?s)<(pre|code)[\s>].*?(?:</\1>|\Z)")


def post(source: str) -> dict[str, Any]:
    if len(source) > MAX_CHARACTERS:
        raise InputError(
            f"over {MAX_CHARACTERS:,} characters, the limit for Markdown; set --input-format text"
        )
    fields = {}
    if front := _FRONT_MATTER.match(source):
        fields, source = _fields(front[1], front[2]), source[front.end() :]
    html = MarkdownIt().enable(["table", "strikethrough"]).render(source)
    return fields | {"text": without_tags(_CODE.sub(" ", html))}


def _fields(fence: str, matter: str) -> dict[str, Any]:
    try:
        # BaseLoader makes only strings, lists and mappings, so `title: No` stays a title.
        found = tomllib.loads(matter) if fence == "+++" else yaml.load(matter, yaml.BaseLoader)
    except (tomllib.TOMLDecodeError, yaml.YAMLError):
        found = None
    if not isinstance(found, dict):
        raise InputError("its front matter is not valid YAML or TOML; correct it, or set --input-format text")
    # Anything deeper is left out: YAML's aliases can make it vast.
    return {
        name: value
        for name, value in found.items()
        if not isinstance(value, dict | list) or (isinstance(value, list) and _is_short_list(value))
    }


def _is_short_list(values: list[Any]) -> bool:
    return len(values) <= 100 and all(isinstance(value, str) and len(value) <= 300 for value in values)
