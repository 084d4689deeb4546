"""Builds the parts of a version from a model and labelled reviews."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from rts import wire
from rts.arrays import Array, concatenate, offsets_of, sizes_of
from rts.casebase import bundle
from rts.casebase.embedded import MAX_CASES, Postings
from rts.casebase.segment import Segment, Taught
from rts.casebase.version import Version
from rts.errors import InputError
from rts.indexing.counting import fits_paper
from rts.models.terms.phrases import PHRASES, strongest_phrases
from rts.models.trained import Trained
from rts.profiles import paper, public_cases
from rts.records import Review
from rts.tables import Bags, Terms
from rts.text.tokens import split_all

_CASES_A_TERM = 32  # To keep searches quick, the public index holds only the strongest cases of each term.
_EXCERPT = 160  # Characters
_SENTENCE_END = re.compile(r"[.!?\n]\s+")


def build_version(
    model: Trained, reviews: Sequence[Review], encoder: bytes | memoryview | None = None
) -> Version:
    """A version in memory, with these reviews as its public cases, and by default the bundled encoder."""
    encoder = encoder or bundle.version().parts["encoder"]
    return Version({"model": wire.encode(model), "encoder": encoder, **public_parts(model, reviews)})


def public_parts(model: Trained, reviews: Sequence[Review]) -> dict[str, bytes]:
    """Index the positive and negative reviews. Sentences and middle ratings are not cases."""
    cases = in_order([r for r in reviews if r.kind == "reviews" and r.label in ("positive", "negative")])
    known = model.words.domains
    if strangers := {case.domain for case in cases} - set(known):
        raise InputError(f"the model does not know the domain {min(strangers)!r}; run `rts train` first")
    domains = np.array([known.index(case.domain) for case in cases], np.int64)
    terms = strongest_terms(model, cases)
    bags = public_cases.bags(terms, domains)
    # Unit vectors would rank "Great!" first for every query that holds the word; a case needs more to say.
    fullness = np.sqrt(np.minimum(sizes_of(terms.offsets) / PHRASES, 1)).repeat(sizes_of(bags.offsets))
    bags = Bags(bags.offsets, bags.keys, np.ceil(bags.weights * fullness).astype(np.uint8))
    return segment_parts("public", cases, terms, Postings.invert(bags, _CASES_A_TERM))


def in_order(cases: Sequence[Review]) -> list[Review]:
    if len(cases) > MAX_CASES:
        raise InputError(f"{len(cases):,} cases are too many; the limit is {MAX_CASES:,}")
    return sorted(cases, key=lambda case: (case.id, case.domain))


def strongest_terms(model: Trained, cases: Sequence[Review]) -> Terms:
    readings = model.terms.read_all([case.text for case in cases])
    return concatenate([strongest_phrases(reading) for reading in readings])


def segment_parts(
    name: str, cases: Sequence[Review], terms: Terms, postings: Postings, taught: Taught | None = None
) -> dict[str, bytes]:
    names = sorted({case.domain for case in cases})
    place = {domain: number for number, domain in enumerate(names)}
    strings = [
        "\0".join([case.id.replace("\0", " "), excerpt.replace("\0", " ")]).encode()
        for case, excerpt in zip(cases, _excerpts(cases, terms), strict=True)
    ]
    segment = Segment(
        names,
        np.array([place[case.domain] for case in cases], np.uint16),
        np.array([case.stars for case in cases], np.float32),
        offsets_of([len(string) for string in strings]),
        np.frombuffer(b"".join(strings), np.uint8),
        taught,
    )
    eligible = np.array([fits_paper(case) for case in cases], bool)
    stems = Postings.invert(paper.case_bags(split_all([case.text for case in cases], stem=True), eligible))
    return {
        name: wire.encode(segment),
        f"{name}.rts": wire.encode(postings),
        f"{name}.paper": wire.encode(stems),
    }


def _excerpts(cases: Sequence[Review], terms: Terms) -> Iterator[str]:
    """The stretch of each case around its strongest term, from the start of a sentence if one is near."""
    focus: Array = np.pad(terms.starts, (0, 1))[terms.offsets[:-1]] * (sizes_of(terms.offsets) > 0)
    for case, strongest in zip(cases, focus.tolist(), strict=True):
        text, start = case.text, max(strongest - _EXCERPT * 2 // 3, 0)
        lead = ""
        if len(text) <= _EXCERPT:
            start = 0
        elif start and (boundary := _SENTENCE_END.search(text, start, strongest)):
            start = boundary.end()
        elif start:
            start, lead = text.find(" ", start, strongest) + 1 or start, "…"
        stretch = text[start : start + _EXCERPT]
        if start + _EXCERPT < len(text):
            stretch = stretch.rsplit(" ", 1)[0] + "…"
        yield lead + " ".join(stretch.split())
