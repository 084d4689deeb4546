"""`rts evaluate` and `rts casebase advise`."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from msgspec.structs import replace

from rts.errors import InputError
from rts.records import ProfileName, Review
from rts_services.cli import casebase, heatmap
from rts_services.cli import evaluate_views as views
from rts_services.cli.inputs import Inputs, are_typed, reads_reviews
from rts_services.cli.output import say
from rts_services.cli.progress import progress

if TYPE_CHECKING:
    from rts.evaluation.experiments import Matrix
    from rts.indexing.casebase import CaseBase

CAP = 2_000
_STARTER = (
    "The public cases are not installed, and the starter cases are model-written: "
    "run `rts casebase fetch` for meaningful figures."
)
_PANEL = "The paper's experiments"

app = typer.Typer()


@app.command()
@reads_reviews
def evaluate(
    inputs: Inputs,
    paths: Annotated[
        list[str] | None, typer.Argument(metavar="PATH", help="Labelled files, folders, or - for a pipe.")
    ] = None,
    profile: Annotated[ProfileName, typer.Option(help="The profile that scores the files.")] = "rts",
    mistakes: Annotated[int, typer.Option(min=0, metavar="N", help="How many mistakes to show.")] = 10,
    format: views.FormatOption = None,
    paper: Annotated[
        bool, typer.Option("--paper", help="Run them on the installed cases.", rich_help_panel=_PANEL)
    ] = False,
    cap: Annotated[
        int | None,
        typer.Option(min=10, metavar="N", help=f"Reviews a domain. Default: {CAP}.", rich_help_panel=_PANEL),
    ] = None,
    full: Annotated[bool, typer.Option("--full", help="Lift the cap.", rich_help_panel=_PANEL)] = False,
    seed: Annotated[int, typer.Option(min=0, help="Draws the sample.", rich_help_panel=_PANEL)] = 0,
    svg: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save Table 1's heat map.", rich_help_panel=_PANEL)
    ] = None,
) -> None:
    """Measure accuracy on your labelled files, or repeat the paper's experiments."""
    if paper and paths:
        raise InputError(
            "--paper runs on the installed cases; to score files as the paper does, use --profile paper"
        )
    if not paper and (cap or full or seed or svg):
        raise InputError("--cap, --full, --seed and --svg belong to the paper's experiments; add --paper")
    if cap and full:
        raise InputError("--full lifts the cap; give only one of --cap and --full")
    if paper:
        _experiments(None if full else cap or CAP, seed, svg, format)
    elif paths:
        _files(inputs, paths, profile, mistakes, format)
    else:
        raise InputError("nothing to evaluate; give a file of labelled reviews, or --paper")


@casebase.commands.command()
def advise(
    format: views.FormatOption = None,
    seed: Annotated[int, typer.Option(min=0, help="Draws the sample.")] = 0,
    svg: Annotated[Path | None, typer.Option(metavar="FILE", help="Save the heat map.")] = None,
) -> None:
    """Say which domains share their sentiment language and could merge, and which should split."""
    from rts.evaluation import advice

    _check_destination(svg)
    reviews, notes = _installed()
    with progress("Comparing the domains"):
        found = advice.advise(reviews, seed)
    if not (casebase := _casebase()).fetched():  # Model-written reviews say nothing of real domains.
        own = {case.domain for case in casebase.own_cases()}
        merge = [pair for pair in found.merge if own.issuperset(pair.domains)]
        found = replace(found, merge=merge, split=[split for split in found.split if split.domain in own])
    views.show(replace(found, notes=found.notes + notes), format, views.advice)
    _draw(found.matrix, svg)


def _experiments(cap: int | None, seed: int, svg: Path | None, format: views.Format | None) -> None:
    from rts.evaluation import experiments

    _check_destination(svg)
    reviews, notes = _installed()
    with progress("Leaving out each domain") as show:
        found = experiments.run(reviews, cap, seed, say, show)
    views.show(replace(found, notes=found.notes + notes), format, views.tables)
    _draw(found.table1, svg)


def _casebase() -> "CaseBase":
    from rts.indexing.casebase import CaseBase
    from rts.settings import Settings

    return CaseBase(Settings.from_env().home)


def _installed() -> tuple[list[Review], list[str]]:
    """The public reviews and sentences with the user's cases, and what to know about them."""
    casebase = _casebase()
    notes = [] if casebase.fetched() else [_STARTER]
    for note in notes:
        say(f"rts: note: {note}")
    return casebase.public_reviews() + casebase.own_cases(), notes


def _check_destination(svg: Path | None) -> None:
    """Before minutes of work, and not after."""
    if svg and (svg.is_dir() or not svg.parent.is_dir()):
        raise InputError(f"{svg}: cannot write there; give --svg a file in a folder that exists")


def _draw(matrix: "Matrix", svg: Path | None) -> None:
    if svg:
        svg.write_text(heatmap.svg(*views.shares(matrix, "balanced")), encoding="utf-8")


def _files(
    inputs: Inputs, paths: list[str], profile: ProfileName, mistakes: int, format: views.Format | None
) -> None:
    from rts.classifier import Classifier
    from rts.evaluation import labelled
    from rts.readers.reviews import labelled_files
    from rts.readers.sources import position_in

    position = position_in(paths := list(dict.fromkeys(paths)))
    with progress("Loading"):
        classifier = Classifier(profile, watched=())
    own = {case.text for case in _casebase().own_cases()}
    sets: dict[str, list[labelled.Outcome]] = {}
    taught = done = 0

    def watched(reviews: Iterable[Review]) -> Iterator[Review]:
        """Counts the rows that are among the user's cases."""
        nonlocal taught
        for review in reviews:
            taught += review.text in own
            yield review

    with progress("Scoring", shown=not are_typed(paths)) as show:
        for path in paths:
            for file, reviews in labelled_files(path, inputs.options, inputs.report, position):
                judged = []
                for outcome in labelled.outcomes(classifier, watched(reviews)):
                    judged.append(outcome)
                    show(done := done + 1, position.expected_rows())
                if judged:
                    # As in pos/1.txt and neg/2.txt, such files are a set only together.
                    part = file.source.member is not None and (file.plain_text or len(judged) == 1)
                    sets.setdefault(path if part else file.source.name, []).extend(judged)
    if not sets:
        raise InputError("there were no labelled reviews to evaluate")
    found = labelled.evaluation(classifier, sets, mistakes)
    if taught:
        found.notes.append(
            f"{taught:,} of these rows are among the cases you added, so the figures run high; "
            "evaluate on rows that you held back."
        )
    views.show(found, format, partial(views.files, mistakes=mistakes))
