"""The exception tree. A message is one line that names the cause and the fix."""


class RtsError(Exception):
    """Anything that RTS can explain to its user."""

    exit_code = 1


class InputError(RtsError, ValueError):
    """A document, file, option or setting is wrong. Trying again will not help."""

    exit_code = 2


class UnavailableError(RtsError):
    """A server or download cannot be had right now. Never a document's fault: try again later."""

    exit_code = 3


class UnknownVersionError(UnavailableError):
    """The shared stores do not hold this version of the model and case base."""


class IntakeFullError(UnavailableError):
    """The intake has no room, and the documents that met this error were not accepted."""

    exit_code = 4


class StoreError(RtsError):
    """Stored data is damaged, or was written by a newer release."""

    exit_code = 5
