"""Any number of distinct posts, put together from the sentences of the starter cases."""

import functools
import random
import re

from rts.casebase.bundle import starter_cases


@functools.cache
def _sentences():
    return [sentence for case in starter_cases() for sentence in re.split(r"(?<=[.!?]) ", case.text)]


def post(number, sentences=10):
    """The same text for the same number. Ten sentences make about 90 words."""
    return " ".join(random.Random(number).choices(_sentences(), k=sentences))


def document(number, **fields):
    return {"id": number, "text": post(number), **fields}
