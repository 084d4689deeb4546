"""The third stage: weighs each document's terms and forms its query."""

from rts import stages
from rts.settings import Settings
from rts_services.pipeline import worker


def main(settings: Settings) -> None:
    worker.run("query_former", stages.form_query, settings)
