"""Which encoder reads a language, and how much of a text it can take at once."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from rts.casebase.version import Version
from rts.models.encoder import Encoder
from rts.tables import Logits

# How many characters fit in a passage, against English. A Chinese character is nearly a word piece.
_SCALES = {"en": 1.0, "zh": 0.3, "ja": 0.4}
_OTHER_SCALE = 0.85


class Reader(NamedTuple):
    """An encoder as it is used for one language."""

    encoder: Encoder
    scale: float  # What each length in characters is multiplied by
    # The multilingual encoder has its calibration in its weights, and needs neither of these.
    target_polarity: float = 1.0
    target_opinion: float = 0.0

    def calibrated(self, logits: Logits) -> Logits:
        """The logits of targets or aspects, from what the encoder says of them."""
        polarity, opinion = logits.polarity * self.target_polarity, logits.opinion + self.target_opinion
        return Logits(polarity, opinion, logits.mixed)


def readers_for(languages: Mapping[int, str | None], version: Version) -> Iterator[tuple[Reader, list[int]]]:
    """Each reader that some of these rows need, with those rows. A text of no known language is English."""
    rows = defaultdict(list)
    for row, language in languages.items():
        rows[language or "en"].append(row)
    for language, its in rows.items():
        scale = _SCALES.get(language, _OTHER_SCALE)
        if language == "en":
            fitted = version.model.calibration
            yield Reader(version.encoder, scale, fitted.target_polarity, fitted.target_opinion), its
        else:
            yield Reader(version.multilingual, scale), its
