"""`rts train`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def train(
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same model.")] = 0,
    output: Annotated[
        Path | None,
        typer.Option(help="Write the model and starter index here, as the wheel holds them, instead."),
    ] = None,
) -> None:
    """Train the model from the public corpora, and use it in this RTS_HOME."""
    from rts.casebase import bundle, corpora
    from rts.indexing.casebase import CaseBase
    from rts.indexing.segments import build_version
    from rts.settings import Settings
    from rts.training import pipeline

    def report(step: str) -> None:
        print(step, file=sys.stderr)

    settings = Settings.from_env()
    model = pipeline.train(corpora.load(settings), seed, report)
    if output:
        bundle.write(build_version(model, bundle.starter_cases()), output)
        report(f"Wrote the model to {output}")
    else:
        report("Indexing the cases with the new model")
        store = CaseBase(settings.home)
        store.install_model(model)
        report(f"Version {store.current_id()} is in use")
