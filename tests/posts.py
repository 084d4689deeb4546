"""Any number of distinct posts, put together from the sentences of the starter cases."""

import functools
import random
import re

from rts.casebase.bundle import starter_cases


def sample_reviews():
    """The starter cases open with 24 reviews from each of the 17 known domains."""
    return starter_cases()[: 24 * 17]


@functools.cache
def _sentences():
    return [sentence for case in sample_reviews() for sentence in re.split(r"(?<=[.!?]) ", case.text)]


def post(number, sentences=10):
    """The same text for the same number. Ten sentences make about 90 words."""
    return " ".join(random.Random(number).choices(_sentences(), k=sentences))


def document(number, **fields):
    """In the profile `fast` unless one is given: the encoder would take a hundred times as long."""
    return {"id": number, "text": post(number), "profile": "fast", **fields}


def mixed_document(number, **fields):
    """Mostly `fast`. One in eight is a shorter post in `rts`, and a few are `paper` or have targets."""
    if number % 8 == 3:
        fields |= {"profile": "rts", "text": post(number, sentences=4)}
    elif number % 50 == 6:
        fields |= {"profile": "paper"}
    if number % 41 == 0:
        text = f"{post(number, sentences=2)} So much for Norvane. {post(number + 1, sentences=2)}"
        fields |= {"text": text, "targets": ["Norvane", "service|staff", "Quillo"]}
    return document(number, **fields)
