"""Stage 1: settle the text to judge, refuse what cannot be judged, and split the rest into tokens."""

import numpy as np
from msgspec.structs import replace

from rts.arrays import concatenate, offsets_of, select, sizes_of
from rts.batch import Batch
from rts.casebase.version import Version
from rts.models.masking import hide_names
from rts.profiles import PROFILES
from rts.records import Document, Watched, with_title
from rts.tables import Tokens
from rts.text.language import identify_all
from rts.text.languages import ENGLISH, NAMES
from rts.text.tokens import FACE, WORD
from rts.text.watching import names_in


def tokenize(batch: Batch, version: Version, watched: tuple[Watched, ...] = ()) -> Batch:
    profile = PROFILES[batch.profile]
    batch = _with_names(replace(batch, documents=list(map(_with_text, batch.documents))), watched)
    originals = batch.texts
    masked = originals.copy()
    for row, spans in batch.mentions.items():
        masked[row] = hide_names(originals[row], batch.documents[row].targets, spans)

    texts = masked if profile.hides_names else originals
    tokens = profile.tokenize(texts, version)
    words = sizes_of(offsets_of((tokens.kinds == WORD) | (tokens.kinds == FACE))[tokens.offsets])
    reasons = [None if count else "empty" for count in words.tolist()]
    codes: list[str | None] = ["en"] * len(texts)
    english = {}  # The term model is shown only English, so these texts are split again.
    for row, language in identify_all(texts, tokens).items():
        codes[row] = language.code
        if language.code is None:
            continue
        english[row] = language.keep_english(texts[row])
        if language.english:
            masked[row] = english[row] if profile.hides_names else language.keep_english(masked[row])
        else:
            reasons[row] = _refusal(language.code, profile.languages)
    if english:
        tokens = _with_rows(tokens, list(english), profile.tokenize(list(english.values()), version))
    changed = sorted({*batch.mentions, *english})
    altered = {row: masked[row] for row in changed if masked[row] != originals[row] and not reasons[row]}
    return replace(batch, reasons=reasons, languages=codes, altered=altered, tokens=tokens)


def _refusal(code: str, supported: frozenset[str]) -> str | None:
    """Why a text in this other language cannot be judged, if it cannot."""
    if code in supported:
        return None
    return "not English" if supported == ENGLISH else f"{NAMES[code]} is not supported"


def _with_rows(tokens: Tokens, rows: list[int], others: Tokens) -> Tokens:
    """The tokens, with `others` in place of those of some texts."""
    chosen = np.arange(len(tokens.offsets) - 1)
    chosen[rows] = len(chosen) + np.arange(len(rows))
    return select(concatenate([tokens, others]), chosen)


def _with_names(batch: Batch, watched: tuple[Watched, ...]) -> Batch:
    """Each document's targets become all the names to judge. A watched name also asks for aspects."""
    documents, mentions, added = batch.documents.copy(), {}, {}
    for row, document in enumerate(documents):
        if not (watched or document.targets or document.about):
            continue
        if (named := names_in(document, document.text or "", watched)).targets:
            aspects = document.aspects or named.any_watched
            documents[row] = replace(document, targets=named.targets, about=named.about, aspects=aspects)
            mentions[row], added[row] = named.spans, named.watched
    return replace(batch, documents=documents, mentions=mentions, watched=added)


def _with_text(document: Document) -> Document:
    if document.html is None and not document.title and document.text is not None:
        return document
    text, title = document.text or "", document.title
    if document.html is not None and not text.strip():
        from rts.readers.page import main_text

        page_title, text = main_text(document.html)
        title = title or page_title
    return replace(document, text=with_title(title, text), title=title, html=None)
