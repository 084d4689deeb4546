"""The ways in which a text may write a name.

Names and text are folded alike, to drop case and accents, and cut into pieces: words, gaps and single marks.
In a script without spaces, each character is a piece.
"""

import re
import unicodedata
from functools import cache, lru_cache
from typing import NamedTuple

from rts.records import Watched
from rts.text.english import common_words

# Thai, Lao, Burmese, Khmer, kana and ideographs. Korean has spaces, but joins particles to a name.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1100-\u11ff\u1780-\u17ff\u3005-\u30ff\u3400-\u9fff\U00020000-\U0003ffff"
)
_ARABIC = "\u0620-\u064a\u066e-\u06d3"
WORD = re.compile(rf"[^\W{_UNSPACED}{_ARABIC}]+")
# Arabic letters are a piece apart from any Latin name that they are joined to. A run of spaces is one piece.
PIECE = re.compile(rf"({WORD.pattern}|[{_ARABIC}]+|.)(?:(?<= ) +)?")
_SPACED_WORD = re.compile(rf"[^\W{_UNSPACED}]+")
_TAG = re.compile(r"[@#](?=[^\W\d])")  # The start of a handle or a hashtag

# Letters that Unicode does not decompose, and the zero-width space, which it does not count as a space
_PLAIN = str.maketrans(
    {"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ı": "i", "’": "'", "ʼ": "'", "\u200b": " "}
    | {"\u0629": "\u0647", "\u0649": "\u064a"}  # Arabic's final letters that writers interchange
)
# With Arabic's vowel signs, and the stroke that stretches a word
_ACCENTS = re.compile("[\u0300-\u036f\u0640\u064b-\u065f\u0670]")

_ARABIC_WORD = re.compile(f"[{_ARABIC}]{{3}}")
_ARTICLE, _FOR_THE = "ال", "لل"
# "And" or "so", then "with", "for" or "like"
_CLITICS = [first + second for first in ("", "و", "ف") for second in ("", "ب", "ل", "ك")]
_RUSSIAN_NOUN = re.compile("(.*[а-я]{3})(?:([бвгджзклмнпрстфхцчшщ])|а)")
_AFTER_CONSONANT, _INSTEAD_OF_A = ("а", "у", "е", "ом", "ем"), ("ы", "и", "у", "е", "ои", "еи")

# english.txt leaves out ordinary words that its sources mostly capitalise, and holds a few that are not.
_ALSO_ORDINARY = """
admiral apple blizzard bumble canon caterpillar chipotle comet condor crest dawn delta dodge domino fossil
hive indigo jaguar liberty mango mustang national nationwide nest oracle paramount polo prime puma python
ram safari sky sonic spot sprint stripe swoop telegram thrifty tiger travelers united unity vans
"""
_NOT_ORDINARY = "android ebay southwest uber youtube"


class Form(NamedTuple):
    """One way to write a name. Its first `clitic` characters are no part of the name.

    The text must have a capital wherever `cased` has one.
    """

    pieces: tuple[str, ...]
    clitic: int = 0
    cased: str = ""


def fold(text: str) -> str:
    return text.translate({ord(character): fold_character(character) for character in set(text)})


@lru_cache(maxsize=16_384)
def fold_character(character: str) -> str:
    """Nothing for an accent or an invisible character, several letters for a ligature, and otherwise one."""
    if character.isalpha() or character.isdecimal():  # Symbols stay, or "Acme™" would be "acmetm".
        character = unicodedata.normalize("NFKD", character).casefold()
    character = _ACCENTS.sub("", character).translate(_PLAIN)
    if character.isspace():
        return " "
    return "" if len(character) == 1 and unicodedata.category(character) == "Cf" else character


def needs_capitals(name: Watched, spelling: str) -> bool:
    if name.case_sensitive is not None:
        return name.case_sensitive
    return (spelling.istitle() or spelling.isupper()) and spelling.lower() in _ordinary_words()


@cache
def _ordinary_words() -> set[str]:
    listed = {word.decode() for word in common_words()}
    return listed.union(_ALSO_ORDINARY.split()).difference(_NOT_ORDINARY.split())


def forms_of(name: Watched) -> set[Form]:
    """A name that is a handle also counts without its sign. An alias does not: "@united" is not "united"."""
    forms = set()
    for number, spelling in enumerate((name.name, *name.aliases)):
        folded = fold(spelling).strip()
        bare = folded[1:] if _TAG.match(folded) else folded
        forms |= _inflected(
            bare if number == 0 else folded, spelling if needs_capitals(name, spelling) else ""
        )
        forms |= {Form(tuple(PIECE.findall(tag))) for tag in _tags(bare, is_tag=bare != folded)}
    return forms


def excluded_forms_of(name: Watched) -> set[Form]:
    return {form for phrase in name.exclusions for form in _inflected(fold(phrase).strip(), "")}


def _tags(bare: str, is_tag: bool) -> list[str]:
    """The name Acme Air is also "@AcmeAir" and "#acme_air"."""
    if is_tag:
        return [sign + bare for sign in "@#"]
    words = _SPACED_WORD.findall(bare.replace("'", ""))
    if words != [bare] and len("".join(words)) > 1 and (bare[0] + bare[-1]).isalnum():
        return [sign + joint.join(words) for sign in "@#" for joint in ("", "_")]
    return []


def _inflected(folded: str, cased: str) -> set[Form]:
    """With the clitics of Arabic, the case endings of Russian, and "Acme, Inc." without its punctuation."""
    written = {(folded, 0)}
    if _ARABIC_WORD.match(folded):
        written |= {(clitic + folded, len(clitic)) for clitic in _CLITICS}
        if folded.startswith(_ARTICLE):
            joined = _FOR_THE + folded.removeprefix(_ARTICLE)
            written |= {(clitic + joined, len(clitic) + 1) for clitic in ("", "و", "ف")}
    elif noun := _RUSSIAN_NOUN.fullmatch(folded):
        endings = _AFTER_CONSONANT if noun[2] else _INSTEAD_OF_A
        written |= {(noun[1] + (noun[2] or "") + ending, 0) for ending in endings}
    elif " " in folded:
        written |= {
            (end, 0) for each in (folded, folded.replace(", ", " ")) for end in (each, each.rstrip("."))
        }
    return {Form(tuple(PIECE.findall(text)), clitic, cased) for text, clitic in written if text.strip()}
