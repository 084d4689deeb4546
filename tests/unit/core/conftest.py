import pytest

from rts import Classifier


@pytest.fixture(scope="session")
def classifier():
    """As on a fresh install: the bundled model and the starter cases."""
    return Classifier()
