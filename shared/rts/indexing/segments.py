"""Builds the parts of a version from a model and labelled reviews."""

from collections.abc import Iterator, Sequence

import numpy as np

from rts import wire
from rts.arrays import Array, concatenate, firsts, offsets_by, offsets_of, rows_of, sizes_of, strongest
from rts.casebase import bundle
from rts.casebase.embedded import MAX_CASES, Postings
from rts.casebase.engine import quantise
from rts.casebase.segment import Segment, Taught
from rts.casebase.version import NETWORKS, Version
from rts.errors import InputError
from rts.indexing.counting import fits_paper, stems_of
from rts.indexing.excerpts import Excerpts, excerpts_of
from rts.models.trained import Trained
from rts.models.vectors import LENGTH, WordVectors
from rts.profiles import paper
from rts.profiles.labels import LABELS
from rts.profiles.precedents import labelled_keys
from rts.records import Review
from rts.tables import Bags, Tokens

# To keep searches quick, the public index holds only the chief words of each case, and the cases that each
# word is most the subject of.
_WORDS_A_CASE, _CASES_A_WORD = 16, 16
_CASES_AT_ONCE = 500


def build_version(model: Trained, reviews: Sequence[Review], **networks: bytes | memoryview) -> Version:
    """A version in memory, with these reviews as its public cases. Networks default to the bundled ones."""
    bundled = {name: bundle.version().parts[name] for name in NETWORKS}
    return Version({"model": wire.encode(model), **bundled, **networks, **public_parts(model, reviews)})


def public_parts(model: Trained, reviews: Sequence[Review]) -> dict[str, bytes]:
    """A middle rating says too little of a review's text for it to be a case."""
    cases = in_order([r for r in reviews if r.kind == "sentences" or r.label in ("positive", "negative")])
    excerpts, bags = [], []
    for some in batches(cases):
        reading = model.terms.read(model.terms.tokenize([case.text for case in some]))
        excerpts.append(excerpts_of(some, reading, model.vectors))
        bags.append(_subject_bags(some, excerpts[-1], model.vectors))
    postings = Postings.invert(concatenate(bags), _CASES_A_WORD)
    in_paper = [case.domain in model.stems.domains for case in cases]
    return segment_parts("public", cases, excerpts, postings, stems_of(cases), np.array(in_paper, bool))


def batches(cases: Sequence[Review]) -> Iterator[Sequence[Review]]:
    return (cases[start : start + _CASES_AT_ONCE] for start in range(0, len(cases) or 1, _CASES_AT_ONCE))


def in_order(cases: Sequence[Review]) -> list[Review]:
    if len(cases) > MAX_CASES:
        raise InputError(f"{len(cases):,} cases are too many; the limit is {MAX_CASES:,}")
    return sorted(cases, key=lambda case: (case.id, case.domain))


def label_numbers_of(cases: Sequence[Review]) -> Array:
    return np.array([LABELS.index(case.label) for case in cases], np.uint8)


def _subject_bags(cases: Sequence[Review], excerpts: Excerpts, vectors: WordVectors) -> Bags:
    """Each word weighs as far as its vector points along that of an excerpt which holds it."""
    words = excerpts.subjects.words
    holders = rows_of(words.offsets)
    rows = rows_of(excerpts.offsets)[holders]
    own, whole = vectors.table[vectors.keys.searchsorted(words.keys)], excerpts.subjects.vectors[holders]
    sizes = np.einsum("ij,ij->i", own, whole, dtype=np.int32) / (2 * LENGTH**2)
    order = np.lexsort((-sizes, words.keys, rows))
    kept = order[firsts(rows[order]) | firsts(words.keys[order])]
    kept = kept[(sizes[kept] > 0) & excerpts.are_telling[holders[kept]]]
    kept = kept[strongest(rows[kept], sizes[kept], _WORDS_A_CASE)]
    keys = labelled_keys(words.keys[kept], label_numbers_of(cases)[rows[kept]])
    return Bags(offsets_by(rows[kept], len(cases)), keys, quantise(sizes[kept]))


def segment_parts(
    name: str,
    cases: Sequence[Review],
    excerpts: Sequence[Excerpts],
    postings: Postings,
    stems: Tokens,
    in_paper: Array,
    taught: Taught | None = None,
) -> dict[str, bytes]:
    """`excerpts` has an entry for each of the `batches`. The paper profile finds those `in_paper`."""
    names = sorted({case.domain for case in cases})
    place = {domain: number for number, domain in enumerate(names)}
    offsets = offsets_of(np.concatenate([sizes_of(some.offsets) for some in excerpts]))
    texts = (text for some in excerpts for text in some.texts)
    strings = [
        "\0".join([cases[row].id.replace("\0", " "), text.replace("\0", " ")]).encode()
        for row, text in zip(rows_of(offsets).tolist(), texts, strict=True)
    ]
    segment = Segment(
        names,
        np.array([place[case.domain] for case in cases], np.uint16),
        np.array([case.stars for case in cases], np.float32),
        label_numbers_of(cases),
        offsets,
        np.concatenate([some.subjects.vectors for some in excerpts]),
        offsets_of([len(string) for string in strings]),
        np.frombuffer(b"".join(strings), np.uint8),
        taught,
    )
    eligible = in_paper & np.array([fits_paper(case) for case in cases], bool)
    return {
        name: wire.encode(segment),
        f"{name}.rts": wire.encode(postings),
        f"{name}.paper": wire.encode(Postings.invert(paper.case_bags(stems, eligible))),
    }
