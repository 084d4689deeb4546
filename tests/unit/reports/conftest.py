import pytest

from rts import Classifier
from rts.archive.scope import Scope
from rts.reports.build import build_report
from rts.reports.in_memory import MemorySource


@pytest.fixture(scope="session")
def report_on():
    version = Classifier().version

    def report_on(results, interval=None, **filters):
        return build_report(MemorySource(results), Scope(**filters), version, interval=interval)

    return report_on
