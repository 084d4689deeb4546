"""How words are matched in each language. An entry's text is stored in the field of its language.

These use only what every OpenSearch has, with no plugin. None drops stop words, so a phrase matches whole.
"""

import re
from typing import Any

# Each language's token filters. Accents are folded last, so that a stemmer sees the word as it was written.
_STEPS = {
    "en": ["possessive_english", "lowercase", "asciifolding", "kstem"],
    "ar": ["lowercase", "decimal_digit", "arabic_normalization", "arabic"],
    "de": ["lowercase", "german_normalization", "light_german"],
    "es": ["lowercase", "asciifolding", "light_spanish"],
    "fr": ["lowercase", "articles", "asciifolding", "light_french"],
    "id": ["lowercase", "indonesian"],
    "it": ["lowercase", "articles", "asciifolding", "light_italian"],
    "nl": ["lowercase", "dutch", "asciifolding"],
    "pt": ["lowercase", "light_portuguese", "asciifolding"],
    "ru": ["lowercase", "russian"],
    "tr": ["apostrophe", "turkish_lowercase", "stem_and_starts", "asciifolding"],
}
_STEMMERS = (
    "possessive_english arabic light_german light_spanish light_french indonesian light_italian dutch "
    "light_portuguese russian turkish"
)
_ELIDED = "c d j l m n s t v qu jusqu lorsqu puisqu all dall dell nell sull coll un quest"
# Chinese and Japanese have no spaces. Each character is a token, so a word is matched as a phrase of them.
_UNSPACED = "\u3005\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f"

ANALYSIS: dict[str, Any] = {
    "filter": {
        **{name: {"type": "stemmer", "language": name} for name in _STEMMERS.split()},
        "articles": {"type": "elision", "articles": _ELIDED.split()},
        "turkish_lowercase": {"type": "lowercase", "language": "turkish"},
        # Turkish piles up suffixes, and its stemmer cuts "oda" to "o". So a query is left as it is, and
        # matches a word's stem or its start.
        "starts": {"type": "edge_ngram", "min_gram": 3, "max_gram": 15},
        "stem_and_starts": {"type": "multiplexer", "filters": ["turkish", "starts"]},
    },
    "tokenizer": {
        "characters": {
            "type": "pattern",
            "pattern": rf"[{_UNSPACED}][\uff9e\uff9f]?|[\p{{L}}\p{{N}}&&[^{_UNSPACED}]]{{1,255}}",
            "group": 0,
        }
    },
    "analyzer": {
        **{code: {"tokenizer": "standard", "filter": steps} for code, steps in _STEPS.items()},
        "cj": {"tokenizer": "characters", "filter": ["cjk_width", "lowercase"]},
        "tr_query": {"tokenizer": "standard", "filter": ["apostrophe", "turkish_lowercase", "asciifolding"]},
    },
}
# With offsets in the index, finding a passage does not analyse the whole text again.
TEXT_FIELDS = {
    "text" if code == "en" else f"text_{code}": {"type": "text", "analyzer": code, "index_options": "offsets"}
    for code in (*_STEPS, "cj")
}
TEXT_FIELDS["text_tr"]["search_analyzer"] = "tr_query"


def text_field(language: str | None) -> str:
    """A language with no field of its own shares English's."""
    field = "text_cj" if language in ("zh", "ja") else f"text_{language}"
    return field if field in TEXT_FIELDS else "text"


def is_unspaced(words: str) -> bool:
    return bool(re.search(f"[{_UNSPACED}]", words))
