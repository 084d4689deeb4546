"""Stage 1: settle the text to judge, refuse what cannot be judged, and split the rest into tokens."""

from msgspec.structs import replace

from rts.arrays import offsets_of, sizes_of
from rts.batch import Batch
from rts.casebase.version import Version
from rts.models.masking import hide_names
from rts.profiles import PROFILES
from rts.records import Document, Watched, with_title
from rts.text.language import Language, identify_all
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
    languages = identify_all(texts, tokens)
    words = sizes_of(offsets_of((tokens.kinds == WORD) | (tokens.kinds == FACE))[tokens.offsets]).tolist()
    reasons = [_reason(*pair, profile.languages) for pair in zip(languages, words, strict=True)]
    # The term model is shown only English.
    others = [row for row, language in enumerate(languages) if language.english != [(0, len(texts[row]))]]
    if others:
        english = texts.copy()
        for row in others:
            english[row] = languages[row].keep_english(texts[row])
            if languages[row].english:
                masked[row] = languages[row].keep_english(masked[row])
        tokens = profile.tokenize(english, version)
    return replace(
        batch,
        reasons=reasons,
        languages=[language.code for language in languages],
        altered={row: text for row, text in enumerate(masked) if text != originals[row] and not reasons[row]},
        tokens=tokens,
    )


def _reason(language: Language, words: int, supported: frozenset[str]) -> str | None:
    """Why a text cannot be judged, if it cannot."""
    if language.code is None or language.english:
        return None if words else "empty"
    if language.code in supported:
        return None
    return "not English" if supported == ENGLISH else f"{NAMES[language.code]} is not supported"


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
    text, title = document.text or "", document.title
    if document.html is not None and not text.strip():
        from rts.readers.page import main_text

        page_title, text = main_text(document.html)
        title = title or page_title
    text = with_title(title, text)
    if text is document.text and document.html is None:
        return document
    return replace(document, text=text, title=title, html=None)
