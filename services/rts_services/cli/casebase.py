"""`rts casebase`: the cases that verdicts are drawn from."""

import sys
from collections import Counter
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from rts.errors import InputError
from rts.records import Review, check_topic_part, label_of
from rts_services.cli.inputs import Inputs, reads_reviews
from rts_services.cli.output import inert

if TYPE_CHECKING:
    from rts.indexing.casebase import CaseBase

app = typer.Typer()
commands = typer.Typer(help="Fetch the public cases, and add or remove your own.", no_args_is_help=True)
app.add_typer(commands, name="casebase")


def _casebase() -> "CaseBase":
    from rts.indexing.casebase import CaseBase
    from rts.settings import Settings

    return CaseBase(Settings.from_env().home)


def _done(what: str, casebase: "CaseBase") -> None:
    print(f"{inert(what)}; version {casebase.current_id()} is in use", file=sys.stderr)


@commands.command()
def fetch() -> None:
    """Download and index the public reviews. They replace the starter cases; your own stay."""
    from rts.casebase import corpora
    from rts.settings import Settings

    reviews = corpora.load(Settings.from_env())
    print(f"Indexing {len(reviews):,} texts", file=sys.stderr)
    casebase = _casebase()
    casebase.install_public(reviews)
    _done("Fetched the public cases", casebase)


@commands.command()
@reads_reviews
def add(
    inputs: Inputs,
    paths: Annotated[list[str], typer.Argument(metavar="PATH", help="Reviews with a rating or a label.")],
    domain: Annotated[
        str | None, typer.Option(metavar="NAME", help="Default: each row's own domain.")
    ] = None,
) -> None:
    """Teach RTS with your own labelled reviews. No retraining is needed."""
    from rts.casebase.own import MAX_CASES
    from rts.text.language import foreign_languages

    if domain is not None:
        check_topic_part("domain", domain)
    reviews: list[Review] = []
    for review in inputs.reviews(paths):
        if not (domain or review.domain):
            raise InputError(f"review {review.id} has no domain; name one with --domain NAME")
        if len(reviews) == MAX_CASES:
            raise InputError(f"there are over {MAX_CASES:,} reviews, which is the limit; add a sample")
        reviews.append(msgspec.structs.replace(review, domain=domain or review.domain))
    if not reviews:
        raise InputError("there were no labelled reviews to add")
    casebase = _casebase()
    new = casebase.add(reviews)
    if foreign := sum(map(bool, foreign_languages([review.text for review in reviews]))):
        print(f"{foreign:,} of these are not in English; they are kept, but teach nothing", file=sys.stderr)
    repeats = f" ({len(reviews) - new:,} more were repeats)" if new < len(reviews) else ""
    _done(f"Added {new:,} cases{repeats}", casebase)


@commands.command()
def remove(domain: Annotated[str, typer.Option(metavar="NAME", help="A domain you added cases to.")]) -> None:
    """Remove your own cases of one domain."""
    casebase = _casebase()
    _done(f"Removed {casebase.remove(domain):,} cases", casebase)


@commands.command()
def rebuild() -> None:
    """Make every index again from the reviews that are stored."""
    casebase = _casebase()
    casebase.rebuild()
    _done("Rebuilt the indexes", casebase)


@commands.command("list")
def list_domains() -> None:
    """Show the cases in each domain, and where they come from."""
    casebase = _casebase()
    version = casebase.current()
    rows = []
    for name, segment in version.segments.items():
        source = name if name == "own" or casebase.fetched() else "starter (model-written)"
        sides = Counter(zip(segment.domains.tolist(), map(label_of, segment.stars.tolist()), strict=True))
        for place, domain in enumerate(segment.domain_names):
            counts = {label: sides[place, label] for label in ("positive", "negative", "neutral")}
            rows.append({"domain": domain, "source": source, "cases": sum(counts.values())} | counts)
    if not sys.stdout.isatty():
        sys.stdout.buffer.write(msgspec.json.Encoder().encode_lines(rows))
        return

    from rich.console import Console
    from rich.table import Table

    table = Table(*(column.upper() for column in rows[0]), box=None, caption=f"version {version.id}")
    for row in rows:
        table.add_row(*(inert(str(value)) for value in row.values()))
    Console(markup=False, emoji=False).print(table)
