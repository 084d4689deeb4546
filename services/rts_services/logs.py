"""Structured logs: one JSON object a line on standard error, with no document text and no password."""

import logging
import os
import traceback
from pathlib import Path

from structlog import processors, stdlib, typing

from rts.errors import InputError, RtsError
from rts.settings import Settings, masked

# What these say at lower levels is chatter, or quotes the documents and requests that pass through them.
_QUIET = {"celery": logging.WARNING, "kombu": logging.ERROR, "urllib3": logging.ERROR}
_SILENT = ("opensearch", "trafilatura", "htmldate", "courlan", "py.warnings")


def describe(error: BaseException) -> str:
    """An error's type and place. Its message is left out unless it is ours, as it may quote a document."""
    if isinstance(error, RtsError | OSError) and not isinstance(error, InputError):
        return masked(str(error))
    frames = traceback.extract_tb(error.__traceback__)[-3:]
    places = " > ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames)
    return f"{type(error).__name__} at {places}"


def configure(service: str, settings: Settings) -> None:
    def redact(_logger: object, _level: str, line: typing.EventDict) -> typing.EventDict:
        # The lines after the first are where Celery dumps a message that it cannot read.
        event = masked(line.pop("event").strip().partition("\n")[0][:500])
        if error := line.pop("exc_info", (None, None))[1]:
            line["error"] = describe(error)
        fields = getattr(line["_record"], "fields", {})
        return {**line, "service": service, "pid": os.getpid(), "event": event, **fields}

    steps = (processors.TimeStamper("iso", key="time"), stdlib.add_log_level, redact)
    formatter = stdlib.ProcessorFormatter(processors.JSONRenderer(), foreign_pre_chain=steps)
    handler = logging.StreamHandler()
    handler.setFormatter(formatter)
    logging.basicConfig(level=settings.log_level.upper(), handlers=[handler], force=True)
    logging.captureWarnings(True)
    for name, level in (_QUIET | dict.fromkeys(_SILENT, logging.CRITICAL + 1)).items():
        logging.getLogger(name).setLevel(level)


def event(name: str, level: int = logging.INFO, **fields: str | float | None) -> None:
    logging.getLogger("rts").log(level, name, extra={"fields": fields})


class Trouble:
    """What a loop is waiting for. Logs when that changes, not on each try."""

    def __init__(self) -> None:
        self.cause: str | None = None

    def begin(self, error: BaseException) -> None:
        if (cause := describe(error)) != self.cause:
            self.cause = cause
            event("waiting", logging.WARNING, cause=cause)

    def end(self) -> None:
        if self.cause:
            self.cause = None
            event("resumed")
