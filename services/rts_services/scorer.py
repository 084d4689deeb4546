"""The last stage: reaches the verdicts and commits them."""

from rts import stages
from rts.settings import Settings
from rts_services.pipeline import worker


def main(settings: Settings) -> None:
    worker.run("scorer", stages.score, settings)
