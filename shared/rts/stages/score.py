"""Stage 5: weigh the cases, give the verdict and write down why (section 3.4)."""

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
    assert batch.terms is not None and batch.domains is not None
    verdicts, texts = PROFILES[batch.profile].judge(batch, version), batch.texts
    terms, domains = _terms(batch.terms, texts), _domains(batch.domains, batch.domain_names)
    for row in batch.foreign:
        domains[row] = [Domain(OTHER, 1.0)]
    cases, targets = _cases(verdicts.shown, version, len(texts)), judge_targets(batch, version)
    aspects = find_aspects(batch, version, targets)

    results = []
    for row, document in enumerate(batch.documents):
        assert document.id is not None
        labelled = verdicts.labelled.get((row, ""))
        reason = None if labelled else batch.reasons[row]
        label = "unsupported" if reason else verdicts.labels[row]
        its_targets = (
            with_verdict(targets[row], label, None if reason else verdicts.scores[row])
            if row in targets
            else []
        )
        results.append(
            Result(
                id=document.id,
                label=label,
                score=None if reason else verdicts.scores[row],
                confidence=None if reason else verdicts.confidences[row],
                intensity=None if reason else verdicts.intensities[row],
                reason=reason,
                language=batch.languages[row],
                topic=f"{document.channel}.{label}.{'none' if reason else domains[row][0].name}",
                domains=[] if reason else domains[row],
                terms=[] if reason else terms[row],
                passages=[] if reason else verdicts.passages[row],
                cases=[] if reason else cases[row],
                evidence=None if reason else verdicts.evidence[row],
                targets=[_as_labelled(target, row, verdicts) for target in its_targets],
                corrected=bool(labelled and labelled.is_correction),
                aspects=aspects.get(row),
                title=document.title,
                url=document.url,
                published=document.published,
                meta=document.meta,
                profile=batch.profile,
                model=version.id,
                text=texts[row],
            )
        )
    return results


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
