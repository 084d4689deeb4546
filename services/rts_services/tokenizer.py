"""The first stage: reduces pages to their main text, and text to terms."""

from rts import stages
from rts.settings import Settings
from rts_services.pipeline import worker


def main(settings: Settings) -> None:
    worker.run("tokenizer", stages.tokenize, settings)
