r"""The project's own training texts. All are model-written and model-labelled.

A line of a .tsv file is a label, a tab and a text, in which `\n` stands for a line break. `{A+}` is a name to
be filled in, with how the text reflects on it, and `{the words|-}` is an aspect. Neighbouring lines often
differ in a few words and in their label, so that only their structure can tell them apart.
"""

import random
import re
from collections import defaultdict
from functools import cache
from pathlib import Path

from rts.records import Span
from rts.training.examples import Example, LabelledTarget, Sentiment

FOLDER = Path(__file__).parent
_LABELS: dict[str, Sentiment] = {"+": "positive", "-": "negative", "0": "neutral", "~": "mixed"}
_TARGET = re.compile(r"\{(?:(?P<name>[A-D])|(?P<aspect>[^{}|]+)\|)(?P<sign>[-+0~])\}")
_SYLLABLES = [
    "al",
    "bel",
    "cor",
    "dex",
    "en",
    "fin",
    "gra",
    "hal",
    "is",
    "jet",
    "ko",
    "lum",
    "mer",
    "no",
    "op",
    "pra",
    "ri",
    "sol",
    "tra",
    "um",
    "ver",
    "wel",
    "xo",
    "zen",
]
_SUFFIXES = ["", "", "", "", "", " Air", " Bank", " Mobile", " Group", " Pro", " 5"]


def _lines(name: str) -> list[list[str]]:
    return [line.split("\t") for line in (FOLDER / name).read_text(encoding="utf-8").splitlines() if line]


def texts(rng: random.Random) -> list[Example]:
    """Every labelled line in English, with invented names filled in."""
    return _texts("*.tsv", rng)


def foreign_texts(rng: random.Random) -> list[Example]:
    """The same for the other languages, each of which has a file."""
    return _texts("languages/*.tsv", rng)


def _texts(pattern: str, rng: random.Random) -> list[Example]:
    names = [path.relative_to(FOLDER).as_posix() for path in sorted(FOLDER.glob(pattern))]
    return [
        _example(f"written/{name.removesuffix('.tsv')}", _LABELS[sign], text.replace("\\n", "\n"), rng)
        for name in names
        for sign, text in _lines(name)
    ]


def graded_words() -> list[tuple[str, int]]:
    """Opinion words and phrases, each with its grade from -3 to 3."""
    return [(word.strip(), int(grade)) for grade, words in _lines("lexicon.txt") for word in words.split(",")]


@cache
def identity_words() -> dict[str, list[str]]:
    """Groups of words that say who someone is. The models cannot tell the words of one group apart."""
    return {group: [word.strip() for word in words.split(",")] for group, words in _lines("identities.txt")}


def _example(source: str, label: Sentiment, template: str, rng: random.Random) -> Example:
    names: defaultdict[str, str] = defaultdict(lambda: _invent_name(rng))
    spans: defaultdict[tuple[str, str, bool], list[Span]] = defaultdict(list)
    text, done = "", 0
    for match in _TARGET.finditer(template):
        words = match["aspect"] or names[match["name"]]
        text += template[done : match.start()]
        spans[words, match["sign"], bool(match["name"])].append((len(text), len(text) + len(words)))
        text, done = text + words, match.end()
    targets = [LabelledTarget(its, _LABELS[sign], is_name) for (_, sign, is_name), its in spans.items()]
    return Example(text=text + template[done:], source=source, label=label, targets=targets)


def _invent_name(rng: random.Random) -> str:
    return "".join(rng.choices(_SYLLABLES, k=2)).title() + rng.choice(_SUFFIXES)
