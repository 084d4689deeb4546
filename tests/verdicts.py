"""Results with given verdicts, for testing what counts them."""

import itertools
import re

from rts.records import Aspect, Result, Target

_ASPECT = re.compile(r"\[([-+])(.*?)\]")
_SCORES = {"positive": 0.9, "negative": -0.9, "mixed": 0.1, "neutral": 0.0, "unsupported": None}
_ids = itertools.count()


def result(marked, label="negative", published=None, *, brands=None, channel="web", **fields):
    """In "The [-seat] broke", the seat is faulted. Aspects are said of the first of the `brands`."""
    text, aspects, done = "", [], 0
    for match in _ASPECT.finditer(marked):
        text += marked[done : match.start()]
        side = "negative" if match[1] == "-" else "positive"
        span = len(text), len(text) + len(match[2])
        aspects.append(Aspect(match[2], span, side, _SCORES[side], next(iter(brands or ()), None)))
        text, done = text + match[2], match.end()
    targets = [Target(name, its, _SCORES[its], [], about=True) for name, its in (brands or {}).items()]
    given = {"id": next(_ids), "aspects": aspects, "language": "en", "text": text + marked[done:]} | fields
    topic = f"{channel}.{label}.travel"
    return Result(
        label=label,
        score=_SCORES[label],
        topic=topic,
        targets=targets,
        published=published,
        profile="rts",
        model="m",
        **given,
    )
