"""Cuts a text into windows that the encoder can read whole, where no term model can choose for it."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from rts.profiles.passages import PASSAGE_CHARACTERS
from rts.records import Span
from rts.text.sentences import sentence_around

_WINDOW_CHARACTERS = 900  # Of a text that is too long for one passage


def spread_windows(text: str, scale: float, most: int, favoured: Iterable[int] = ()) -> list[Span]:
    """All of a short text. Of a long one, those that hold most `favoured` places, then others evenly."""
    length, width = len(text), int(scale * _WINDOW_CHARACTERS)
    if length <= scale * PASSAGE_CHARACTERS:
        return [(0, length)]
    count = -(-length // width)
    held = Counter(place * count // length for place in favoured)
    spread = np.linspace(0, count - 1, most).round().astype(int).tolist()
    wanted = [number for number, _ in held.most_common(most)] + spread
    numbers = sorted(list(dict.fromkeys(wanted))[:most])

    def cut(number: int) -> int:
        """The start of the sentence at which a window would begin, if that is near."""
        place = number * length // count
        start = sentence_around(text, (place, place))[0] if place < length else length
        return start if place - start < width / 2 else place

    return [(cut(number), cut(number + 1)) for number in numbers]
