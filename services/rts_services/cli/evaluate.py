"""`rts evaluate` and `rts casebase advise`."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from rts.errors import InputError
from rts.records import Profile, Review
from rts_services.cli import evaluate_views as views
from rts_services.cli.inputs import Inputs, reads_reviews

if TYPE_CHECKING:
    from rts.readers.files import File

app = typer.Typer()


@app.command()
@reads_reviews
def evaluate(
    inputs: Inputs,
    paths: Annotated[
        list[str] | None, typer.Argument(metavar="PATH", help="Labelled files, folders, or - for a pipe.")
    ] = None,
    profile: Annotated[Profile, typer.Option(help="The profile that scores the files.")] = "rts",
    mistakes: Annotated[int, typer.Option(min=0, metavar="N", help="How many mistakes to show.")] = 10,
    format: views.FormatOption = None,
) -> None:
    """Measure accuracy on your labelled files."""
    if not paths:
        raise InputError("nothing to evaluate; give a file of labelled reviews")
    from rts.classifier import Classifier
    from rts.evaluation import labelled
    from rts.readers.sources import existing

    existing(paths)
    classifier = Classifier(profile)
    sets: dict[str, list[labelled.Outcome]] = {}
    for path in dict.fromkeys(paths):
        for file, reviews in _labelled_files(path, inputs):
            if judged := list(labelled.outcomes(classifier, reviews)):
                # As in pos/1.txt and neg/2.txt, such files are a set only together.
                part = file.source.member is not None and (file.plain_text or len(judged) == 1)
                sets.setdefault(path if part else file.source.name, []).extend(judged)
    if not sets:
        raise InputError("there were no labelled reviews to evaluate")
    views.show(
        labelled.evaluation(classifier, sets, mistakes), format, partial(views.files, mistakes=mistakes)
    )


def _labelled_files(path: str, inputs: Inputs) -> Iterator[tuple["File", Iterator[Review]]]:
    from rts.readers.files import files
    from rts.readers.ratings import label_in
    from rts.readers.reviews import _key, _Labeller

    inputs.reviews([])  # Checks --labels.
    meanings = {
        _key(value): label for value, said in inputs.options.labels.items() if (label := label_in(said))
    }
    for file in files(path, inputs.options, inputs.report):
        yield file, _Labeller(file, meanings).reviews()
