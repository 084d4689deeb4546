"""Chooses what the multilingual encoder sees. Most of it is English, from which the other languages gain."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial, reduce

from msgspec.structs import replace

from rts.training.encoder.mixture import join, vary
from rts.training.examples import Example

_ENGLISH_SHARES = 0.3, 0.2  # Of the English encoder's mixture, in each of the two stages
_PUBLIC_PASSES, _WRITTEN_PASSES = 2.5, 3
# For each model-written line, how many texts to make by joining lines with these labels
_RECIPES = [
    (0.1, ["positive", "positive", "positive"]),
    (0.1, ["negative", "negative", "negative"]),
    (0.1, ["positive", "neutral"]),
    (0.1, ["negative", "neutral"]),
    (0.2, ["neutral", "neutral", "neutral"]),
    (0.05, ["positive", "negative"]),
    (0.15, ["targets", "targets"]),
]
_UNACCENTED = 0.12  # People often type without accents.
_ACCENTS = str.maketrans("áàâãçéèêğíîıñóôõöşúùüÇĞİÖŞÜ", "aaaaceeegiiinoooosuuuCGIOSU")


def stages(english: Sequence[Example], foreign: Sequence[Example], seed: int) -> list[list[Example]]:
    """English alone, and then other English with the foreign texts. `english` is that encoder's mixture."""
    shuffled = list(english)
    first, second = (int(share * len(english)) for share in _ENGLISH_SHARES)
    random.Random(seed).shuffle(shuffled)
    return [shuffled[:first], shuffled[first : first + second] + mix_foreign(foreign, random.Random(seed))]


def mix_foreign(examples: Sequence[Example], rng: random.Random) -> list[Example]:
    public = [example for example in examples if not example.is_written]
    written = [example for example in examples if example.is_written]
    chosen = public * int(_PUBLIC_PASSES) + rng.sample(public, int(_PUBLIC_PASSES % 1 * len(public)))
    chosen += [*written * _WRITTEN_PASSES, *_joined(written, rng)]
    varied = (vary(example, rng) for example in chosen)
    return [replace(e, text=e.text.translate(_ACCENTS)) if rng.random() < _UNACCENTED else e for e in varied]


def _joined(written: Sequence[Example], rng: random.Random) -> Iterator[Example]:
    """Longer texts, each from lines of one language."""
    pools: defaultdict[tuple[str, str | None], list[Example]] = defaultdict(list)
    for example in written:
        pools[example.source, "targets" if example.targets else example.label].append(example)
    for share, labels in _RECIPES:
        for source in (example.source for example in rng.sample(written, int(share * len(written)))):
            parts = [
                _with_stop(rng.choice(pools[source, label])) for label in rng.sample(labels, len(labels))
            ]
            yield reduce(partial(join, gap="" if _is_unspaced(parts[0]) else " "), parts)


def _with_stop(example: Example) -> Example:
    stop = "。" if _is_unspaced(example) else "."
    return replace(example, text=example.text + stop) if example.text[-1].isalnum() else example


def _is_unspaced(example: Example) -> bool:
    return example.source.endswith(("/ja", "/zh"))
