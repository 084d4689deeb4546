"""How much work goes in a batch, and how long a stage may take over it.

The encoder, in the scorer, can cost hundreds of times what all else does. It is reckoned at its worst.
"""

from rts.bus.leases import Lease
from rts.records import Document, Watched, with_title
from rts.settings import Settings
from rts.text.watching import names_in

# CPU seconds: the encoder's most for a document's label or for one target, and for a whole document.
ENCODER_SECONDS, MOST_ENCODER_SECONDS = 0.15, 3
# A short text costs less: so much for the reading, and so much for each character.
READING_SECONDS, CHARACTER_SECONDS = 0.005, 1e-4
# A batch is closed at this estimate, so that results keep coming and several scorers can share a backlog.
BATCH_ENCODER_SECONDS = 15
# Allowed on top of that, since a worker's first batch also loads the encoder.
LOAD_SECONDS = 1
# How many times longer than its CPU time the encoder may take on a busy machine.
SLOWDOWN = 30
SECONDS_PER_MEGABYTE = 10
# The dispatcher looks this far into a text for watched names.
SEARCHED_CHARACTERS = 5_000


def encoder_seconds(document: Document, watched: tuple[Watched, ...] = ()) -> float:
    """Every profile judges targets and aspects with the encoder, and only `rts` the document itself."""
    targets, aspects = len(document.targets) + len(document.about), document.aspects
    if watched:
        text = with_title(document.title, document.text or "")
        named = names_in(document, text[:SEARCHED_CHARACTERS], watched)
        # A page, or the rest of a long text, is taken to hold one more name.
        unread = document.html is not None or len(text) > SEARCHED_CHARACTERS
        targets, aspects = len(named.targets) + unread, aspects or named.any_watched or unread
    passes = targets + aspects + (document.profile in (None, "rts"))
    characters = sum(len(part or "") for part in (document.title, document.text, document.html))
    each = min(READING_SECONDS + CHARACTER_SECONDS * characters, ENCODER_SECONDS)
    return min(passes * each, MOST_ENCODER_SECONDS)


def time_limit(lease: Lease, stage: str, settings: Settings) -> float:
    """In seconds of wall time."""
    seconds = settings.stage_seconds + SECONDS_PER_MEGABYTE * lease.bytes / 1e6
    if stage == "scorer" and lease.encoder_seconds:
        seconds += SLOWDOWN * (lease.encoder_seconds + LOAD_SECONDS)
    return seconds
