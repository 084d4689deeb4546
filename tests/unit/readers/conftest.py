import pytest

from rts.readers import ReadOptions, read_documents, read_reviews
from rts.readers.options import note


@pytest.fixture
def read(tmp_path, monkeypatch):
    """Saves a file and reads it back: what it held, and the error messages."""
    monkeypatch.chdir(tmp_path)
    note.cache_clear()

    def read(name, content=None, reviews=False, **options):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        errors = []
        found = list(
            (read_reviews if reviews else read_documents)(name, ReadOptions(**options), errors.append)
        )
        return found, [str(error) for error in errors]

    return read


@pytest.fixture
def texts(read):
    """The texts of a file that must give no error."""

    def texts(name, content=None, **options):
        documents, errors = read(name, content, **options)
        assert errors == []
        return [document.text for document in documents]

    return texts
