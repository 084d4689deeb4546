"""Makes the multilingual encoder's tokenizer from the pretrained one, which serves a hundred languages.

It keeps the word pieces that the supported languages use, ignores case, and passes over markup as the English
tokenizer does.
"""

import json
import re
from collections import Counter, defaultdict
from typing import Any

import numpy as np
from tokenizers import Tokenizer
from wordfreq import get_frequency_dict

from rts.models.masking import PLACEHOLDERS
from rts.text.languages import SUPPORTED
from rts.training.encoder.vocabulary import NEW_PIECES, REWRITES, replacing

Pieces = dict[
    str, tuple[float, list[int]]
]  # Each one's log probability, and the pretrained ones it stands for

_WORD_START = "▁"
_SPECIAL = ("<pad>", "<s>", "</s>", "<unk>")  # Padding comes first, because training takes id 0 for it.
_COMMON_WORDS = 60_000  # Of each language
_SPELLED_PIECES = 66_000  # How many to keep for the languages that are written with spaces
_ALWAYS_KEPT = re.compile(
    r".*[\u3040-\u30ff\u4e00-\u9fff].*"  # Chinese and Japanese
    r"|.*ß.*"  # The word lists spell it "ss".
    r"|▁?(?:[0-9]{1,4}|[!-/:-@]+)"  # Numbers and punctuation
    r"|▁?[ -ſЀ-џ\u0600-\u06ff\u2010-\u303f]?"  # Single characters of the supported scripts
)
# Chinese and Japanese put no space after a link or a handle. Some corpora cut each link down to "http".
_LINKS_AND_HANDLES = (r"https?://[!-;=?-~]*|\bhttp\b|(?<![A-Za-z0-9_])@[A-Za-z0-9_]+", " ")
_LAST_REWRITES = [
    (r"[\p{Cf}\uFE0F\u064B-\u0652\u0640]", ""),  # Formatting, and Arabic's optional vowels and stretching
    (r"\p{Cc}|▁", " "),
    (r"。\z", ""),
    ("İ", "i"),
    (r"(\p{L})\1\K\1+", ""),
    *((placeholder, f" {placeholder}") for placeholder in PLACEHOLDERS),
]


def adapt(pretrained: Tokenizer) -> tuple[str, list[list[int]]]:
    """The tokenizer as JSON, and for each of its word pieces the pretrained ones that it stands for."""
    definition: dict[str, Any] = json.loads(pretrained.to_str())
    pieces = _uncased(definition["model"]["vocab"])
    rewrites = replacing([_LINKS_AND_HANDLES, *REWRITES]), replacing(_LAST_REWRITES)
    normalizers = [*rewrites[0], {"type": "NFKC"}, *rewrites[1], {"type": "Lowercase"}]
    definition |= {"added_tokens": [], "padding": None, "truncation": None}
    definition["normalizer"] = {"type": "Sequence", "normalizers": normalizers}
    for name, token in definition["post_processor"]["special_tokens"].items():
        token["ids"] = [_SPECIAL.index(name)]

    special = {name: pieces.pop(name) for name in _SPECIAL}
    common = _commonest(Tokenizer.from_str(_with_pieces(definition, special | pieces)))
    kept = special | {
        piece: its for piece, its in pieces.items() if piece in common or _ALWAYS_KEPT.fullmatch(piece)
    }
    for piece, words in NEW_PIECES.items():
        known = [pieces[_WORD_START + word][1][0] for word in words if _WORD_START + word in pieces]
        kept[_WORD_START + piece] = (0.0, known)
    return _with_pieces(definition, kept), [stands_for for _, stands_for in kept.values()]


def _uncased(vocabulary: list[tuple[str, float]]) -> Pieces:
    """Pieces that differ only in case become one, with the embedding of the commonest."""
    spellings = defaultdict(list)
    for number, (piece, score) in enumerate(vocabulary):
        spellings[piece.replace("İ", "i").lower()].append((score, number))
    return {
        piece: (float(np.logaddexp.reduce([score for score, _ in its])), [max(its)[1]])
        for piece, its in spellings.items()
    }


def _commonest(tokenizer: Tokenizer) -> set[str]:
    """The pieces that spell the common words of the supported languages. That includes English."""
    frequencies: defaultdict[str, float] = defaultdict(float)
    for language in sorted(SUPPORTED - {"ja", "zh"}):
        words = Counter(get_frequency_dict(language)).most_common(_COMMON_WORDS)
        for word, frequency in words:
            for piece in tokenizer.encode(word, add_special_tokens=False).tokens:
                frequencies[piece] += frequency
    return set(sorted(frequencies, key=frequencies.__getitem__, reverse=True)[:_SPELLED_PIECES])


def _with_pieces(definition: dict[str, Any], pieces: Pieces) -> str:
    vocabulary = [(piece, round(score, 2)) for piece, (score, _) in pieces.items()]
    model = definition["model"] | {"vocab": vocabulary, "unk_id": _SPECIAL.index("<unk>")}
    return json.dumps(definition | {"model": model}, ensure_ascii=False, separators=(",", ":"))
