"""Stage 5: weigh the cases, give the verdict and write down why (section 3.4)."""

import numpy as np

from rts.arrays import Array, grouped, offsets_by, rounded, rows_of
from rts.batch import Batch
from rts.casebase.segment import describe
from rts.casebase.version import Version
from rts.models.encoder import reading_once
from rts.profiles import PROFILES
from rts.profiles.aspects import find_aspects
from rts.profiles.base import Verdicts
from rts.profiles.targets import judge_targets, with_verdict
from rts.records import Case, Domain, Result, Term
from rts.tables import Terms

SHOWN_DOMAINS = 3


@reading_once()
def score(batch: Batch, version: Version) -> list[Result]:
    assert batch.terms is not None and batch.domains is not None
    verdicts, texts = PROFILES[batch.profile].judge(batch, version), batch.texts
    terms, domains = _terms(batch.terms, texts), _domains(batch.domains, version)
    cases, targets = _cases(verdicts, version, len(texts)), judge_targets(batch, version)
    aspects = find_aspects(batch, version, targets)

    results = []
    for row, document in enumerate(batch.documents):
        assert document.id is not None
        reason = batch.reasons[row]
        label = "unsupported" if reason else verdicts.labels[row]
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
                targets=with_verdict(targets.get(row, []), label, None if reason else verdicts.scores[row]),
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


def _domains(logs: Array, version: Version) -> list[list[Domain]]:
    nearest = (-logs).argsort(axis=1, kind="stable")[:, :SHOWN_DOMAINS]
    weights = rounded(np.exp(logs[np.arange(len(logs))[:, None], nearest]))
    names = map(version.domains.__getitem__, nearest.ravel().tolist())
    return grouped(
        list(map(Domain, names, weights.ravel().tolist())), np.arange(len(logs) + 1) * nearest.shape[1]
    )


def _terms(terms: Terms, texts: list[str]) -> list[list[Term]]:
    columns = (rows_of(terms.offsets), terms.starts, terms.ends, rounded(terms.weights))
    rows = zip(*(column.tolist() for column in columns), strict=True)
    return grouped([Term(texts[row][a:b], (a, b), weight) for row, a, b, weight in rows], terms.offsets)


def _cases(verdicts: Verdicts, version: Version, count: int) -> list[list[Case]]:
    near, shown = verdicts.neighbours, verdicts.shown
    strings = describe(list(version.segments.values()), near.segments[shown], near.cases[shown])
    numbers = rounded(np.array([near.stars[shown], verdicts.similarities[shown], verdicts.weights[shown]]))
    domains = map(version.domains.__getitem__, near.domains[shown].tolist())
    cases = list(map(Case, strings[::2], domains, *numbers.tolist(), strings[1::2]))
    return grouped(cases, offsets_by(near.rows[shown], count))
