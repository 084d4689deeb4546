"""The entry point: gathers the commands and turns errors into one line and an exit code."""

import gc
import importlib
import os
import sys
from typing import Annotated

import typer

from rts.errors import RtsError
from rts_services.cli.output import inert

MODULES = (
    "score",
    "casebase",
    "train",
    "evaluate",
    "stack",
    "queue",
    "watch",
    "alert",
    "search",
    "archive",
    "report",
)


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("rts-sentiment"))
        raise typer.Exit


def build(command: str = "") -> typer.Typer:
    """A `command` that has a module to itself starts sooner, since no other is then imported."""
    app = typer.Typer(
        help="Sentiment in any domain, with the labelled reviews behind each verdict.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )

    @app.callback()
    def options(
        version: Annotated[
            bool, typer.Option("--version", callback=_version, help="Show the release.")
        ] = False,
    ) -> None:
        pass

    for name in [command] if command in MODULES else MODULES:
        app.add_typer(importlib.import_module(f"rts_services.cli.{name}").app)
    return app


def main() -> None:
    # The arithmetic is sparse; a pool of BLAS threads only costs start-up time and CPU.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports and batches make many objects and few cycles; collecting every 700 of them is wasted work.
    gc.set_threshold(100_000)
    try:
        build("".join(sys.argv[1:2]))(prog_name="rts")
    except RtsError as error:
        print(f"rts: {inert(str(error))}", file=sys.stderr)
        sys.exit(error.exit_code)
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        print(f"rts: {inert(where + str(error.strerror or error))}", file=sys.stderr)
        sys.exit(1)
    finally:
        gc.freeze()  # Spares the interpreter a full collection on its way out.
