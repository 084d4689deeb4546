"""The archive and results in memory must give one report, whose every number opens that many posts."""

import random
from datetime import date

import msgspec

from rts.archive.scope import Scope
from rts.reports.build import build_report
from rts.reports.in_archive import ArchiveSource
from rts.reports.in_memory import MemorySource
from tests.verdicts import result

LABELS = ["positive", "negative", "mixed", "neutral"]
SCOPES = [
    Scope(),
    Scope(timezone="America/New_York", since=date(2025, 3, 9), until=date(2025, 3, 16)),
    Scope(timezone="Pacific/Auckland", target="acme", site="https://www.b.example/x"),
    Scope(target=["Acme", "Zenith"], language="DE", channel="web"),
    Scope(target="Zenith", label="negative", aspect="seat", until=date(2025, 3, 12)),
]


def crawl():
    rng = random.Random(1)
    for number in range(300):
        things = rng.sample(["bag", "Bags", "seat", "check-in", "check in", "this airline", "food"], 3)
        text = " ".join(f"The [{rng.choice('--+')}{thing}] was number {number}." for thing in things)
        published = f"2025-03-{rng.randint(1, 20):02}" + rng.choice(["", "T02:30:00Z", "T23:30:00-05:00"])
        yield result(
            text,
            rng.choice([*LABELS, "unsupported"]),
            published,
            brands={name: rng.choice(LABELS) for name in rng.sample(["Acme", "Zenith"], rng.randint(0, 2))},
            channel=rng.choice(["web", "forum"]),
            language=rng.choice(["en", "de"]),
            url=f"https://{rng.choice('ab')}.example/{number}",
            **{"aspects": None} if number % 10 == 0 else {},
        )


def test_the_archive_agrees_with_memory_and_with_its_own_filters(archive, keep, classifier):
    results = list(crawl())
    assert keep(*results) == []
    for scope in SCOPES:
        stored, in_memory = (
            build_report(source, scope, classifier.version, quotes=0)
            for source in (ArchiveSource(archive), MemorySource(results))
        )
        assert stored == in_memory and stored.complaints
        section = stored.brands[0]
        its = msgspec.structs.replace(scope, target=section.name)
        for period in section.series[:4]:
            bar = msgspec.structs.replace(its, since=period.since, until=period.until, label="negative")
            assert archive.count(bar.filters()) == period.negative
        for theme in section.complaints if not scope.aspect else ():
            posts = msgspec.structs.replace(its, aspect=theme.keys, aspect_label="negative")
            assert archive.count(posts.filters()) == theme.documents


def test_a_quotation_leads_to_its_document(archive, keep, classifier):
    keep(result("We landed. The [-seat] was broken and filthy. Never again.", id="a"))
    (theme,) = build_report(ArchiveSource(archive), Scope(), classifier.version).complaints
    assert theme.quotes == ["The seat was broken and filthy."]
    assert [found.id for found in archive.find(key=theme.sources[0].key)] == ["a"]
