"""Results that `rts score` or `rts subscribe` saved as JSON Lines."""

import re
from collections.abc import Iterator

import msgspec

from rts.errors import InputError
from rts.readers.decoding import lines, text_blocks
from rts.readers.files import File
from rts.records import Result

# Keys may be in any order, and PowerShell writes a byte-order mark.
_START = re.compile(rb'(\xef\xbb\xbf)?\{(?=.*"confidence":)(?=.*"intensity":)(?=.*"topic":)')
_decode = msgspec.json.Decoder(Result).decode


def holds_results(file: File) -> bool:
    try:
        return bool(_START.match(file.source.head()))
    except Exception:  # Reading its documents fails in the same way, and says why.
        return False


def saved_results(file: File) -> Iterator[Result]:
    try:
        for number, line in lines(text_blocks(file.source, "utf-8")):
            file.source.position.rows += 1
            try:
                yield from _result(line)
            except (InputError, ValueError, RecursionError) as error:
                file.report(number, InputError(f"not a result as `rts score` writes them: {error}"))
    except Exception as error:  # Each codec has its own errors for damaged data.
        file.report("", InputError(f"damaged or cut short ({error}); get a whole copy"))


def _result(line: str | InputError) -> list[Result]:
    """A blank line holds none."""
    if isinstance(line, InputError):
        raise line
    results = [_decode(line)] if line.strip() else []
    if any(result.topic.count(".") != 2 for result in results):
        raise InputError("its topic is not channel.label.domain")
    return results
