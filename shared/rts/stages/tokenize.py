"""Stage 1: settle the text to score, refuse what cannot be judged, and split the rest into tokens."""

from functools import cache

import numpy as np
from msgspec.structs import replace

from rts.arrays import offsets_of, sizes_of
from rts.batch import Batch
from rts.casebase.version import Version
from rts.profiles import PROFILES
from rts.records import Document
from rts.text.language import foreign_languages
from rts.text.tokens import FACE, WORD, vocabulary
from rts.text.wordlist import WordList

# Frequent in English and in few other languages. A text that is this full of them needs no language detector.
_ENGLISH = (
    "the and this that with it you they have has had were are but not my your from would which there their "
    "what when just very been of is was for"
)
_ENGLISH_SHARE, _ENGLISH_SPARE = 0.15, 2


@cache
def _english() -> WordList:
    return WordList(np.concatenate([vocabulary(_ENGLISH), vocabulary(_ENGLISH, stem=True)]))


def tokenize(batch: Batch, version: Version) -> Batch:
    documents = [_with_text(document) for document in batch.documents]
    texts = [document.text or "" for document in documents]
    profile = PROFILES[batch.profile]
    tokens = profile.tokenize(texts, version)

    telling = sizes_of(offsets_of((tokens.kinds == WORD) | (tokens.kinds == FACE))[tokens.offsets])
    english = sizes_of(offsets_of(_english()(tokens.keys))[tokens.offsets])
    reasons: list[str | None] = [None] * len(texts)
    for row in (english < _ENGLISH_SHARE * telling + _ENGLISH_SPARE).nonzero()[0].tolist():
        reasons[row] = (
            "empty" if not telling[row] else "not English" if foreign_languages([texts[row]])[0] else None
        )
    if "not English" in reasons:
        tokens = profile.tokenize(
            ["" if why else text for text, why in zip(texts, reasons, strict=True)], version
        )
    return replace(batch, documents=documents, reasons=reasons, tokens=tokens)


def _with_text(document: Document) -> Document:
    """The title is scored too, as a first paragraph."""
    text, title = document.text or "", document.title
    if document.html is not None and not text.strip():
        from rts.readers.page import main_text

        page_title, text = main_text(document.html)
        title = title or page_title
    if title and not text.lstrip().startswith(title.strip()):
        text = f"{title}\n\n{text}" if text else title
    if text is document.text and document.html is None:
        return document
    return replace(document, text=text, title=title, html=None)
