"""What each part of the fast profile adds, in domains that the model never saw."""

import sys
from statistics import fmean

import numpy as np
from msgspec.structs import astuple, replace

from rts import Classifier, wire
from rts.casebase.version import Version
from rts.evaluation.folds import capped, leave_one_domain_out
from rts.evaluation.labelled import outcomes, summarise
from rts.evaluation.metrics import SIGNS
from rts.indexing.casebase import CaseBase
from rts.indexing.teaching import own_parts
from rts.settings import Settings
from tests.benchmarks.tables import print_table

TESTED = 1_000  # Reviews of each label


def evidence(version, reviews, profile="fast"):
    """Rows of shown terms, other terms, cases, bias and encoder, each signed so that positive is right."""
    results = Classifier(profile, version=version).score_many(review.text for review in reviews)
    sums = np.array([astuple(result.evidence) if result.evidence else (0,) * 5 for result in results])
    return sums.T * np.array([1 if review.label == "positive" else -1 for review in reviews])


def right(logits):
    return float(np.mean(logits > 0) + np.mean(logits == 0) / 2)


def parts(version, reviews):
    """Sign accuracy with one part changed at a time."""
    shown, others, cases, bias, _ = evidence(version, reviews)
    full = shown + others + cases + bias
    model = version.model
    level = replace(
        model,
        terms=replace(
            model.terms, gate_weights=np.full_like(model.terms.gate_weights, model.terms.gate_weights.mean())
        ),
    )
    ungated = evidence(Version({**version.parts, "model": wire.encode(level)}), reviews).sum(0)
    unsure = np.abs(ungated) <= np.quantile(np.abs(ungated), 0.2)
    return {
        "whole": right(full),
        "no gates": right(ungated),
        "unsure fifth": right(full[unsure]),
        "unsure fifth, no gates": right(ungated[unsure]),
        "shown terms alone": right(shown),
    }


def teaching(version, domain, cases, reviews, elsewhere=(), profile="fast"):
    """Sign accuracy before and after adding cases, and the change that they make in other domains."""
    taught = Version(
        {**version.parts, **own_parts(version, [replace(case, domain=domain) for case in cases])}
    )
    before, after = (right(evidence(its, reviews, profile).sum(0)) for its in (version, taught))
    figures = {"before": before, "after": after, "gain": after - before}
    if elsewhere:
        before, after = (right(evidence(its, elsewhere, profile).sum(0)) for its in (version, taught))
        figures["gain elsewhere"] = after - before
    return figures


def labels(version, reviews, held_out):
    classifier = Classifier("fast", version=version)
    summary = summarise(list(outcomes(classifier, reviews)))
    figures = {"label": summary.label_accuracy.value, "calibration error": summary.calibration_error}
    for name, stars in (("mixed at 3 stars", {3}), ("mixed at 1 and 5", {1, 5})):
        if len(texts := [review.text for review in held_out if review.rating in stars][:TESTED]) >= 100:
            figures[name] = fmean(result.label == "mixed" for result in classifier.score_many(texts))
    return figures


def leave_each_domain_out(domains):
    public = CaseBase(Settings.from_env().home).public_reviews()
    tables = {"Left out": {}, "Labels": {}}
    for fold in leave_one_domain_out(public, domains=domains):
        print(f"Trained without {fold.domain}", file=sys.stderr)
        held_out = capped(fold.held_out, None)
        tested = capped(
            (review for review in held_out if review.label in SIGNS), TESTED, group=lambda r: r.label
        )
        tables["Left out"][fold.domain] = parts(fold.version, tested)
        tables["Labels"][fold.domain] = labels(fold.version, tested, held_out)
    for title, rows in tables.items():
        columns = dict.fromkeys(column for row in rows.values() for column in row)
        mean = {column: fmean(row[column] for row in rows.values() if column in row) for column in columns}
        print_table(title, rows | {"mean": mean})
