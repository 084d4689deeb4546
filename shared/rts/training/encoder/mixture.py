"""Chooses what the encoder sees and how often, and makes further examples from real ones."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial, reduce

from msgspec.structs import replace

from rts.arrays import Array
from rts.models.base import Model
from rts.models.masking import mask
from rts.training.corpus import PROSE_SOURCES
from rts.training.examples import Example, LabelledTarget, Sentiment, overall

# Passes over each source; 1 unless listed. The small, carefully labelled ones get most.
_PASSES = {
    "goemotions": 0.45,
    "semeval_tweets": 0.5,
    "sst": 1.3,
    "dynasent": 2.5,
    "isarcasm": 2,
    "newsmtsc": 2,
    "sentfin": 0.8,
    "topics": 0.5,
    "comparisons": 1.5,
    "mams": 2.5,
    "dmaste": 1.5,
    "written/plain": 1,
    **dict.fromkeys(PROSE_SOURCES, 2),
}
_WRITTEN_PASSES = 4
# In these the rarer labels are repeated, and the others sampled.
_LOPSIDED = ("semeval_tweets", "topics", "oats", "dmaste")
# Reviews of each label from each domain. Ratings of beer and board games agree least with their texts.
_REVIEWS = {"positive": 1_700, "negative": 1_700, "mixed": 450}
_DOMAIN_SHARES = {"reviews/drinks": 0.3, "reviews/board_games": 0.6, "reviews/employers": 0.6}
# The encoder is asked where terms are unsure, so it is shown those reviews most. One that the term model
# gets wrong by a wide margin is usually mislabelled.
_UNSURE_MARGINS, _UNSURE_ODDS = (-2.5, 3.5), 4
# How often a name is hidden, as it is when asked about, and how often an aspect is made to look like one
_MASKED_NAMES, _MASKED_ASPECTS = 0.7, 0.12
_TYPOS = 0.06
_SHORT = 300  # Characters
_INSIDE_WORD = re.compile(r"(?<=[a-z]{2})[a-z](?=[a-z])")


def mix(examples: Sequence[Example], terms: Model, seed: int) -> list[Example]:
    """The examples for one training run, repeats included, each in a form of its own."""
    rng = random.Random(seed)
    groups: defaultdict[tuple[str, Sentiment], list[Example]] = defaultdict(list)
    for example in examples:
        groups[example.source, example.label or example.targets[0].label].append(example)
    sizes = Counter(example.source for example in examples)
    chosen = []
    for (source, _), group in groups.items():
        if group[0].is_review:
            chosen += _sample_reviews(group, terms.predict([review.text for review in group]).polarity, rng)
        else:
            passes = _PASSES.get(source, _WRITTEN_PASSES if group[0].is_written else 1)
            if source in _LOPSIDED:
                passes *= min(sizes[source] / 3 / len(group), 2) ** 0.7
            chosen += group * int(passes) + rng.sample(group, int(passes % 1 * len(group)))
    return [vary(example, rng) for example in [*chosen, *joined(examples, rng)]]


def _sample_reviews(reviews: list[Example], logits: Array, rng: random.Random) -> list[Example]:
    label, source = reviews[0].label, reviews[0].source
    margins = logits if label == "positive" else -logits
    unsure = (margins > _UNSURE_MARGINS[0]) & (margins < _UNSURE_MARGINS[1]) & (label != "mixed")
    # Sorting by an exponential variate takes a weighted sample without replacement.
    keys = [rng.expovariate(_UNSURE_ODDS if is_unsure else 1) for is_unsure in unsure]
    count = int(_REVIEWS[str(label)] * _DOMAIN_SHARES.get(source, 1))
    return [reviews[place] for place in sorted(range(len(reviews)), key=keys.__getitem__)[:count]]


def joined(examples: Sequence[Example], rng: random.Random) -> Iterator[Example]:
    """An opinion amid plain prose, praise beside complaint, and texts about different targets together."""
    short = [example for example in examples if len(example.text) < _SHORT]
    prose = [example for example in examples if example.source in PROSE_SOURCES]
    opinions = [e for e in short if e.rating in (1, 5) or (e.source == "oats" and e.label != "mixed")]
    praise, complaint = ([e for e in opinions if e.label == label] for label in ("positive", "negative"))
    with_targets = [example for example in short if example.targets and example.source != "topics"]
    recipes = [  # How many to make, and from what
        (1_200, [with_targets, with_targets]),
        (600, [with_targets, praise]),
        (600, [with_targets, complaint]),
        (700, [praise, complaint]),
        (500, [praise, prose]),
        (500, [complaint, prose]),
        (700, [prose, prose, prose]),
    ]
    for count, pools in recipes:
        for _ in range(count):
            parts = [rng.choice(pool) for pool in rng.sample(pools, len(pools))]
            yield reduce(partial(join, gap=rng.choice([" ", "\n\n"])), parts)


def join(first: Example, second: Example, gap: str) -> Example:
    shift = len(first.text) + len(gap)
    moved = [replace(t, spans=[(a + shift, b + shift) for a, b in t.spans]) for t in second.targets]
    label = overall({first.label, second.label}) if first.label and second.label else None
    return Example(
        text=first.text + gap + second.text, source="joined", label=label, targets=first.targets + moved
    )


def vary(example: Example, rng: random.Random) -> Example:
    """Hide names, and now and then make a typo. No offset moves."""
    hide_names = rng.random() < _MASKED_NAMES

    def is_hidden(target: LabelledTarget) -> bool:
        return hide_names if target.is_name else rng.random() < _MASKED_ASPECTS

    text = mask(example.text, [target.spans for target in example.targets if is_hidden(target)])
    if rng.random() < _TYPOS and (places := [match.start() for match in _INSIDE_WORD.finditer(text)]):
        at = rng.choice(places)
        text = text[:at] + text[at + 1] + text[at] + text[at + 2 :]
    return replace(example, text=text)
