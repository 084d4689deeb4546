"""Files, folders and standard input, as a stream of documents or labelled reviews."""

import os
from collections.abc import Callable, Iterable, Iterator
from typing import NoReturn

from rts.errors import InputError
from rts.readers.options import ReadOptions
from rts.readers.position import Position
from rts.records import Document, Review

__all__ = ["ReadOptions", "read_documents", "read_reviews"]

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
OnError = Callable[[InputError], None]


def _raise(error: InputError) -> NoReturn:
    raise error


def read_documents(
    paths: Paths,
    options: ReadOptions | None = None,
    on_error: OnError | None = None,
    position: Position | None = None,
) -> Iterator[Document]:
    """Accepted documents, lazily and in order. The path `-` is standard input.

    A row or file that cannot be read goes to `on_error`, as "file:line: cause", and reading carries on.
    Without `on_error` it is raised. A path that does not exist is always raised, before anything is read.
    A `position` from `sources.position_in` is kept up to date.
    """
    from rts.readers.files import documents

    return documents(paths, options or ReadOptions(), on_error or _raise, position)


def read_reviews(
    paths: Paths,
    options: ReadOptions | None = None,
    on_error: OnError | None = None,
    position: Position | None = None,
) -> Iterator[Review]:
    """Labelled reviews, with errors as in `read_documents`.

    A file's reviews come once all of it is read, since its last rating can show that its scale is not 1 to 5.
    """
    from rts.readers.reviews import reviews

    return reviews(paths, options or ReadOptions(), on_error or _raise, position)
