"""Reads the corpora that label names and aspects. Each has a layout of its own, so each has a function."""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from rts.casebase.corpora.clean import clean_text
from rts.casebase.corpora.manifest import Source
from rts.casebase.corpora.parse import Record, records
from rts.text.mentions import mentions
from rts.training.examples import Example, LabelledTarget, Sentiment, overall

Reader = Callable[[list[Record], Source], Iterator[Example]]
Phrases = Iterable[tuple[str, Sentiment]]

_BY_SIGN: dict[int, Sentiment] = {-1: "negative", 0: "neutral", 1: "positive"}
_BY_TAG: dict[str, Sentiment] = {"NEG": "negative", "NEU": "neutral", "POS": "positive"}
_DECISION = re.compile(r"""(?:\{|, )["']([^{}]+?)["']: ["'](positive|negative|neutral)""")
_COMPARED = re.compile(r">([^<>]+):\[OBJECT_[AB]\]")
_DETERMINERS, _NEAR = ("the", "my", "a", "your"), 6  # Words
_COMMON_ASPECT = 8  # A word that is marked as an aspect this often is taken to be one wherever it stands.


def read_targets(source: Source, folder: Path) -> list[Example]:
    rows = [record for file in source.files for record in records(source, file, folder)]
    return [example for example in _READERS[source.name](rows, source) if example.targets or example.label]


def _find(text: str, phrases: Phrases, *, are_names: bool = False) -> list[LabelledTarget]:
    """The phrases that occur in the text, each once, with all its mentions."""
    labels: defaultdict[str, set[Sentiment]] = defaultdict(set)
    for phrase, label in phrases:
        if phrase.strip("| "):
            labels[phrase].add(label)
    found = zip(mentions(text, tuple(labels)), labels.values(), strict=True)
    return [LabelledTarget(list(spans), overall(given), are_names) for spans, given in found if spans]


def _newsmtsc(rows: list[Record], source: Source) -> Iterator[Example]:
    by_sentence: defaultdict[str, list[LabelledTarget]] = defaultdict(list)
    for row in rows:
        span, is_name = (row["from"], row["to"]), row["mention"].lower() not in ("he", "she", "his", "her")
        by_sentence[row["sentence"]].append(LabelledTarget([span], _BY_SIGN[row["polarity"]], is_name))
    for text, targets in by_sentence.items():
        # A sentence that takes no side on anyone is plain reporting. Of the others, nothing is known.
        plain = all(target.label == "neutral" for target in targets)
        yield Example(text=text, source=source.name, label="neutral" if plain else None, targets=targets)


def _sentfin(rows: list[Record], source: Source) -> Iterator[Example]:
    for row in rows:
        targets = _find(row["Title"], _DECISION.findall(row["Decisions"]), are_names=True)
        yield Example(text=row["Title"], source=source.name, label="neutral", targets=targets)


def _topics(rows: list[Record], source: Source) -> Iterator[Example]:
    for row in rows:
        if "topic" in row:
            text, sign = clean_text([row["text"]], source), max(-1, min(1, int(row["label"])))
            targets = _find(text, [(row["topic"], _BY_SIGN[sign])], are_names=True)
            yield Example(text=text, source=source.name, targets=targets)


def _comparisons(rows: list[Record], source: Source) -> Iterator[Example]:
    for row in rows:
        # The label is about the name that comes first. NONE means no comparison, and may hold an opinion.
        sign = {"BETTER": 1, "WORSE": -1}.get(row["most_frequent_label"])
        names = _COMPARED.findall(row["sentence_html"])
        if sign and len(names) == 2:
            phrases = zip(names, (_BY_SIGN[sign], _BY_SIGN[-sign]), strict=True)
            targets = _find(row["sentence"], phrases, are_names=True)
            yield Example(text=row["sentence"], source=source.name, targets=targets)


def _mams(rows: list[Record], source: Source) -> Iterator[Example]:
    for row in rows:
        targets = [
            LabelledTarget([(int(term.get("from")), int(term.get("to")))], term.get("polarity"))
            for term in row["element"].iter("aspectTerm")
        ]
        yield Example(text=row["element"].findtext("text"), source=source.name, targets=targets)


def _dmaste(rows: list[Record], source: Source) -> Iterator[Example]:
    """Only opinions are marked, so a common aspect that is far from them all is taken to be neutral."""
    reviews = [(row["text"].split(), ast.literal_eval(row["triples"])) for row in rows]
    counts = Counter(words[at[-1]].lower() for words, triples in reviews for at, *_ in triples if at[0] >= 0)
    for words, triples in reviews:
        # Its NEU is a lukewarm opinion.
        marked = [(" ".join(words[at[0] : at[-1] + 1]), tag) for at, _, tag in triples if at[0] >= 0]
        phrases: list[tuple[str, Sentiment]] = [
            (phrase, "mixed" if tag == "NEU" else _BY_TAG[tag]) for phrase, tag in marked
        ]
        text = clean_text([" ".join(words)], source)
        phrases += [
            (word, "neutral")
            for word in _outside_opinions(words, {place for at, said, _ in triples for place in at + said})
            if counts[word.lower()] >= _COMMON_ASPECT and len(mentions(text, (word,))[0]) == 1
        ]
        yield Example(text=text, source=source.name, targets=_find(text, phrases))


def _outside_opinions(words: list[str], marked: set[int]) -> Iterator[str]:
    """The words that follow an article or a possessive, and have no marked word near them."""
    for at in range(1, len(words)):
        if words[at - 1].lower() in _DETERMINERS and marked.isdisjoint(range(at - _NEAR, at + _NEAR + 1)):
            yield words[at]


def _oats(rows: list[Record], source: Source) -> Iterator[Example]:
    for row in rows:
        text, quads = clean_text([row["text"]], source), ast.literal_eval(row["quads"])
        # Its neutral is a lukewarm opinion, and a sentence with no quad often has one about something else.
        quads = [quad for quad in quads if quad[2] in ("positive", "negative")]
        targets = _find(text, [(aspect, label) for aspect, _, label, _ in quads if aspect != "NULL"])
        label = overall({quad[2] for quad in quads}) if quads else None
        yield Example(text=text, source=source.name, label=label, targets=targets)


def _tsa_md(rows: list[Record], source: Source) -> Iterator[Example]:
    for row in rows:
        targets = [
            LabelledTarget([(target["location"]["begin"], target["location"]["end"])], target["sentiment"])
            for target in row["targets"]
            if target["sentiment"] in ("positive", "negative", "mixed")
        ]
        yield Example(text=row["text"], source=source.name, targets=targets)


_READERS: dict[str, Reader] = {
    "newsmtsc": _newsmtsc,
    "sentfin": _sentfin,
    "topics": _topics,
    "comparisons": _comparisons,
    "mams": _mams,
    "dmaste": _dmaste,
    "oats": _oats,
    "tsa_md": _tsa_md,
}
