"""The fourth stage: finds each query's closest cases in OpenSearch."""

from rts import stages
from rts.settings import Settings
from rts_services.pipeline import worker


def main(settings: Settings) -> None:
    worker.run("retriever", stages.retrieve, settings)
