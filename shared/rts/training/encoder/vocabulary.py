"""Makes the encoder's tokenizer from the pretrained one.

It passes over markup, and reads emoji as two faces. All the words of an identity group become one word piece,
so swapping a person's name, sex, race, religion or nationality cannot change what the encoder says.
"""

import json
from typing import Any

from tokenizers import Tokenizer

from rts.models.masking import PLACEHOLDERS
from rts.text.characters import GLAD_EMOJI, UPSET_EMOJI
from rts.training.written import identity_words

# Patterns, in the tokenizers library's syntax, and their replacements, in the order in which they apply.
_LINKS_AND_HANDLES = (r"https?://[^\s<>]*|(?<!\w)@\w+", " ")
REWRITES = [
    (r"(?i)</?(?:p|br|div|li|h[1-6]|tr|td)\b[^<>]{0,2000}>", "\n"),
    (r"</?[a-zA-Z][a-zA-Z0-9]*(?:\s[^<>=]{0,200}=[^<>]{0,2000})?\s?/?>", " "),
    (r"&(?:amp;)?(?:#0?39|#8217|#x27|apos|rsquo);|[’‘`´ʼ]", "'"),
    (r"&(?:amp;)?(?:quot|ldquo|rdquo);|[“”]", '"'),
    (r"&amp;", "&"),
    (r"&(?:#\w{1,7}|[a-zA-Z]{2,8});", " "),
    (r"\A\s+|(?<!\.)\.?\s*+\z", ""),  # A final full stop changes nothing.
    (r"\n(?=[a-z])", " "),  # A line that was only wrapped
    (r"\n\s*", " ¶ "),
    (f"[{GLAD_EMOJI}]", "☺"),
    (f"[{UPSET_EMOJI}]", "☹"),
    (r"(?![☺☹★☆⭐])[\p{So}\p{Sk}]", " "),
    (r"☺{3,}", "☺☺"),
    (r"☹{3,}", "☹☹"),
    *((mark, f" {mark} ") for mark in "☺☹☆"),
    ("[★⭐]", " ★ "),
    (r"([!?.])\1\1\K\1+", ""),
    # A stretched letter is read as double where English spelling allows that ("gooood"), else as one.
    (r"(?i)([oe])\1\K\1+(?=[dklmpt])|([fls])\2\K\2+", ""),
    (r"(?i)([a-z])\K\1{2,}", ""),
]
# New word pieces, and the pretrained words that each one starts as the mean of.
NEW_PIECES = {
    "☺": ["happy", "love", "smile"],
    "☹": ["angry", "sad", "hate"],
    # Each placeholder could be a person or a brand.
    **dict(
        zip(
            PLACEHOLDERS.lower(),
            (["parker", "nokia"], ["morgan", "toyota"], ["carter", "sony"], ["nelson", "dell"]),
            strict=True,
        )
    ),
}


def adapt(pretrained: Tokenizer) -> tuple[str, dict[int, list[int]]]:
    """The tokenizer as JSON, and for each new word piece the pretrained ones that it stands for."""
    definition: dict[str, Any] = json.loads(pretrained.to_str())
    original = dict(definition["model"]["vocab"])
    groups = [([piece], words) for piece, words in NEW_PIECES.items()]
    groups += [(words, words) for words in identity_words().values()]
    stands_for = {}
    for number, (spellings, words) in enumerate(groups):
        spare = original[f"[unused{number}]"]
        definition["model"]["vocab"] |= dict.fromkeys(spellings, spare)
        stands_for[spare] = [original[word] for word in words if word in original]
    normalizers = [*replacing([_LINKS_AND_HANDLES, *REWRITES]), {"type": "NFKC"}, definition["normalizer"]]
    # With no added tokens, "[SEP]" in a user's text is only text.
    definition |= {"added_tokens": [], "padding": None, "truncation": None}
    definition["normalizer"] = {"type": "Sequence", "normalizers": normalizers}
    return json.dumps(definition, ensure_ascii=False), stands_for


def replacing(rewrites: list[tuple[str, str]]) -> list[dict[str, Any]]:
    """The definitions of the normalizers that apply these rewrites."""
    return [{"type": "Replace", "pattern": {"Regex": old}, "content": new} for old, new in rewrites]
