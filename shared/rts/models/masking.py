"""Hides the names that a user asks about, so that "Happy Tails" is judged exactly as "Acme" would be."""

import re
from collections.abc import Sequence

from rts.names import spellings_of
from rts.records import Span

# To the term model each of these is an unknown word, and the encoder has a word piece for each. A fifth name
# takes the first again.
PLACEHOLDERS = "ΔΘΞΨ"
_WORD = re.compile(r"(?<!\S)[^\w\s]*[^\W\d]\S*")  # Not a number, as in "Galaxy 9"
_HANDLE = re.compile(r"(?<=[^\W\d_] )@([A-Za-z0-9_]+)")  # After a word
_PADDING = "\N{WORD JOINER}"  # Both tokenizers pass over it.


def is_proper_name(target: str, text: str, spans: Sequence[Span]) -> bool:
    """Whether a target is a name and not a thing, from how it is asked for and how the text writes it.

    A name is a handle, or ends in a word with a capital. "Battery life" is a thing, and the models need its
    words to know whether "short" is a complaint. A capital that only starts a sentence shows nothing. In a
    script that has no capitals, such as Chinese or Arabic, every target is taken for a name.
    """
    written = {text[start + 1 : end] for start, end in spans}
    words = (_WORD.findall(spelling) for spelling in [*spellings_of(target), *written])
    is_handle = any("@" in text[max(start - 1, 0) : start + 1] for start, _ in spans)
    return is_handle or any(not its[-1].islower() for its in words if its)


def hide_names(text: str, targets: Sequence[str], mentions: Sequence[Sequence[Span]]) -> str:
    """The text with those of its targets that are names masked."""
    pairs = zip(targets, mentions, strict=True)
    names = [spans for target, spans in pairs if spans and is_proper_name(target, text, spans)]
    if not names:
        return text
    # Handles are otherwise passed over, and what a sentence says of one would then seem to be about a target.
    starts = {start for spans in names for start, _ in spans}
    others = [match.span(1) for match in _HANDLE.finditer(text) if starts.isdisjoint(range(*match.span()))]
    return mask(text, [*names, others])


def mask(text: str, names: Sequence[Sequence[Span]]) -> str:
    """Overwrite each mention with its name's placeholder, padded so that no offset moves.

    Placeholders go by first mention, so the order in which names were asked for changes nothing.
    """
    in_order = sorted({tuple(spans) for spans in names if spans})
    mentions = [(span, number) for number, spans in enumerate(in_order) for span in spans]
    mentions.sort(
        key=lambda mention: (mention[0][0], -mention[0][1])
    )  # Of two that overlap, the longer wins.
    parts, done = [], 0
    for (start, end), number in mentions:
        if start >= done:
            placeholder = PLACEHOLDERS[number % len(PLACEHOLDERS)].ljust(end - start, _PADDING)
            # A handle would be passed over, so its sign goes.
            before = text[done:start]
            parts += [f"{before[:-1]} " if before.endswith("@") else before, placeholder]
            done = end
    return "".join([*parts, text[done:]])
