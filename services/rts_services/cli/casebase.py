"""`rts casebase`: the cases that verdicts are drawn from."""

import sys
from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from rts.errors import InputError
from rts.readers import read_reviews
from rts.records import Review, check_topic_part
from rts_services.cli.inputs import Inputs, are_typed, reads_reviews
from rts_services.cli.output import inert
from rts_services.cli.progress import progress

if TYPE_CHECKING:
    from rts.indexing.casebase import CaseBase

app = typer.Typer()
commands = typer.Typer(help="Fetch the public cases, and add or remove your own.", no_args_is_help=True)
app.add_typer(commands, name="casebase")


def _casebase(show: Callable[[int, int], None] | None = None) -> "CaseBase":
    from rts.indexing.casebase import CaseBase
    from rts.settings import Settings

    return CaseBase(Settings.from_env().home, show)


def _done(what: str, casebase: "CaseBase") -> None:
    print(f"{inert(what)}; version {casebase.current_id()} is in use", file=sys.stderr)


@commands.command()
def fetch() -> None:
    """Download and index the public reviews. They replace the starter cases; your own stay."""
    from rts.casebase import corpora
    from rts.settings import Settings

    with progress("Reading the public reviews") as show:
        reviews = corpora.load(Settings.from_env())
        show.step(f"Indexing {len(reviews):,} texts")
        (casebase := _casebase(show)).install_public(reviews)
    _done("Fetched the public cases", casebase)


@commands.command()
@reads_reviews
def add(
    inputs: Inputs,
    paths: Annotated[
        list[str], typer.Argument(metavar="PATH", help="Reviews with a rating or a label, or a crawl.")
    ],
    domain: Annotated[
        str | None, typer.Option(metavar="NAME", help="Default: each row's own domain.")
    ] = None,
) -> None:
    """Teach RTS with your own labelled reviews. Pages and items that have no rating are skipped."""
    from rts.casebase.own import MAX_CASES
    from rts.readers.reviews import UnlabelledError

    if domain is not None:
        check_topic_part("domain", domain)
    reviews: list[Review] = []
    unlabelled: list[UnlabelledError] = []

    def on_error(error: InputError) -> None:
        if isinstance(error, UnlabelledError):
            unlabelled.append(error)
        else:
            inputs.report(error)

    with progress("Reading the reviews", shown=not are_typed(paths)):
        for review in read_reviews(paths, inputs.options, on_error):
            if not (domain or review.domain):
                raise InputError(f"review {review.id} has no domain; name one with --domain NAME")
            if len(reviews) == MAX_CASES:
                raise InputError(f"there are over {MAX_CASES:,} reviews, which is the limit; add a sample")
            reviews.append(msgspec.structs.replace(review, domain=domain or review.domain))
    if not reviews:
        raise InputError("there were no labelled reviews to add" + "".join(f"; {e}" for e in unlabelled[:1]))
    with progress("Learning the cases") as show:
        new = (casebase := _casebase(show)).add(reviews)
    repeats = f" ({len(reviews) - new:,} more were repeats)" if new < len(reviews) else ""
    skipped = sum(error.count for error in unlabelled)
    unrated = f", and skipped {skipped:,} with no rating or label" if skipped else ""
    _done(f"Added {new:,} cases{repeats}{unrated}", casebase)


@commands.command()
def remove(
    domain: Annotated[
        str | None, typer.Option(metavar="NAME", help="All of this domain's cases, or only those named.")
    ] = None,
    ids: Annotated[list[str] | None, typer.Option("--id", metavar="ID", help="May be repeated.")] = None,
    texts: Annotated[
        list[str] | None, typer.Option("--text", metavar="TEXT", help="A case's whole text.")
    ] = None,
) -> None:
    """Remove some of your own cases: by id, by text, or a whole domain."""
    with progress("Indexing the other cases") as show:
        removed = (casebase := _casebase(show)).remove(domain, ids=ids or (), texts=texts or ())
    _done(f"Removed {removed:,} cases", casebase)


@commands.command()
def rebuild() -> None:
    """Make every index again from the reviews that are stored."""
    with progress("Rebuilding") as show:
        (casebase := _casebase(show)).rebuild()
    _done("Rebuilt the indexes", casebase)


@commands.command("list")
def list_domains() -> None:
    """Show the cases in each domain, and where they come from."""
    from rts.profiles.labels import LABELS

    casebase = _casebase()
    version = casebase.current()
    rows = []
    for name, segment in version.segments.items():
        source = name if name == "own" or casebase.fetched() else "starter (model-written)"
        sides = Counter(zip(segment.domains.tolist(), segment.labels.tolist(), strict=True))
        for place, domain in enumerate(segment.domain_names):
            counts = {
                label: sides[place, LABELS.index(label)]
                for label in ("positive", "negative", "neutral", "mixed")
            }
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
