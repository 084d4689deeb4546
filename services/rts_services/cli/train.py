"""`rts train`."""

import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from rts.errors import InputError

app = typer.Typer()


@app.command()
def train(
    encoder: Annotated[
        bool,
        typer.Option(
            "--encoder", help="Also the English encoder and its student: hours, and the train extra."
        ),
    ] = False,
    multilingual: Annotated[
        bool, typer.Option("--multilingual", help="The same for the encoder of the other languages.")
    ] = False,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same model.")] = 0,
    output: Annotated[
        Path | None,
        typer.Option(help="Write the models and starter index here, as the wheel holds them, instead."),
    ] = None,
) -> None:
    """Train the models from the public corpora, and use them in this RTS_HOME."""
    from rts.casebase import bundle, corpora
    from rts.indexing.casebase import CaseBase
    from rts.indexing.segments import build_version
    from rts.settings import Settings
    from rts.training import corpus, pipeline

    def report(step: str) -> None:
        print(step, file=sys.stderr, flush=True)

    if (encoder or multilingual) and not all(map(find_spec, ("onnx", "torch", "transformers", "wordfreq"))):
        raise InputError(
            "an encoder needs the train extra; in the project's folder, run `pip install '.[train]'`"
        )
    settings = Settings.from_env()
    reviews, checkpoints = corpora.load(settings), settings.home / "checkpoints"
    examples = corpus.load(reviews, settings, seed)
    foreign = corpus.load_foreign(settings, seed) if multilingual else []
    model, networks = pipeline.train(reviews, examples, seed, report, checkpoints if encoder else None)
    if multilingual:
        from rts.training.multilingual import train_multilingual

        networks["multilingual"] = train_multilingual(
            examples, foreign, model.terms, seed, report, checkpoints
        )
    if output:
        bundle.write(build_version(model, bundle.starter_cases(), **networks), output)
        report(f"Wrote the models to {output}")
    else:
        report("Indexing the cases with the new models")
        casebase = CaseBase(settings.home)
        casebase.install_model(model, **networks)
        report(f"Version {casebase.current_id()} is in use")
