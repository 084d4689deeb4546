"""Stage 1: settle the text to score, refuse what cannot be judged, and split the rest into tokens."""

import numpy as np
from msgspec.structs import replace

from rts.arrays import rows_of
from rts.batch import Batch
from rts.casebase.version import Version
from rts.language import foreign_language
from rts.records import Document
from rts.text.tokens import FACE, WORD, split


def tokenize(batch: Batch, version: Version) -> Batch:
    documents = [_with_text(document) for document in batch.documents]
    texts = [document.text or "" for document in documents]
    reasons = ["not English" if foreign_language(text) else None for text in texts]
    texts = ["" if reason else text for text, reason in zip(texts, reasons, strict=True)]
    tokens = split(texts, stem=batch.profile == "paper", known=version.model.words["rts"].keys)
    telling = (tokens.kinds == WORD) | (tokens.kinds == FACE)
    for row in (np.bincount(rows_of(tokens.offsets), telling, len(texts)) == 0).nonzero()[0].tolist():
        reasons[row] = reasons[row] or "empty"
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
    return (
        document
        if text is document.text and not document.html
        else replace(document, text=text, title=title, html=None)
    )
