"""The second stage: ranks the known domains by their similarity to each document."""

from rts import stages
from rts.settings import Settings
from rts_services.pipeline import worker


def main(settings: Settings) -> None:
    worker.run("domain_ranker", stages.rank_domains, settings)
