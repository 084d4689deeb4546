"""Stage 5: weigh the cases, give the verdict and write down why (section 3.4)."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

import numpy as np
from msgspec.structs import replace

from rts.arrays import Array, grouped, offsets_by, rounded, rows_of
from rts.batch import Batch
from rts.casebase.version import Version
from rts.models.domains import OTHER
from rts.models.encoder import reading_once
from rts.names import folded_name
from rts.profiles import PROFILES
from rts.profiles.aspects import find_aspects
from rts.profiles.base import Precedents, Verdicts
from rts.profiles.targets import judge_targets, with_verdict
from rts.records import Case, Domain, Result, Target, Term
from rts.tables import Terms

SHOWN_DOMAINS = 3


@reading_once()
def score(batch: Batch, version: Version) -> list[Result]:
    verdicts = PROFILES[batch.profile].judge(batch, version)
    targets = judge_targets(batch, version)
    aspects = find_aspects(batch, version, targets)
    results = _results(batch, verdicts, version)
    for row, reason in enumerate(batch.reasons):
        if labelled := verdicts.labelled.get((row, "")):
            results[row] = replace(results[row], corrected=labelled.is_correction)
        elif reason:
            results[row] = _unsupported(results[row], batch.documents[row].channel, reason)
    for row, its in targets.items():
        judged = with_verdict(its, results[row].label, results[row].score)
        results[row] = replace(
            results[row], targets=[_as_labelled(target, row, verdicts) for target in judged]
        )
    for row, found in aspects.items():
        results[row] = replace(results[row], aspects=found)
    return results


@contextmanager
def _collecting_later() -> Iterator[None]:
    """Results are many small objects with no cycles, which the garbage collector would walk many times."""
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@_collecting_later()
def _results(batch: Batch, verdicts: Verdicts, version: Version) -> list[Result]:
    """Each document's result, as if all could be judged and none had targets."""
    assert batch.terms is not None and batch.domains is not None
    texts = batch.texts
    terms, domains = _terms(batch.terms, texts), _domains(batch.domains, batch.domain_names)
    for row in batch.foreign:
        domains[row] = [Domain(OTHER, 1.0)]
    cases = _cases(verdicts.shown, version, len(texts))
    return [
        Result(
            id=cast("str | int", document.id),
            label=verdicts.labels[row],
            score=verdicts.scores[row],
            confidence=verdicts.confidences[row],
            intensity=verdicts.intensities[row],
            language=batch.languages[row],
            topic=f"{document.channel}.{verdicts.labels[row]}.{domains[row][0].name}",
            domains=domains[row],
            terms=terms[row],
            passages=verdicts.passages[row],
            cases=cases[row],
            evidence=verdicts.evidence[row],
            title=document.title,
            url=document.url,
            published=document.published,
            meta=document.meta,
            profile=batch.profile,
            model=version.id,
            text=texts[row],
        )
        for row, document in enumerate(batch.documents)
    ]


def _unsupported(result: Result, channel: str, reason: str) -> Result:
    """The result with no verdict, and nothing to explain one."""
    return replace(
        result,
        label="unsupported",
        reason=reason,
        topic=f"{channel}.unsupported.none",
        **dict.fromkeys(("score", "confidence", "intensity", "evidence")),
        **{name: [] for name in ("domains", "terms", "passages", "cases")},
    )


def _as_labelled(target: Target, row: int, verdicts: Verdicts) -> Target:
    labelled = verdicts.labelled.get((row, folded_name(target.name)))
    if labelled is None or target.label == "absent":
        return target
    return replace(target, label=labelled.label, score=labelled.score, corrected=labelled.is_correction)


def _domains(logs: Array, known: list[str]) -> list[list[Domain]]:
    nearest = (-logs).argsort(axis=1, kind="stable")[:, :SHOWN_DOMAINS]
    weights = rounded(np.exp(logs[np.arange(len(logs))[:, None], nearest]))
    names = map(known.__getitem__, nearest.ravel().tolist())
    return grouped(
        list(map(Domain, names, weights.ravel().tolist())), np.arange(len(logs) + 1) * nearest.shape[1]
    )


def _terms(terms: Terms, texts: list[str]) -> list[list[Term]]:
    columns = (rows_of(terms.offsets), terms.starts, terms.ends, rounded(terms.weights))
    rows = zip(*(column.tolist() for column in columns), strict=True)
    return grouped([Term(texts[row][a:b], (a, b), weight) for row, a, b, weight in rows], terms.offsets)


def _cases(shown: Precedents, version: Version, count: int) -> list[list[Case]]:
    cases = np.empty(len(shown.rows), object)
    for place, segment in enumerate(version.segments.values()):
        its = shown.where(here := shown.segments == place)
        strings = segment.describe(segment.excerpt_offsets[its.cases] + its.excerpts)
        numbers = rounded(np.array([segment.stars[its.cases], its.similarities, its.weights]))
        domains = map(segment.domain_names.__getitem__, segment.domains[its.cases].tolist())
        cases[here] = np.fromiter(map(Case, strings[::2], domains, *numbers.tolist(), strings[1::2]), object)
    return grouped(cases.tolist(), offsets_by(shown.rows, count))
